from tests.runs import Runs

MANIFEST = """
tidy { 'C:/t': recurse => true, matches => ['*.log', 'emp?y'], rmdirs => true }
tidy { 'by size': path => 'C:/t', recurse => 1, size => '2b', age => '1d', type => mtime }
file { 'c:/T/managed.log': }
"""


def test_tidy(orch, windows_host):
    names = ["a.log", "managed.log", "small", "large", "empty/b.log", "full/c.log", "full/large"]
    for name in names:
        windows_host.write(f"C:/t/{name}", "xx" if "large" in name else "x")
    runs = Runs(orch, windows_host)

    def left():
        return [name for name in ["empty", *names] if windows_host.exists(f"C:/t/{name}")]

    assert runs(MANIFEST, "--noop").having("noop") == ["Tidy[C:/t]", "Tidy[by size]"]
    assert left() == ["empty", *names]
    runs(MANIFEST)
    assert left() == ["managed.log", "small", "full/large"]

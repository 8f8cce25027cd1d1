"""file and concat_file on Windows. Runs are slow to start, so each holds many resources."""

import hashlib

import pytest

from tests.runs import Runs

pytestmark = pytest.mark.slow

BINARY = bytes(range(256)) * 5000
MANIFEST = r"""
file { 'C:\f\new [1]': ensure => directory }
file { 'c:/F/new [1]/snø.txt': content => "a\nb\r\n☃" }
file { 'C:/f/empty': ensure => present }
file { 'C:/f/LOCKED': content => 'new', backup => '.bak' }
file { 'C:/f/locked too': ensure => absent }
file { 'C:/f/kept': content => 'new', replace => false }
file { 'C:/f/module': source => ['puppet:///modules/m/no', 'puppet:///modules/m/binary'] }
file { 'C:/f/local':
  source => ['C:\no', 'file:///C:/from/a'], checksum => md5, checksum_value => 'MD5',
}
file { 'C:/f/copy': source => 'C:\from', recurse => true }
file { 'C:/f/was a folder': content => 'file', force => true }
file { 'C:/f/was a file': ensure => directory }
file { 'C:/f/100% valid': content => 'good', validate_cmd => 'type % >nul' }
file { 'C:/f/tree':
  source => 'puppet:///modules/m/tree', recurse => true, purge => true, force => true,
  ignore => ['*.log', '[x-z]?'],
}
file { 'C:/f/TREE/Managed': content => 'mine' }
file_line { 'spared': path => 'c:\f\Tree\edited\FILE', line => 'x' }
concat_file { 'C:/f/joined': ensure_newline => true, mode => '0644' }
concat_fragment { 'a': target => 'c:\f\joined', content => 'one' }
concat_fragment { 'b': target => 'C:/f/joined', source => 'C:/from/a' }
concat_file { ['C:/f/no parts', 'C:/f/blank']: create_empty_file => false }
concat_fragment { 'c': target => 'C:/f/blank', source => 'C:/from/sub/b' }
""".replace("MD5", hashlib.md5(b"A").hexdigest())
BEFORE = {
    **dict.fromkeys(["locked", "locked too", "kept", "was a folder/a/b", "was a file"], b"old"),
    **dict.fromkeys(["tree/stray", "tree/old/a", "tree/a.LOG", "tree/y1", "tree/.log"], b"old"),
    **dict.fromkeys(["no parts", "blank"], b"old"),
    "tree/README": b"read me",
    "tree/managed": b"mine",
    "tree/edited/file": b"x\n",
}
AFTER = {
    "new [1]/snø.txt": "a\nb\r\n☃".encode(),
    "empty": b"",
    "locked": b"new",
    **dict.fromkeys(["locked.bak", "kept", "tree/a.log", "tree/y1"], b"old"),
    "module": BINARY,
    "local": b"A",
    "copy/a": b"A",
    "copy/sub/b": b"",
    "was a folder": b"file",
    "100% valid": b"good",
    "tree/readme": b"read me",
    "tree/sub/keys": b"k",
    "tree/managed": b"mine",
    "tree/edited/file": b"x\n",
    "joined": b"one\r\nA\r\n",
}


def files_in(host, folder):
    root = host.path(folder)
    files = (path for path in root.rglob("*") if path.is_file())
    return {str(path.relative_to(root)).lower(): path.read_bytes() for path in files}


def test_files_converge_and_are_removed(orch, shared_windows_host):
    host, runs = shared_windows_host, Runs(orch, shared_windows_host)
    for name, content in {"binary": BINARY, "tree/Readme": "read me", "tree/sub/keys": "k"}.items():
        orch.write(f"modules/m/files/{name}", content)
    for name, content in BEFORE.items():
        host.write(f"C:/f/{name}", content)
    host.write("C:/from/a", "A")
    host.write("C:/from/sub/b", "")
    host.cmd(r'attrib +r C:\f\locked & attrib +r "C:\f\locked too"')
    before = files_in(host, "C:/f")

    preview = runs(MANIFEST, "--noop", "--diff")
    assert files_in(host, "C:/f") == before
    assert "+new" in preview.resources["File[C:/f/LOCKED]"]["changes"][0]["diff"]
    applied = runs(MANIFEST)
    assert files_in(host, "C:/f") == AFTER
    assert applied.having("changed") == preview.having("noop")
    assert host.path("C:/f/was a file").is_dir()
    assert not host.path("C:/f/tree/old").exists()
    assert not host.path("C:/f/LOCKED").stat().st_mode & 0o222
    assert runs(MANIFEST).statuses == {}

    # Wine shows a symlink to a directory as a reparse point, which is taken for a mounted volume.
    for folder in ("purged", "removed", "replaced"):
        host.write(f"C:/{folder}/a file", "")
        host.path(f"C:/{folder}/volume").symlink_to("../from")
    host.write("C:/set aside/a", "A")
    removal = """
    file { ['C:/f', 'C:/removed']: ensure => absent, force => true }
    file { 'C:/replaced': content => '', force => true }
    file { 'C:/purged': recurse => true, purge => true, force => true }
    file { 'C:/set aside': ensure => absent, force => true, backup => '.old' }
    """
    report = runs(removal, code=1)
    assert not host.exists("C:/f")
    for folder in ("removed", "replaced"):
        assert f"C:/{folder}/volume is a mount point" in report.message(f"File[C:/{folder}]")
        assert host.exists(f"C:/{folder}/a file")
    assert [path.name for path in host.path("C:/purged").iterdir()] == ["volume"]
    assert files_in(host, "C:/from") == {"a": b"A", "sub/b": b""}
    assert files_in(host, "C:/set aside.old") == {"a": b"A"}
    assert not host.exists("C:/set aside")


def test_failures_leave_files_as_they_were(orch, shared_windows_host):
    host = shared_windows_host
    for name in ("invalid", "checked", "folder/a", "folder/b"):
        host.write(f"C:/g/{name}", "old")
    before = files_in(host, "C:/g")
    failures = {
        "invalid": ("content => 'new', validate_cmd => 'type % & exit 3'", "(exit 3): new"),
        "checked": (f"content => 'new', checksum_value => '{'0' * 64}'", "`checksum_value`"),
        "folder": ("content => 'new'", "only `force => true`"),
        "no/file": ("content => 'new'", "does not exist"),
        "sourceless": ("source => 'C:/nowhere'", "no source was found at C:/nowhere"),
        "owned": ("content => 'new', owner => 'nobody here'", "'nobody here' does not exist"),
        # Wine accepts an access list and drops it.
        "private": ("content => 'secret', mode => '0600'", "did not keep the mode 0600"),
        "many": ("source => 'C:/g/folder', recurse => true, max_files => 1", "`max_files`"),
    }
    manifest = "".join(f"file {{ 'C:/g/{name}': {one[0]} }}\n" for name, one in failures.items())
    report = Runs(orch, host)(manifest, code=None)
    for name, (_, message) in failures.items():
        assert message in report.message(f"File[C:/g/{name}]")
    assert files_in(host, "C:/g") == before


def test_downloads(orch, shared_lab, shared_windows_host):
    host, runs = shared_windows_host, Runs(orch, shared_windows_host)
    host.write("C:/h/large", BINARY[::-1])
    server = shared_lab.web_server(auth=("me", "p@ss"))
    (server.folder / "large").write_bytes(BINARY)
    (server.folder / "moved").mkdir()
    (server.folder / "moved/index.html").write_text("small")
    url = server.url.replace("//", "//me:p%40ss@")
    manifest = f"""
    file {{ 'C:/h/large': source => '{url}/large' }}
    file {{ 'C:/h/small': source => ['{url}/missing', '{url}/moved'] }}
    """
    runs(manifest)
    assert files_in(host, "C:/h") == {"large": BINARY, "small": b"small"}
    assert runs(manifest).statuses == {}

from hypothesis import given, settings
from hypothesis import strategies as st

from orchestrator.catalog.types.file_line import FileLine
from tasks.runner.files.textfile import as_text
from tasks.runner.providers.file_line import LineEditor
from tests.runs import Runs

DEFAULTS = {
    name: one.default for name, one in FileLine.attributes.items() if one.default is not None
}


def edit(data, **params):
    new = as_text("f", lambda text: LineEditor(text, DEFAULTS | params).edited())(data)
    return data if new is None else new


@settings(derandomize=True, database=None, deadline=None)
@given(
    st.lists(st.sampled_from([b"", b"# k=0", b"\xff\x85", b"a\x0cb", b"k=1", b"k=3"])),
    st.sampled_from([b"\n", b"\r\n"]),
    st.sampled_from([b"", b"\xef\xbb\xbf"]),
    st.sampled_from(["k=2", "k=2\nk=4"]),
    st.sampled_from([{}, {"match": r"^k=\d$"}, {"after": "^#"}]),
)
def test_an_edit_settles_and_keeps_other_lines(lines, newline, mark, line, how):
    old = mark + newline.join([*lines, b"last"])
    new = edit(old, line=line, multiple=True, **how)
    assert b"k=2" in new
    assert edit(new, line=line, multiple=True, **how) == new
    rest = edit(new, line=line, ensure="absent")
    kept = [one for one in lines if not ("match" in how and one.startswith(b"k="))]
    assert rest.rstrip(b"\r\n") == mark + newline.join([*kept, b"last"])


def test_lines_on_python_3_6(orch, host):
    host.install_python("3.6")
    runs = Runs(orch, host)
    host.run(r"printf '\357\273\277Port 22\r\n# \377\r\nold\r\nend' > /tmp/a; : > /tmp/latin")
    runs.converge(
        r"""
        file_line { 'late': path => '/tmp/late', line => 'x' }
        file_line { 'port': path => '/tmp/a', line => 'Port 1',
            match => '(?i)^port[[:space:]]\d+$' }
        file_line { 'after': path => '/tmp/a', line => 'new', after => '^#' }
        file_line { 'old': path => '/tmp/a', ensure => absent, match => '^o',
            match_for_absence => true }
        file_line { 'no': path => '/tmp/a', line => 'z', match => '^z',
            append_on_no_match => false }
        file_line { 'kept': path => '/tmp/a', line => 'end 2', match => '^end', replace => false }
        file_line { 'latin': path => '/tmp/latin', line => 'é', encoding => 'iso-8859-1' }
        exec { '/bin/touch /tmp/late': creates => '/tmp/late' }
        """,
        "od -c /tmp/a",
    )
    assert host.path("/tmp/a").read_bytes() == b"\xef\xbb\xbfPort 1\r\n# \xff\r\nnew\r\nend"
    assert host.path("/tmp/latin").read_bytes() == b"\xe9\n"
    runs.converge(
        "file_line { 'x': path => '/tmp/late', line => 'x', ensure => absent }", "cat /tmp/late"
    )
    assert host.read("/tmp/late") == ""

    failed = runs(
        """file_line { 'many': path => '/tmp/a', line => 'x', match => '.' }
        file_line { 'never': path => '/tmp/never', line => 'x' }""",
        code=None,
    )
    assert "matches 4 lines" in failed.resources["File_line[many]"]["message"]
    assert "does not exist" in failed.resources["File_line[never]"]["message"]


def test_a_pattern_may_be_a_literal(runs):
    runs.host.write("/tmp/literal", "dir=/old\n")
    runs(r"file_line { 'a': path => '/tmp/literal', line => 'dir=/new', match => /^dir=\// }")
    assert runs.host.read("/tmp/literal") == "dir=/new\n"

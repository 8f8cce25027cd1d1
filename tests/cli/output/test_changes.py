"""Grouped changes. The targets are local, and each has a folder of its own."""

import re

import pytest

from orchestrator import OutputKind, Session
from orchestrator.cli.output.changes import change_lines
from orchestrator.inventory.target import Target
from tests.cli.terminal import Terminal
from transports.options import LocalOptions

NAMES = [f"web{number:02}" for number in range(1, 7)]
SITE = """
$home = "ROOT/${trusted['certname']}"
file { "${home}/app.conf": content => "name ${trusted['certname']}\\nmaster web01\\nport 81\\n" }
file { "${home}/motd": content => "hello\\n" }
"""


@pytest.fixture
def fleet(orch, tmp_path):
    orch.write("inventory.yaml", f"config: {{transport: local}}\ntargets: {NAMES}")
    orch.write("site.pp", SITE.replace("ROOT", str(tmp_path)))
    for name in NAMES:
        (tmp_path / name).mkdir()
        (tmp_path / name / "app.conf").write_text(f"name {name}\nmaster web01\nport 80\n")
        (tmp_path / name / "motd").write_text("hello\n")
    return tmp_path


def shown(said, new=None):
    targets = {Target(name, "local", LocalOptions()): lines for name, lines in said.items()}
    return "\n".join(line.text for line in change_lines(targets, new or said.keys()))


def test_a_hand_edit_on_one_host_stands_out(orch, fleet):
    (fleet / "web04/motd").write_text("hello\nby hand\n")

    # pytest's folders are private, which hides their files' old lines.
    out = orch("run", "-t", "all", "--noop", "--diff", "--show-sensitive", code=0).stdout

    common, rare, _results, _summary = out.split("\n\n")
    assert common.startswith(f"web[01-06] (all 6):\n  File[{fleet}/<host>/app.conf]: content")
    assert common.endswith(" name <host>\n       master web01\n      -port 80\n      +port 81")
    assert rare.startswith(f"web04 (1 of 6):\n  File[{fleet}/web04/motd]")
    assert rare.endswith("-by hand")
    printed = re.search(r"^(\S+) \(5\): succeeded", out, re.MULTILINE)[1]
    with Session(orch.project) as session:
        assert {each.name for each in session.select(targets=printed)} == {*NAMES} - {"web04"}


def test_stream_keeps_a_line_for_each_host(orch, fleet):
    out = orch("run", "-t", "web0[1-2]", "--noop", "--diff", "--stream", code=0).stdout
    assert "web01 |     +port 81\n" in out
    assert "web02 |     +port 81\n" in out


def test_a_real_run_tells_a_failure_at_once_and_groups_it_last(orch, fleet):
    code = "exec { '/bin/false': } notify { 'hello': }"
    done = orch("run", "-e", code, "-t", "web0[1-2]", code=1)
    assert len(re.findall(r"web0\d \| Exec\[/bin/false\]: failed", done.stderr)) == 1
    assert done.stdout.count("Notify[hello]") == 1
    assert done.stdout.index("Notify[hello]") < done.stdout.index("Exec[/bin/false]: failed")


def test_a_hung_host_hides_nothing_on_a_terminal(orch, fleet):
    code = """notify { 'hello': }
        if $trusted['certname'] == 'web03' { exec { '/bin/true': onlyif => '/bin/sleep 600' } }"""
    terminal = Terminal(orch, "run", "-e", code, "-t", "web0[1-3]", "--noop")
    terminal.expect("Waiting for web03")
    assert "Notify[hello]" in terminal.screen
    terminal.type("\x03")
    assert "web03: interrupted" in terminal.finish(130).screen


def test_what_a_fresh_host_lacks_is_folded():
    said = []
    for number in range(20):
        said += [
            (OutputKind.NOTICE, f"File[/a/{number}]: the directory /a does not exist yet"),
            (OutputKind.NOTICE, f"Exec[{number}]: deferred: the user 'app' does not exist"),
        ]
    assert shown({"web1": said}).splitlines() == [
        "web1:",
        "  20 resources need what does not exist yet: the directory /a",
        "  Exec[0], Exec[1], Exec[2], Exec[3] and 16 more: deferred: the user 'app' does not exist",
    ]


def test_digests_of_content_that_differs_by_host_do_not_hide_a_hand_edit():
    def change(before, after):
        return [(OutputKind.CHANGE, f"File[/a]: content: {{sha256}}{before} -> {{sha256}}{after}")]

    said = {f"web{n}": change("ff" if n == 2 else "ee", n) for n in range(1, 6)}
    assert shown(said).splitlines() == [
        "web[1,3-5] (4 of 5):",
        "  File[/a]: content: {sha256}ee -> <differs by host>",
        "",
        "web2 (1 of 5):",
        "  File[/a]: content: {sha256}ff -> <differs by host>",
    ]


def test_a_straggler_does_not_repeat_a_diff():
    said = [(OutputKind.CHANGE, "File[/a]: content"), (OutputKind.NOTICE, "    --- /a\n    +new")]
    assert shown({"a1": said, "a2": said}, new={"a2"}).splitlines() == [
        "a2 (1 of 2):",
        "  File[/a]: content",
        "      (as above)",
    ]


def test_resources_that_each_lack_something_else_are_folded():
    said = [
        (OutputKind.NOTICE, f"File_line[{n}]: deferred: the file /{n} does not exist")
        for n in range(9)
    ]
    _, line = shown({"web1": said}).splitlines()
    assert "and 5 more: deferred: these do not exist yet: the file /0, the file /1" in line


def test_a_hand_edit_stands_out_though_the_old_lines_are_hidden(orch, fleet):
    orch.write("site.pp", (orch.project / "site.pp").read_text().replace("hello", "welcome"))
    (fleet / "web02/motd").write_text("other\n")
    out = orch("run", "-t", "web0[1-3]", "--noop", "--diff", code=0).stdout
    assert "other" not in out
    assert f"web02 (1 of 3):\n  File[{fleet}/web02/motd]" in out

"""One set of cases for the engine's promises, run through both runners on real hosts."""

import itertools
import json

import pytest

from tests.lab import wait_until
from tests.runs import Runs
from tests.tasks.runner.model import Case

_folders = itertools.count()


class Posix:
    fixture = "shared_host"
    root = "/tmp"
    state = "/var/lib/orch"
    shell = "/bin/sh -c '{}'"
    log = "echo {} >> log"
    unless_broken = "{}; test ! -e broken"
    tool = ("tool", "#!/bin/sh\\necho tool >> log\\n", "mode => '0755'")
    kill_runner = "/bin/sh -c 'kill -9 $(pgrep -f [-]IBS)'"


class Windows:
    fixture = "shared_windows_host"
    root = "C:/vectors"
    state = "C:/ProgramData/orch"
    shell = 'C:/Windows/System32/cmd.exe /c "{}"'
    log = "echo {} >> log"
    unless_broken = "{} & if exist broken exit 1"
    tool = ("tool.cmd", "@echo tool >> log\\r\\n", "")
    kill_runner = "C:/Windows/System32/taskkill.exe /F /IM pwsh.exe /IM powershell.exe"


def quoted(text):
    return "'" + text.replace("'", "\\'") + "'"


class Bench:
    """A scratch folder on a host, where commands append their names to a log."""

    def __init__(self, system, orch, host):
        self.system, self.host, self.run = system, host, Runs(orch, host)
        self.folder = f"{system.root}/case{next(_folders)}"
        host.write(f"{self.folder}/broken", "")
        host.remove(f"{system.state}/owed.json")
        self.take_log()

    def command(self, name, kind="always"):
        line = self.system.log.format(name)
        if kind == "flaky":
            line = self.system.unless_broken.format(line)
        guards = {"refreshonly": "refreshonly => true", "satisfied": f"creates => '{self.folder}'"}
        command = quoted(self.system.shell.format(line))
        return f"command => {command}, cwd => '{self.folder}', {guards.get(kind, '')}"

    def exec(self, name, kind="always"):
        return f"exec {{ '{name}': {self.command(name, kind)} }}\n"

    def take_log(self):
        path = f"{self.folder}/log"
        names = self.host.read(path).split() if self.host.exists(path) else []
        self.host.write(path, "")
        return names


@pytest.fixture(params=[Posix, Windows], ids=["python", "powershell"])
def bench(request, orch):
    return Bench(request.param, orch, request.getfixturevalue(request.param.fixture))


# Wine takes seconds for each run.
SLOW_ON_WINDOWS = pytest.mark.parametrize(
    "bench",
    [Posix, pytest.param(Windows, marks=pytest.mark.slow)],
    ids=["python", "powershell"],
    indirect=True,
)


@SLOW_ON_WINDOWS
def test_random_graphs_match_the_model(bench):
    cases = [Case(seed) for seed in (23, 77, 112, 171, 209)]
    for case in cases:
        case.tags, case.skip_tags = ["red"], ["blue"]
    manifest = "\n".join(case.manifest(bench.command) for case in cases)

    def check(report, expected):
        assert bench.take_log() == [name for each in expected for name in each.executed]
        assert set(report.having("failed")) == {ref for each in expected for ref in each.failed}
        assert set(report.having("skipped")) == {ref for each in expected for ref in each.skipped}
        assert set(report.owed) == {ref for each in expected for ref in each.owed}

    first = [case.expect(filtered=True, failing=True) for case in cases]
    assert any(each.owed for each in first)
    assert any(each.skipped for each in first)
    check(bench.run(manifest, "--tags", "red", "--skip-tags", "blue", code=1), first)

    bench.host.remove(f"{bench.folder}/broken")
    second = [
        case.expect(filtered=False, failing=False, owed=before.owed)
        for case, before in zip(cases, first, strict=True)
    ]
    check(bench.run(manifest), second)


@SLOW_ON_WINDOWS
def test_a_missing_tool_is_waited_for(bench):
    name, content, mode = bench.system.tool
    folder = bench.folder
    manifest = f"""
    exec {{ 'uses': command => '{name}', path => '{folder}', cwd => '{folder}' }}
    ~> {bench.exec("after", "refreshonly")}
    exec {{ 'never': command => 'absent-tool', path => '{folder}' }} -> {bench.exec("blocked")}
    {bench.exec("unrelated")}
    file {{ '{folder}/{name}': content => "{content}", {mode} }}
    """
    preview = bench.run(manifest, "--noop")
    assert preview.having("deferred") == ["Exec[uses]", "Exec[never]"]
    assert {"Exec[after]", "Exec[blocked]"} < set(preview.having("noop"))
    assert bench.take_log() == []

    report = bench.run(manifest, code=1)
    assert bench.take_log() == ["unrelated", "tool", "after"]
    assert report.message("Exec[never]") == "the command 'absent-tool' was not found"
    assert report.having("skipped") == ["Exec[blocked]"]


@SLOW_ON_WINDOWS
def test_a_killed_run_keeps_its_debt_and_frees_its_lock(bench):
    config = f"file {{ '{bench.folder}/conf': content => 'new' }}"
    receiver = bench.exec("reload", "refreshonly")
    killer = f"exec {{ 'kill': command => {quoted(bench.system.kill_runner)} }}"
    edges = "File <| |> -> Exec['kill'] -> Exec['reload']"
    manifest = f"{config} ~> {receiver}"

    assert bench.run(f"{manifest} {killer} {edges}", code=1).owed == ["Exec[reload]"]
    record = json.loads(bench.host.read(f"{bench.system.state}/owed.json"))
    assert record == {"version": 1, "owed": {"Exec[reload]": f"File[{bench.folder}/conf]"}}

    assert bench.run(manifest).having("changed") == ["Exec[reload]"]
    assert bench.take_log() == ["reload"]
    assert not bench.host.exists(f"{bench.system.state}/owed.json")


def test_previews_secrets_and_backups(bench):
    folder = bench.folder
    for name in ("plain", "secret", "held"):
        bench.host.write(f"{folder}/{name}", "one\ntwo\nthree\n")
    manifest = f"""
    file {{ '{folder}/plain': content => "one\\n2\\nthree\\n" }}
    file {{ '{folder}/secret': content => Sensitive('hunter22') }}
    file {{ '{folder}/held': content => 'x', noop => true }} ~> {bench.exec("no", "refreshonly")}
    notify {{ 'note': message => Sensitive('hunter22') }}
    """
    report = bench.run(manifest, "--diff")

    (change,) = report.resources[f"File[{folder}/plain]"]["changes"]
    assert change["diff"].endswith("@@ -1,3 +1,3 @@\n one\n-two\n+2\n three\n")
    assert "hunter22" not in repr(report)
    assert report.having("noop") == [f"File[{folder}/held]", "Exec[no]"]
    assert bench.host.read(f"{folder}/held") == "one\ntwo\nthree\n"
    assert bench.take_log() == []
    backups = f"{bench.system.state}/backups/v1"
    entry = json.loads(bench.host.read(f"{backups}/index").splitlines()[-1])
    assert bench.host.read(f"{backups}/{entry['sha256']}") == "one\ntwo\nthree\n"


@SLOW_ON_WINDOWS
def test_one_run_at_a_time(bench, orch):
    waiting = "tries => 80, try_sleep => 0.5"
    holder = f"exec {{ 'hold': {bench.command('held', 'flaky')} {waiting} }}"
    first = orch.start("run", "-e", holder, "-t", bench.host.name)
    wait_until(lambda: bench.host.read(f"{bench.folder}/log"), "the first run")

    second = bench.run(bench.exec("second"), "--lock-timeout", "0.2", code=1)
    bench.host.remove(f"{bench.folder}/broken")
    orch.finish(first, code=0)

    assert second.value["_error"]["kind"] == "orch/locked"
    assert second.value["_error"]["details"]["may_have_changed"] is False
    assert "second" not in bench.take_log()


@SLOW_ON_WINDOWS
def test_schedules_and_the_count_of_what_tags_left_out(bench):
    def on(schedule, name, kind="always"):
        return (
            f"exec {{ '{name}': {bench.command(name, kind).rstrip(', ')}, schedule => {schedule} }}"
        )

    manifest = f"""
    schedule {{ 'open': range => ['0 - 12', '12 - 0'], weekday => [0, 1, 2, 3, 4, 'Fri', 6] }}
    schedule {{ 'closed': range => '0 - 23:59:59', weekday => [] }}
    schedule {{ 'monthly': period => monthly, periodmatch => number }}
    filebucket {{ 'main': path => false }}
    {on("open", "open")} ~> {on("closed", "closed", "refreshonly")}
    ~> {bench.exec("unrefreshed", "refreshonly")} -> {bench.exec("dependent")}
    {on("daily", "daily")} {on("monthly", "turned")} {on("never", "never")}
    notify {{ 'untagged': }}
    """
    checked = f"{bench.system.state}/checked.json"
    bench.host.remove(checked)
    assert "Exec[daily]" in bench.run(manifest, "--noop").having("noop")
    assert not bench.host.exists(checked)

    first = bench.run(manifest, "--skip-tags", "notify")
    assert bench.take_log() == ["open", "dependent", "daily", "turned"]
    assert first.having("unscheduled") == ["Exec[closed]", "Exec[never]"]
    assert first.message("Exec[closed]").endswith("its refresh is dropped")
    assert first.owed == []
    assert (first.value["summary"]["unscheduled"], first.value["summary"]["left_out"]) == (2, 1)

    second = bench.run(manifest)
    assert bench.take_log() == ["open", "dependent"]
    assert "'daily' is not due again" in second.message("Exec[daily]")

    record = json.loads(bench.host.read(checked))
    record["checked"] = {ref: time - 31 * 86400 for ref, time in record["checked"].items()}
    bench.host.write(checked, json.dumps(record))
    debt = {"version": 1, "owed": {"Exec[closed]": "File[/earlier]"}}
    bench.host.write(f"{bench.system.state}/owed.json", json.dumps(debt))
    assert bench.run(manifest).owed == ["Exec[closed]"]
    assert bench.take_log() == ["open", "dependent", "daily", "turned"]

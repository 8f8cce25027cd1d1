"""Runs, tasks and uploads over WinRM that are cut short. The next one must converge."""

import os
import signal

import pytest

from tests.lab.host import wait_until
from tests.runs import Report, Runs

# It goes on when C:\FOLDER\hold goes, and takes long enough for the runner to doubt its controller.
HELD = r"""
exec {{ 'held':
  command  => 'mkdir began; Start-Sleep 2; while (Test-Path hold) {{ Start-Sleep -m 50 }}',
  provider => powershell, cwd => 'C:/{0}', creates => 'C:/{0}/began',
}}
-> exec {{ 'C:/Windows/System32/cmd.exe /c mkdir later':
  cwd => 'C:/{0}', creates => 'C:/{0}/later',
}}
"""
JSON = ("-t", "win1", "--format", "json")


@pytest.fixture
def host(orch, shared_windows_host):
    orch.use(shared_windows_host)
    yield shared_windows_host
    shared_windows_host.server.service.close()


def start_held(orch, host, folder):
    host.write(f"C:/{folder}/hold", "")
    orch.write("site.pp", HELD.format(folder))
    process = orch.start("run", *JSON)
    wait_until(lambda: host.exists(f"C:/{folder}/began"), "the first step")
    return process


def names(host, folder):
    return sorted(path.name for path in host.path(folder).iterdir())


def error(outcome):
    return outcome.items["win1"]["value"]["_error"]


@pytest.mark.slow
def test_a_second_run_is_kept_out_and_the_first_goes_on(orch, host):
    first = start_held(orch, host, "two")
    assert error(orch("run", *JSON, "--lock-timeout", "0.1", code=1))["kind"] == "orch/locked"
    host.remove("C:/two/hold")
    assert len(Report(orch.finish(first, code=0), "win1").having("changed")) == 2


@pytest.mark.slow
def test_the_runner_of_a_killed_controller_changes_no_more_and_frees_the_lock(orch, host):
    process = start_held(orch, host, "killed")
    process.kill()
    orch.finish(process)
    host.remove("C:/killed/hold")
    preview = Runs(orch, host)(HELD.format("killed"), "--noop")
    assert len(preview.having("noop")) == 1
    assert names(host, "C:/killed") == ["began"]


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["interrupt", "drop", "garbage", "runner"])
def test_a_cut_run_says_that_it_may_have_changed_things(orch, host, fault):
    process = start_held(orch, host, fault)
    if fault == "interrupt":
        process.send_signal(signal.SIGINT)
    elif fault == "drop":
        host.server.drop_connections()
    elif fault == "runner":
        host.kill_commands()
    else:
        (shell,) = host.server.service.shells.values()
        [*shell.commands.values()][-1]._keep("stdout", b"@orch@{\xff\n")
    outcome = orch.finish(process)
    assert outcome.code != 0
    assert error(outcome)["details"]["may_have_changed"]
    assert host.server.open_shells == 0
    host.remove(f"C:/{fault}/hold")
    rerun = Runs(orch, host)(HELD.format(fault), "--lock-timeout", "1")
    assert len(rerun.having("changed")) == 1
    if fault == "runner":
        assert "was cut short" in rerun.resources["Exec[held]"]["logs"][0]["message"]


@pytest.mark.slow
def test_a_runner_killed_in_a_write_leaves_the_old_file(orch, host):
    host.write("C:/write/conf", "old")
    host.write("C:/hold", "")
    host.write("C:/wait.cmd", "@echo>C:\\staged\r\n:again\r\n@if exist C:\\hold goto again\r\n")
    manifest = r"file { 'C:/write/conf': content => 'new', validate_cmd => 'C:\wait.cmd %' }"
    orch.write("site.pp", manifest)
    process = orch.start("run", *JSON)
    wait_until(lambda: host.exists("C:/staged"), "the staged file")
    host.kill_commands()
    assert error(orch.finish(process, code=1))["kind"] == "orch/runner-lost"
    assert host.read("C:/write/conf") == "old"
    host.remove("C:/hold")
    Runs(orch, host)(manifest)
    assert (host.read("C:/write/conf"), names(host, "C:/write")) == ("new", ["conf"])


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["interrupt", "drop", "runner"])
def test_a_cut_task_runs_once_and_leaves_no_folder(orch, host, fault):
    folder = f"C:/task-{fault}"
    host.write(f"{folder}/tmp/.keep", "")
    orch.use(host, winrm={"tmpdir": f"{folder}/tmp"})
    orch.write("modules/m/tasks/init.ps1", f"Add-Content {folder}/ran x; Start-Sleep 100")
    process = orch.start("task", "run", "m", *JSON)
    wait_until(lambda: host.exists(f"{folder}/ran") and host.read(f"{folder}/ran"), "the task")
    if fault == "interrupt":
        process.send_signal(signal.SIGINT)
    elif fault == "drop":
        host.server.drop_connections()
    else:
        host.kill_commands()
    outcome = orch.finish(process)
    assert outcome.code != 0
    assert host.read(f"{folder}/ran").split() == ["x"]
    assert names(host, f"{folder}/tmp") == [".keep"], outcome
    assert host.server.open_shells == 0


@pytest.mark.slow
def test_a_cut_upload_leaves_the_old_file_and_nothing_else(orch, host):
    content = os.urandom(20 << 20)
    source = orch.write("big", content)
    host.write("C:/upload/big", "old")
    process = orch.start("file", "upload", source, "C:/upload/big", *JSON)
    wait_until(lambda: len(names(host, "C:/upload")) > 1, "the first bytes")
    host.server.settings.lose_replies.append("Send")
    orch.finish(process, code=1)
    wait_until(lambda: names(host, "C:/upload") == ["big"], "the part to go")
    assert host.read("C:/upload/big") == "old"
    orch("file", "upload", source, "C:/upload/big", *JSON, code=0)
    assert host.read_bytes("C:/upload/big") == content

"""Changes to what orch came in by. Services of the tests' own stand in for WinRM and sshd."""

import pytest

from tests.lab.host import wait_until
from tests.runs import Runs

SERVICES = r"HKLM\System\CurrentControlSet\Services"


def start_services(host, program, upper, base):
    """Two that run, of which `upper` depends on `base`."""
    host.write("C:/service.exe", program)
    for name in (base, upper):
        host.cmd(
            rf'sc create {name} binPath= "C:\service.exe serve" start= auto & net start {name}'
        )
    # Wine's service manager cannot set a dependency.
    host.cmd(rf"reg add {SERVICES}\{upper} /v DependOnService /t REG_MULTI_SZ /d {base} /f")
    host.remove("C:/started")


LOCKOUTS = rf"""
service {{ 'winrm': enable => manual; 'Listener': ensure => stopped }}
registry_value {{
  '{SERVICES}\Listener\Start': type => dword, data => 4;
  'HKLM\Software\Policies\Microsoft\Windows\WinRM\Service\WinRS\AllowRemoteShellAccess':
    type => dword, data => 0;
}}
registry_key {{ '{SERVICES}\WinRM': purge_values => true }}
"""


@pytest.mark.slow
def test_winrm_is_not_stopped_or_disabled_unless_allowed(orch, windows_host, setup_exe):
    host, run = windows_host, Runs(orch, windows_host)
    start_services(host, setup_exe, "WinRM", "Listener")

    report = run(LOCKOUTS, code=1)
    assert len(report.having("failed")) == 5
    assert all("--allow-lockout" in report.message(ref) for ref in report.having("failed"))
    assert not host.exists("C:/stopped")

    run("service { 'WinRM': ensure => stopped, enable => false }", "--allow-lockout")
    assert host.read("C:/stopped").split() == ["WinRM"]


def refreshing(service, setting):
    return f"file {{ 'C:/setting': content => '{setting}' }} ~> service {{ '{service}': }}"


@pytest.mark.slow
def test_a_restart_of_winrm_is_owed_until_it_is_made_another_way(orch, windows_host, setup_exe):
    host, run = windows_host, Runs(orch, windows_host)
    start_services(host, setup_exe, "WinRM", "Listener")

    for _ in range(2):
        report = run(refreshing("WinRM", "one"), code=1)
        assert "would end orch's WinRM session" in report.message("Service[WinRM]")
        assert report.owed == ["Service[WinRM]"]
    task = orch("task", "run", "service", "action=restart", "name=winrm", "-t", "win1", code=1)
    assert "would leave WinRM stopped" in task.stdout
    assert not host.exists("C:/stopped")

    host.cmd("net stop WinRM & net start WinRM")
    assert run(refreshing("WinRM", "two"), code=1).owed == ["Service[WinRM]"]
    assert run(refreshing("WinRM", "two"), code=1).owed == ["Service[WinRM]"]
    host.cmd("net stop WinRM & net start WinRM")
    assert run(refreshing("WinRM", "two")).owed == []


@pytest.mark.slow
def test_sshd_is_restarted_only_if_it_would_start(orch, lab, setup_exe):
    host = lab.windows_ssh_host()
    run = Runs(orch, host)
    start_services(host, setup_exe, "sshd", "agent")
    host.write("C:/broken", "")

    report = run(refreshing("sshd", "one") + " service { 'agent': ensure => stopped }", code=1)
    assert "Bad option" in report.message("Service[sshd]")
    assert "--allow-lockout" in report.message("Service[agent]")
    assert not host.exists("C:/stopped")

    host.remove("C:/broken")
    run(refreshing("sshd", "one"))
    assert host.read("C:/stopped").split() == host.read("C:/started").split() == ["sshd"]


@pytest.mark.slow
def test_a_restart_that_was_killed_is_finished(orch, windows_host, setup_exe):
    host, run = windows_host, Runs(orch, windows_host)
    start_services(host, setup_exe, "upper", "base")
    host.write("C:/hold-base", "")
    orch.write("site.pp", refreshing("base", "one"))
    process = orch.start("run", "-t", "win1")
    wait_until(lambda: host.exists("C:/stopped") and "base" in host.read("C:/stopped"), "the stop")
    host.kill_commands()
    orch.finish(process, code=1)
    host.remove("C:/hold-base")
    wait_until(lambda: "STOPPED" in host.cmd("sc query base").stdout, "the service to stop")

    assert run(refreshing("base", "one")).having("changed") == ["Service[base]"]
    assert host.read("C:/started").split()[-2:] == ["base", "upper"]
    assert run(refreshing("base", "one")).statuses == {}

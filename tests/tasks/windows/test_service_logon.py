"""Wine stores a service's account, but takes any password and runs all services as one user."""

import pytest

from tests.runs import Runs
from tests.tasks.windows.test_way_in import SERVICES, start_services


def app(account, more=""):
    return f"service {{ 'app': ensure => running, logonaccount => '{account}', {more} }}"


@pytest.mark.slow
def test_the_account_and_password_are_set_once(orch, windows_host, setup_exe):
    host, run = windows_host, Runs(orch, windows_host)
    start_services(host, setup_exe, "WinRM", "base")
    host.cmd(r'sc create app binPath= "C:\service.exe serve" & net start app')
    own = "service { 'base': logonaccount => 'NT AUTHORITY\\NetworkService' }"

    report = run(app(r"NT AUTHORITY\SYSTEM") + own, code=1)
    assert report.statuses == {"Service[base]": "failed"}
    assert "--allow-lockout" in report.error

    report = run(app("admin", "logonpassword => 'hunter22'"))
    assert report.changes("Service[app]")[0] == ("logonaccount", "LocalSystem", r".\admin")
    assert r".\admin" in host.cmd(rf"reg query {SERVICES}\app /v ObjectName").stdout
    assert host.read("C:/stopped").split() == ["app"]
    assert "hunter22" not in repr(report) + host.read("C:/ProgramData/orch/service-logons.json")
    assert run(app(r".\admin", "logonpassword => 'hunter22'")).statuses == {}

    report = run(app("admin", "logonpassword => 'hunter23'"))
    assert report.changes("Service[app]") == [("logonpassword", "[redacted]", "[redacted]")]
    assert host.read("C:/stopped").split() == ["app"]

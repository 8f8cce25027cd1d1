import pytest

from orchestrator.shipped import TASKS
from tests.lab.windows.installers import msi, product_code
from tests.runs import Runs

INSTALL = r"""
service { 'web': ensure => running }
package { 'app':
  ensure => '1.0.0',
  source => 'C:/my files/App-1.0.0.msi',
  install_options => [{ 'NOTE' => Sensitive('say hunter22') }, 'PLACE=C:\a b\\'],
}
package { 'Web': source => 'URL/Web-1.0.0.msi?token=1', install_options => 'LAB_REBOOT=1' }
package { 'Tool':
  ensure => '3.1 beta',
  source => 'puppet:///modules/tool/setup.exe',
  install_options => ['/S', { '/dir' => 'C:\a b\\' }],
}
"""
UPGRADE = r"""
package { 'App': ensure => '2.0.0', source => 'C:/my files/App-2.0.0.msi' }
package { 'CODE': ensure => absent }
package { 'Tool': ensure => absent }
package { 'Bad': source => 'C:/my files/Bad-1.0.0.msi', install_options => 'LAB_FAIL=1' }
package { 'Misnamed': source => 'C:/my files/Bad-1.0.0.msi' }
package { 'Missing': source => 'C:/missing.msi' }
package { 'Page': source => 'URL/' }
"""


@pytest.mark.slow
def test_packages(orch, shared_lab, shared_windows_host, setup_exe):
    host, run, web = shared_windows_host, Runs(orch, shared_windows_host), shared_lab.web_server()
    for name, version in ("App", "1.0.0"), ("App", "2.0.0"), ("Bad", "1.0.0"):
        package = msi(name, version, properties={"NOTE": "", "PLACE": ""})
        host.write(f"C:/my files/{name}-{version}.msi", package)
    (web.folder / "Web-1.0.0.msi").write_bytes(msi("Web", "1.0.0", service="web"))
    orch.write("modules/tool/files/setup.exe", setup_exe)
    install = INSTALL.replace("URL", web.url)

    assert len(run(install, "--noop").having("noop")) == 3
    first = run(install)
    assert len(first.having("changed")) == 3
    assert first.value["reboot_required"]
    assert "reboot" in first.resources["Package[Web]"]["logs"][0]["message"]
    assert "hunter22" not in repr(first)
    properties = host.cmd(r"reg query HKLM\Software\App").stdout
    assert " say hunter22\n" in properties
    assert " C:\\a b\\\n" in properties
    assert host.read("C:/arguments").splitlines() == ["/S", "/dir=C:\\a b\\"]
    assert run(install).statuses == {}
    assert web.requests == ["/Web-1.0.0.msi?token=1"]

    code = product_code("Web", "1.0.0").lower()
    last = run(UPGRADE.replace("URL", web.url).replace("CODE", code), code=1)
    assert last.having("changed") == ["Package[App]", f"Package[{code}]", "Package[Tool]"]
    assert last.changes("Package[App]") == [("ensure", "1.0.0", "2.0.0")]
    assert not host.exists("C:/Program Files/Web/VERSION")
    assert "1603 (a fatal error):\n" in last.message("Package[Bad]")
    assert "Action ended" in last.message("Package[Bad]")
    assert "the installer registered 'Bad'" in last.message("Package[Misnamed]")
    assert r"C:\missing.msi does not exist" in last.message("Package[Missing]")
    assert "neither an MSI nor an exe" in last.message("Package[Page]")
    assert not host.exists("C:/ProgramData/orch/installing")


@pytest.mark.slow
def test_an_installer_that_fails_after_registering_is_run_again(orch, windows_host, setup_exe):
    host, run = windows_host, Runs(orch, windows_host)
    manifest = "package { 'Tool': source => 'C:/setup.exe', install_options => '/S' }"
    host.write("C:/setup.exe", setup_exe)
    host.write("C:/broken", "")
    run(manifest, code=1)
    host.remove("C:/broken")
    assert run(manifest).having("changed") == ["Package[Tool]"]
    assert host.read("C:/arguments").split() == ["/S", "/S"]
    assert run(manifest).statuses == {}


SERVICES = r"""
service { 'BASE': ensure => running, enable => true }
service { 'upper': ensure => running, enable => manual }
service { 'off': ensure => running, enable => false }
service { 'never there': ensure => stopped, enable => false }
service { 'late': ensure => running }
exec { 'bring':
  command => 'C:/Windows/System32/sc.exe create late binPath= "C:\\service.exe serve"',
  unless  => 'C:/Windows/System32/reg.exe query HKLM\System\CurrentControlSet\Services\late',
}
"""
CHANGES = r"""
notify { 'new settings': } ~> service { 'base': ensure => running }
service { 'off': ensure => stopped }
service { 'locked': ensure => running }
service { 'broken': ensure => running, timeout => 2 }
service { 'late': enable => manual }
"""
CREATE = [
    r'sc create base binPath= "C:\service.exe serve"',
    r'sc create upper binPath= "C:\service.exe serve" start= auto',
    r'sc create off binPath= "C:\service.exe serve" start= disabled',
    r'sc create locked binPath= "C:\service.exe serve" start= disabled',
    r'sc create broken binPath= "C:\missing.exe"',
]


@pytest.mark.slow
def test_services(orch, shared_windows_host, setup_exe):
    host, run = shared_windows_host, Runs(orch, shared_windows_host)
    host.write("C:/service.exe", setup_exe)
    host.cmd(" & ".join(CREATE))

    assert run(SERVICES, "--noop").having("deferred") == ["Service[late]"]
    assert not host.exists("C:/started")
    first = run(SERVICES)
    assert first.changes("Service[BASE]") == [
        ("enable", "manual", "true"),
        ("ensure", "stopped", "running"),
    ]
    assert host.read("C:/started").split() == ["base", "upper", "off", "late"]
    assert run(SERVICES).statuses == {}

    host.remove("C:/started")
    # Wine's service manager can set neither a dependency nor a delayed start.
    add = r"reg add HKLM\System\CurrentControlSet\Services"
    host.cmd(
        rf"{add}\upper /v DependOnService /t REG_MULTI_SZ /d Base /f"
        rf" & {add}\late /v Start /t REG_DWORD /d 2 /f"
        rf" & {add}\late /v DelayedAutostart /t REG_DWORD /d 1 /f"
    )
    last = run(CHANGES, code=1)
    assert host.read("C:/stopped").split() == ["upper", "base", "off"]
    assert host.read("C:/started").split() == ["base", "upper"]
    assert "is disabled" in last.message("Service[locked]")
    assert "cannot start the service 'broken'" in last.message("Service[broken]")
    assert last.changes("Service[late]") == [("enable", "delayed", "manual")]


# In the form that Windows writes; Wine's own log names no cause.
LOG = """MSI (s) (A0:B4) [10:00:00:000]: Command Line: KEY=hunter22 ON=error
MSI (s) (A0:B4) [10:00:01:000]: Note: 1: 2228 2:  3: Error 4: SELECT
MSI (s) (A0:B4) [10:00:02:000]: Product: App -- Error 1920. Service 'app' failed to start.
Action ended 10:00:03: InstallFinalize. Return value 3.
Error in rollback skipped.
"""


def test_msiexec_helpers_stand_alone_and_find_a_failures_cause(shared_windows_host):
    host = shared_windows_host
    host.write("C:/msiexec.ps1", (TASKS / "windows/providers/msiexec.ps1").read_text())
    host.write("C:/failed.log", LOG.replace("\n", "\r\n").encode("utf-16"))
    said = host.output(r"""
        . ([scriptblock]::Create([IO.File]::ReadAllText('C:\msiexec.ps1')))
        Read-MsiFailure C:\failed.log
        (Invoke-WhenInstallerFree { @{ Code = 1618 } } $null 0.2).Code
        Format-MsiOption '' 'A="b c" D=e'
        Format-MsiOption 'EMPTY' ''
        Format-MsiOption 'SAID' 'a "b"'
    """)
    assert said.splitlines() == [
        "Product: App -- Error 1920. Service 'app' failed to start.",
        "Action ended 10:00:03: InstallFinalize. Return value 3.",
        "1618",
        'A="b c" D=e',
        'EMPTY=""',
        'SAID="a ""b"""',  # as Microsoft documents it; Wine's msiexec drops these quotes
    ]

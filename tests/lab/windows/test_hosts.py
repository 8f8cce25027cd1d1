"""The Windows hosts and their server, tried with plain pywinrm and OpenSSH."""

import pytest
from requests.exceptions import SSLError
from winrm import exceptions

from tests.lab import wait_until
from tests.lab.parts import call
from tests.lab.windows import installers
from tests.lab.windows.real import RealHost, pywinrm_client

pytestmark = pytest.mark.slow


def start(host, line, **changes):
    client = pywinrm_client(host, **changes)
    shell = client.open_shell(codepage=65001)
    return client, shell, client.run_command(shell, line)


def test_unicode_and_exit_codes_arrive_whole(shared_windows_host):
    client, *ids = start(shared_windows_host, "powershell -NoProfile -c \"'snø ☃'; exit 3010\"")
    assert client.get_command_output(*ids) == ("snø ☃\r\n".encode(), b"", 3010)
    client.close_shell(ids[0])


def test_limits_and_a_closed_shell(lab):
    host = lab.windows_host(stand_in="setsid sleep 99 & cat", max_shells=1, max_timeout=0.5)
    client, *ids = start(host, "any")
    client.send_command_input(*ids, b"hello")
    assert client.get_command_output_raw(*ids)[0] == b"hello"
    with pytest.raises(exceptions.WinRMOperationTimeoutError):
        client.get_command_output_raw(*ids)
    with pytest.raises(exceptions.WSManFaultError, match="too many shells"):
        client.open_shell()
    with pytest.raises(exceptions.WinRMTransportError, match="413"):
        client.send_command_input(*ids, bytes(500_000))
    host.server.drop_connections()
    assert host.machine.succeeds("pgrep -x sleep")
    pywinrm_client(host).close_shell(ids[0])
    assert host.server.open_shells == 0
    assert not host.machine.succeeds("pgrep -x -r R,S sleep")


@pytest.mark.parametrize("changes", [{"password": "no"}, {"message_encryption": "never"}])
def test_wrong_passwords_and_plain_text_are_refused(lab, changes):
    with pytest.raises(exceptions.InvalidCredentialsError):
        start(lab.windows_host(stand_in="true"), "any", **changes)


def test_https(lab):
    host = lab.windows_host(stand_in="echo hi", https=True, basic=True)
    for changes in ({}, {"transport": "basic", "username": "admin"}):
        client, *ids = start(host, "any", **changes)
        assert client.get_command_output(*ids) == (b"hi\n", b"", 0)
    for kind in ("expired", "wrong-name", "self-signed"):
        with pytest.raises(SSLError):
            start(lab.windows_host(behind=host, https=kind), "any")


def test_ssh_leads_to_cmd(lab):
    host = lab.windows_ssh_host()
    assert call("ssh", *lab.ssh_options, f"root@{host.address}", "echo %OS%") == "Windows_NT\n"


def test_installers(shared_windows_host):
    host = shared_windows_host
    host.write("C:/a.msi", installers.msi("Hi", "1.0.0", service="hi", properties={"TO": "x"}))
    host.write("C:/a.exe", installers.exe_installer("Ho", "2.0"))
    install = r"msiexec /i C:\a.msi /qn /norestart"
    assert host.cmd(f"{install} LAB_FAIL=1", check=False).returncode == 1603
    assert host.cmd(f"{install} LAB_REBOOT=1 TO=you", check=False).returncode == 3010
    assert host.read("c:/program files/hi/version") == "1.0.0"
    found = host.cmd(r"C:\a.exe & sc query hi & reg query HKLM\Software\Hi").stdout
    assert "RUNNING" in found and "you" in found
    assert host.exists("C:/Program Files/Ho uninstall.exe")


def test_closing_a_shell_ends_its_windows_processes(shared_windows_host):
    machine = shared_windows_host.machine
    client, *ids = start(shared_windows_host, "cmd /c pause")
    wait_until(lambda: machine.succeeds("pgrep -x cmd.exe"), "cmd.exe")
    client.close_shell(ids[0])
    assert not machine.succeeds("pgrep -x -r R,S cmd.exe")


def test_a_real_machine_is_reached_over_winrm_alone(shared_windows_host):
    wine = shared_windows_host
    assert wine.server  # skips when the machine is real already
    uri = f"winrm://LAB%5Cadmin:{wine.password}@{wine.address}:{wine.port}?ssl=false"
    real = RealHost(wine.lab, "real", uri)
    real.write("C:/new/it's ☃", "snø")
    assert real.read("C:/new/it's ☃") == wine.read("C:/new/it's ☃") == "snø"


def test_wine_reaches_the_labs_web_servers(shared_windows_host):
    site = shared_windows_host.lab.web_server()
    (site.folder / "a").write_text("hi")
    fetch = f"[Net.WebClient]::new().DownloadString('{site.url}/a')"
    assert shared_windows_host.output(fetch) == "hi"

"""`run-as: SYSTEM`. Under Wine the scheduler is a stand-in, whose tasks run as the login."""

import random

import pytest
import trio

from tests.lab.windows.prefix import compile_program
from tests.lab.windows.real import RealHost
from tests.transports.running import Ran, open_shell, run, windows_options
from transports.errors import EscalationError

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]


@pytest.fixture(scope="module")
def host(shared_windows_host, tmp_path_factory):
    if not isinstance(shared_windows_host, RealHost):
        for name, flags in {"schtasks": ["-municode"], "taskkill": []}.items():
            program = tmp_path_factory.mktemp(name) / f"{name}.exe"
            compile_program(f"{name}.c", program, *flags)
            shared_windows_host.write(f"C:/windows/system32/{name}.exe", program.read_bytes())
            overrides = r"HKCU\Software\Wine\DllOverrides"
            shared_windows_host.cmd(f"reg add {overrides} /v {name}.exe /d native /f")
    return shared_windows_host


@pytest.fixture
async def shell(host):
    async with open_shell(windows_options(host, **{"run-as": "SYSTEM"})) as shell:
        yield shell


async def test_streams_environment_and_exit_code_pass_and_nothing_stays(host, shell):
    script = """
        $isSystem = [Security.Principal.WindowsIdentity]::GetCurrent().IsSystem
        $left = [IO.Directory]::GetDirectories("$env:SystemRoot\\Temp", 'orch-system-*').Length
        [Console]::Error.Write("$($isSystem -or $env:LAB_SCHEDULED) $left $env:SECRET")
        $OrchStdin.CopyTo([Console]::OpenStandardOutput())
        exit 3010
    """
    data = random.Random(1).randbytes(1_000_000)
    ran = await run(shell, script, data, env={"SECRET": "hunter2☃"})
    assert ran == Ran(data, "True 0 hunter2☃".encode(), 3010)
    if not isinstance(host, RealHost):
        assert [each.name for each in host.path("C:/tasks").iterdir()] == ["log"]
        assert "hunter2" not in host.read("C:/tasks/log") + "".join(host.server.command_lines)


async def test_it_converses_and_leaving_ends_its_children(host, shell):
    script = """
        $child = Start-Process ping.exe '-n 900 127.0.0.1' -PassThru -WindowStyle Hidden
        [Console]::In.ReadLine(); $child.Id; $child.WaitForExit()
    """
    async with shell.start(script) as process:
        await process.send(b"one\n")
        said = b""
        while said.count(b"\n") < 2:
            said += (await process.receive()).data
        word, pid = said.decode().split()
        assert word == "one"
    for _ in range(10):
        if not host.succeeds(f"$null = [Diagnostics.Process]::GetProcessById({pid})"):
            return
        await trio.sleep(1)
    pytest.fail("the child lives on")


async def test_a_refusal_names_its_cause(host, shell, request):
    assert host.path("C:/windows/temp").exists()
    host.write("C:/tasks/refuse", "")
    request.addfinalizer(lambda: host.remove("C:/tasks/refuse"))
    with pytest.raises(EscalationError, match=r"as SYSTEM: .*refused the task.*Access is denied"):
        await run(shell, "1")
    assert not list(host.path("C:/windows/temp").glob("orch-*"))


def test_a_catalog_is_applied_by_the_task(orch, host):
    orch.use(host)
    manifest = r"""exec { 'who':
      command  => '[IO.File]::WriteAllText("C:\who", $env:ORCH_LOGIN_SID)',
      provider => powershell,
    }"""
    orch("run", "-t", "win1", "-e", manifest, "--run-as", "SYSTEM", code=0, timeout=800)
    assert host.read("C:/who").startswith("S-1-5-21-")

import pytest

from tests.transports.running import Ran, open_shell, run, windows_options
from transports.errors import TransportError


@pytest.fixture
async def shell(shared_windows_host):
    async with open_shell(windows_options(shared_windows_host)) as shell:
        yield shell


async def test_every_stream_is_plain_text(shell):
    script = r"""
        $count = 1; function Add-One { $script:count++ }; Add-One; $count
        [pscustomobject] @{ Name = 'snø'; Wide = 'x' * 300 }
        'y' * 5000 + ' '
        Write-Host -ForegroundColor Red host
        Write-Warning ☃
        Write-Verbose -Verbose chatty
        $ProgressPreference = 'Continue'; Write-Progress busy now
        $Host.UI.WriteErrorLine('direct')
        Get-Item C:\absent
        cmd /c 'echo ☃'
    """
    ran = await run(shell, script)
    assert [line for line in ran.stdout.decode().splitlines() if line] == [
        *["2", "Name Wide", "---- ----", "snø  " + "x" * 300],
        *["y" * 5000 + " ", "host", "☃"],
    ]
    assert ran.stderr.decode().splitlines() == [
        *["WARNING: ☃", "VERBOSE: chatty", "direct"],
        r"Get-Item: Cannot find path 'C:\absent' because it does not exist.",
    ]
    assert ran.code == 1


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("cmd /c exit -1073741819", Ran(b"", b"", -1073741819)),
        ("cmd /c 'echo note>&2'", Ran(b"", b"note\r\n", 0)),
        ("throw 'snø'; 'after'", Ran(b"", "snø\r\n".encode(), 1)),
        ("$Host.SetShouldExit(1641)", Ran(b"", b"", 1641)),
    ],
)
async def test_exit_codes(shell, script, expected):
    assert await run(shell, script) == expected


async def test_a_syntax_error_names_its_line_and_runs_nothing(shell):
    ran = await run(shell, "'first'\nif (")
    assert (ran.stdout, ran.code) == (b"", 1)
    assert b"line:2" in ran.stderr


async def test_run_as_is_refused(shell):
    with pytest.raises(TransportError, match="'run-as' takes only SYSTEM"):
        await run(shell, "1", run_as="other")


def test_orch_command_returns_unicode_and_3010(orch, shared_lab, shared_windows_host):
    orch.use(shared_windows_host, shared_lab.windows_ssh_host("win2", shell="powershell"))
    done = orch("command", "'snø ☃'; exit 3010", "-t", "win1,win2", "--format", "json", code=1)
    for name in ("win1", "win2"):
        value = done.items[name]["value"]
        assert (value["stdout"], value["stderr"], value["exit_code"]) == ("snø ☃\r\n", "", 3010)

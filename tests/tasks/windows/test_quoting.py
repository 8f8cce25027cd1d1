"""Users' text stays text on each of the ways by which it reaches PowerShell."""

import json
import random

import pytest

from orchestrator.actions.transfer.trees import RemoteFiles
from orchestrator.shipped import TASKS
from tests.transports.running import open_shell, run, windows_options

pytestmark = pytest.mark.slow


PIECES = [
    *"'\"`$\\ \t\n\r;&|<>(){}[]@#%^!,*?-=",
    *"\u2018\u2019\u201a\u201b\u201c\u201d\u201e\u2013\u2014\u00a0\u0085\u2028\ufeff\x1bé☃😀",
    *["$(exit 9)", "$env:PATH", "`n", "''", '\\"', "\\\\", "--%", "<#", "'@", "a", "-x", "1kb"],
]
HEX = "function Get-Hex($Text) { [BitConverter]::ToString([Text.Encoding]::UTF8.GetBytes($Text)) }"


def texts(seed, count):
    chance = random.Random(seed)
    mixed = ("".join(chance.choices(PIECES, k=chance.randint(2, 8))) for _ in range(count))
    return [*PIECES, *mixed]


def unhex(output):
    return [bytes.fromhex(line.replace("-", "")).decode() for line in output.splitlines()]


async def test_variables_json_and_literals(shared_windows_host):
    given = texts(1, 200)
    sources = [TASKS / "windows" / name for name in ("json.ps1", "providers/exec.ps1")]
    script = "\n".join([*(path.read_text() for path in sources), HEX]) + (
        """
        $texts = Read-Json (Format-Json (Read-Json ([Console]::In.ReadToEnd())))
        for ($at = 0; $at -lt $texts.Length; $at++) {
            Get-Hex ([Environment]::GetEnvironmentVariable("TEXT$at"))
            Get-Hex (& ([scriptblock]::Create((Format-Literal $texts[$at]))))
        }
        """
    )
    env = {f"TEXT{at}": text for at, text in enumerate(given)}
    async with open_shell(windows_options(shared_windows_host)) as shell:
        ran = await run(shell, script, json.dumps(given).encode(), env=env)
    assert (ran.stderr, ran.code) == (b"", 0)
    assert unhex(ran.stdout.decode()) == [text for text in given for _ in range(2)]


async def test_file_names_in_a_script(shared_windows_host):
    forbidden = str.maketrans("", "", '"\\<>|*?\t\n\r\x1b')
    names = sorted({f"x{text.translate(forbidden)}x" for text in texts(2, 60)})
    for size, name in enumerate(names):
        shared_windows_host.write(f"C:/names/{name}", "x" * size)
    async with open_shell(windows_options(shared_windows_host)) as shell:
        found = await RemoteFiles(shell, "look", "E").stat([f"C:/names/{name}" for name in names])
    assert [status.size for status in found] == list(range(len(names)))


def test_a_tasks_parameters_and_a_programs_arguments(orch, shared_windows_host):
    given = texts(3, 60)
    orch.use(shared_windows_host)
    orch.write("modules/m/files/commands.ps1", (TASKS / "windows/commands.ps1").read_text())
    orch.write("modules/m/tasks/init.json", json.dumps({"files": ["m/files/commands.ps1"]}))
    orch.write(
        "modules/m/tasks/init.ps1",
        r"""param($texts, $_installdir)
        . "$_installdir\m\files\commands.ps1"
        $show = '[Environment]::GetCommandLineArgs() | Select-Object -Last $args.Count | ' +
            '% { [BitConverter]::ToString([Text.Encoding]::UTF8.GetBytes($_)) }'
        [IO.File]::WriteAllText('C:\show.ps1', $show.Replace('$args.Count', "$($texts.Count)"))
        $line = @($texts | ForEach-Object { Format-Argument $_ }) -join ' '
        (Invoke-Program powershell.exe "-NoProfile -File C:\show.ps1 x $line").Output.TrimEnd()
        """,
    )
    orch.write("params.json", json.dumps({"texts": given}))
    done = orch("task", "run", "m", "--params", "@params.json", "-t", "win1", "--format", "json")
    assert unhex(done.items["win1"]["value"]["_output"]) == given

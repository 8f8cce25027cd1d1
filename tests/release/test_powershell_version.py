"""Targets have Windows PowerShell 5.1, and the lab only version 7."""

import base64
from pathlib import Path

from tests.lab.windows.prefix import HERE, linux_powershell
from transports.powershell.supervisor import command_line

ROOT = Path(__file__).parents[2]
ONLY_7 = [
    "$a ? 1 : 2",
    "$a ?? 1",
    "a && b",
    "${a}?.b",
    '"`e $a"',
    "$IsWindows",
    "ConvertFrom-Json -AsHashtable",
    "ConvertFrom-Json -Depth 3",
    "Remove-Service a",
    "Set-Content a -Encoding utf8NoBOM",
    "$p.Kill($true)",
    "$p.StartInfo.ArgumentList.Add(1)",
    "[IO.File]::Move($a, $b, $true)",
    "[Convert]::ToHexString($a)",
    "'snø'",
    "if (",
    "[Environment]::TickCount64",
    "[IO.Path]::GetFullPath($a, $b)",
    "[IO.FileSystemAclExtensions]::Create($a, $b)",
    "$a.Replace('a', 'b', 'OrdinalIgnoreCase')",
    "Sort-Object -Top 1",
    "Join-Path a b c",
    # The rest parse on 5.1, and do something else there.
    "[IO.Compression.ZipFile]::OpenRead($a)",
    "$a.Split(', ')",
    "ConvertFrom-Json $a",
    "Get-Content a",
    "'a' > file",
    "git status 2>$null",
    "Invoke-WebRequest $a",
    "[IO.File]::Replace($a, $b, [NullString]::Value)",
    "[Console]::OpenStandardInput()",
    "'[System.Console]::In.ReadToEnd()'",
]
BOTH = """
$p.Kill(); [IO.File]::Move($a, $b); ConvertTo-Json -Depth 3; '`e ??'
$a.Split(','); [regex]::Split($a, ', '); Join-Path a b; Get-Content a -Encoding UTF8; a > $null
Add-Type -AssemblyName System.ServiceProcess; [ServiceProcess.ServiceController]::new('a')
if ($PSVersionTable.PSVersion.Major -gt 5) { [IO.FileSystemAclExtensions]::Create($a, $b) }
"""


def objections(files, home):
    return linux_powershell(home, HERE / "version7.ps1", *files).splitlines()


def test_every_script_keeps_to_version_5(tmp_path):
    folders = [ROOT / name for name in ("tasks", "transports", "examples")]
    scripts = [script for folder in folders for script in folder.rglob("*.ps*1")]
    assert scripts
    scripts.append(tmp_path / "bootstrap.ps1")
    scripts[-1].write_text(base64.b64decode(command_line().split()[-1]).decode("utf-16-le"))
    assert objections(scripts, tmp_path) == []


def test_the_check_catches_version_7_and_nothing_else(tmp_path):
    samples = {tmp_path / f"{index}.ps1": code for index, code in enumerate([*ONLY_7, BOTH])}
    for file, code in samples.items():
        file.write_text(code)
    caught = {samples[Path(line.partition(":")[0])] for line in objections(samples, tmp_path)}
    assert caught == set(ONLY_7)

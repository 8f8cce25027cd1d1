import pytest

from tests.runs import Runs

MANIFEST = r"""
Exec { cwd => 'C:/exec' }
exec { 'script':
  command     => '[IO.File]::WriteAllText("C:\exec\said", "$env:GREETING ☃"); "snø"; exit 3010',
  provider    => powershell,
  environment => 'GREETING=a=b',
  returns     => 3010,
  logoutput   => true,
  unless      => 'if (-not (Test-Path said)) { exit 1 }',
}
exec { 'cmd /c mkdir "a b"': path => 'C:/x;C:/Windows/System32', creates => 'c:\EXEC\a b' }
exec { 'batch': command => ['C:/exec/my tool.cmd', 'a&mkdir', 'b|c'], creates => 'C:/exec/words' }
"""
FAILING = r"""
exec { 'throws': command => 'throw "no good"', provider => powershell }
exec { 'native': command => 'cmd /c exit 7', provider => powershell }
exec { 'slow': command => 'Start-Sleep 100', provider => powershell, timeout => 0.5 }
exec { 'secret': command => Sensitive('C:/Windows/System32/cmd.exe /c "echo hunter22 & exit 1"') }
exec { 'percent': command => ['C:/exec/my tool.cmd', '%PATH%'] }
"""
GUARDED = r"""
Exec { command => 'C:/Windows/System32/cmd.exe /c mkdir ran', cwd => 'C:/guards' }
exec {
  'missing':  unless => 'appctl is-initialised', provider => powershell;
  'unparsed': unless => 'if (', provider => powershell;
  'in cmd':   unless => 'C:/Windows/System32/cmd.exe /c appctl is-initialised';
  'no dll':   onlyif => 'C:/Windows/System32/cmd.exe /c exit -1073741515';
  'answer':
    unless => 'Get-Command appctl -ErrorAction Stop', provider => powershell,
    command => 'mkdir answered';
}
"""


@pytest.mark.slow
def test_a_guard_that_cannot_be_run_is_not_an_answer(orch, shared_windows_host):
    host = shared_windows_host
    host.write("C:/guards/file", "")
    report = Runs(orch, host)(GUARDED, code=1)
    assert sorted(path.name for path in host.path("C:/guards").iterdir()) == ["answered", "file"]
    for title in ("missing", "unparsed", "in cmd", "no dll"):
        assert "command could not be run" in report.message(f"Exec[{title}]")
    assert "appctl" in report.message("Exec[missing]")


def test_commands_guards_and_failures(orch, shared_windows_host):
    host, run = shared_windows_host, Runs(orch, shared_windows_host)
    host.write("C:/exec/my tool.cmd", "@echo %1 %2>words\r\n")

    first = run(MANIFEST)
    assert host.read("C:/exec/said") == "a=b ☃"
    assert host.exists("C:/exec/a b")
    assert host.read("C:/exec/words").split() == ['"a&mkdir"', '"b|c"']
    assert first.resources["Exec[script]"]["logs"][0]["message"] == "snø"

    second = run(MANIFEST + FAILING, code=1)
    assert second.having("changed") == []
    assert second.resources["Exec[throws]"]["logs"][0]["message"] == "no good"
    assert "exited with 7" in second.message("Exec[native]")
    assert "timeout of 0.5 seconds" in second.message("Exec[slow]")
    assert second.statuses["Exec[secret]"] == "failed"
    assert "a batch file cannot be given" in second.message("Exec[percent]")
    assert "hunter22" not in repr(second)

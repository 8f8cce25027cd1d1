import json

import pytest

from tests.runs import Runs

MANIFEST = r"""
registry_value {
  'hklm\software\ORCH\a/b\Text':       data => 'snø ☃ "quoted"';
  'HKLM\Software\Orch\a/b\Date':       data => '2024-01-02T03:04:05Z';
  'HKLM\Software\Orch\a/b\Expand':     type => expand, data => '%SystemRoot%\x';
  'HKLM\Software\Orch\a/b\Many':       type => array,  data => ['one', 'two'];
  'HKLM\Software\Orch\a/b\One':        type => array,  data => 'one';
  'HKLM\Software\Orch\a/b\None':       type => array,  data => [];
  'HKLM\Software\Orch\a/b\Dword':      type => dword,  data => '0xffffffff';
  'HKLM\Software\Orch\a/b\Qword':      type => qword,  data => '18446744073709551614';
  'HKLM\Software\Orch\a/b\Bytes':      type => binary, data => 'CaFE 01';
  'HKLM\Software\Orch\a/b\NoBytes':    type => binary;
  'HKLM\Software\Orch\a/b\\\C:\x.exe': data => 'slashes';
  'HKLM\Software\Orch\a/b\\':          data => 'default';
  '32:HKLM\Software\Orch32\View':      data => Sensitive('hunter22');
}
registry_key { 'HKEY_LOCAL_MACHINE\Software\Orch\a/b': ensure => present, purge_values => true }
registry_key { 'HKLM:\Software\Unmade': purge_values => true }
"""
REMOVAL = r"""
registry_key { ['HKLM\Software\Orch', 'HKLM\Software\Orch\a/b', 'HKLM\Software\Parent']:
  ensure => absent,
}
registry_value { ['32:HKLM\Software\Orch32\view', 'HKLM\Software\Nowhere\x']: ensure => absent }
"""
OPEN = r"""
$machine = [Microsoft.Win32.Registry]::LocalMachine
$key = $machine.OpenSubKey('Software\Orch\a/b', $true)
$narrow = $machine.OpenSubKey('Software\Wow6432Node\Orch32', $true)
"""
READ = (
    OPEN
    + """
$values = @{}
foreach ($one in $key, $narrow | Where-Object { $_ }) {
    foreach ($name in $one.GetValueNames()) {
        $data = $one.GetValue($name, $null, 'DoNotExpandEnvironmentNames') -join ','
        $values[$name] = "$($one.GetValueKind($name)) $data"
    }
}
ConvertTo-Json $values
"""
)
DRIFT = r"""
$key.SetValue('Stray', 'x'); $key.SetValue('', 'DEFAULT'); $key.SetValue('Dword', 'text')
$narrow.SetValue('View', 'old secret'); [void]$machine.CreateSubKey('Software\Parent\Child')
"""
WANTED = {
    "Text": 'String snø ☃ "quoted"',
    "Date": "String 2024-01-02T03:04:05Z",
    "Expand": r"ExpandString %SystemRoot%\x",
    "Many": "MultiString one,two",
    "One": "MultiString one",
    "None": "MultiString ",
    "Dword": "DWord -1",
    "Qword": "QWord -2",
    "Bytes": "Binary 202,254,1",
    "NoBytes": "Binary ",
    r"C:\x.exe": "String slashes",
    "": "String default",
    "View": "String hunter22",
}
KEY = r"Registry_key[HKEY_LOCAL_MACHINE\Software\Orch\a/b]"


@pytest.mark.slow
def test_values_of_every_type_are_set_repaired_and_removed(orch, shared_windows_host):
    host, run = shared_windows_host, Runs(orch, shared_windows_host)

    preview = run(MANIFEST, "--noop")
    assert run(MANIFEST).having("changed") == preview.having("noop")
    assert preview.having("noop").index(KEY) <= 1  # before the values in it
    assert json.loads(host.output(READ + DRIFT)) == WANTED

    repair = run(MANIFEST)
    assert {ref: repair.changes(ref) for ref in repair.statuses} == {
        KEY: [("purge_values", None, None)],
        r"Registry_value[HKLM\Software\Orch\a/b\Dword]": [("type", "string", "dword")],
        r"Registry_value[HKLM\Software\Orch\a/b\]": [("data", "DEFAULT", "default")],
        r"Registry_value[32:HKLM\Software\Orch32\View]": [("data", "[redacted]", "[redacted]")],
    }
    assert json.loads(host.output(READ)) == WANTED

    removal = run(REMOVAL, code=1)
    assert len(removal.having("changed")) == 3
    assert "subkeys, such as 'Child'" in removal.message(r"Registry_key[HKLM\Software\Parent]")
    assert json.loads(host.output(READ)) == {}


def test_values_of_every_type_are_written(orch, shared_windows_host):
    report = Runs(orch, shared_windows_host)(MANIFEST)
    assert not [ref for ref in report.statuses if "Unmade" in ref]
    assert json.loads(shared_windows_host.output(READ)) == WANTED

from orchestrator.shipped import TASKS

# Wine has no CIM. Windows gives a local DateTime.
CIM = """
function Get-CimInstance($ClassName) {
    $boot = [DateTime]::new(2024, 1, 2, 3, 4, 5, [DateTimeKind]::Utc).ToLocalTime()
    if ($ClassName -eq 'Win32_OperatingSystem') { [pscustomobject]@{ LastBootUpTime = $boot } }
}
[cultureinfo]::CurrentCulture = 'fi-FI'
"""


def test_the_boot_time_is_in_utc_whatever_the_culture(shared_windows_host):
    script = (TASKS / "modules/reboot/tasks/last_boot_time.ps1").read_text()
    assert shared_windows_host.output(CIM + script) == "2024-01-02T03:04:05.0000000Z"

# uses: service_control
# Restarting the service through which orch came. SSH sessions outlive sshd, so it can be restarted
# if it will start again. WinRM takes its shells with it, and nothing would be left to start it.

function Get-ServiceStartTime([string]$Name) {
    # That of its process, which may be shared and then older. Nothing if it cannot be learnt.
    Import-ServiceConfig
    if (-not ($id = [OrchServiceConfig]::ProcessOf($Name))) { return }
    try { [Diagnostics.Process]::GetProcessById($id).get_StartTime().ToUniversalTime() } catch { Write-Debug "$Name has ended." }
}

function Assert-RestartedSince($Resource, [string]$Name) {
    if ($Resource.OwedSince -and (Get-ServiceStartTime $Name) -gt $Resource.OwedSince) {
        return Write-ResourceLog $Resource 'it has been restarted since the refresh was called for'
    }
    throw ("restarting the service '$Name' would end orch's WinRM session halfway, and leave it stopped. " +
        'Reboot the host, or restart it over SSH or at the console: the next run sees that, and settles the refresh.')
}

function Assert-SshdWouldStart {
    $line = [Microsoft.Win32.Registry]::GetValue("HKEY_LOCAL_MACHINE\$ServicesKey\sshd", 'ImagePath', '')
    if ($line -notmatch '(?s)\A(?:"(?<program>[^"]+)"|(?<program>.+?\.exe))(?<rest>.*)') { throw (Format-Lockout 'restarting an sshd that cannot be tested') }
    $done = Invoke-Program $Matches.program "$($Matches.rest) -t".Trim() -Timeout 30
    if ($done.Code -ne 0) { throw (Format-Lockout "sshd refuses its configuration ($($done.Output.Trim() -replace '\s+', ' ')), so restarting it") }
}

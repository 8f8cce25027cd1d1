# Finding a Puppet or OpenVox on this host, by its files alone: starting Ruby to ask is slow.

$OldestPuppet = 7

function Get-PuppetFolders {
    foreach ($product in 'Puppet', 'OpenVox') {
        $remembered = try { Read-MachineKey "SOFTWARE\Puppet Labs\$product" } catch { @{} }
        $remembered.RememberedInstallDir64, $remembered.RememberedInstallDir
        foreach ($programs in $env:ProgramW6432, $env:ProgramFiles) { if ($programs) { "$programs/Puppet Labs/$product" } }
    }
}

function Find-Puppet {
    # The first that is new enough, or else one that is too old, or nothing.
    $found = $null
    foreach ($folder in Get-PuppetFolders) {
        if (-not $folder -or -not [IO.File]::Exists("$folder/puppet/bin/ruby.exe")) { continue }
        $folder = [IO.Path]::GetFullPath($folder).TrimEnd([char[]]'\/')
        $text = foreach ($file in 'puppet/lib/ruby/vendor_ruby/puppet/version.rb', 'VERSION') {
            try { [IO.File]::ReadAllText("$folder/$file") } catch { Write-Debug "It has no $file." }
        }
        if (($text -join "`n") -notmatch '(?m)^\s*(?:PUPPETVERSION\s*=\s*[''"])?((\d+)(?:\.\d+)+)') { continue }
        $found = @{ Folder = $folder; IsUsable = [int]$Matches[2] -ge $OldestPuppet; Needed = $OldestPuppet }
        $found.Name = "$(if ("$text $folder" -like '*openvox*') { 'OpenVox' } else { 'Puppet' }) $($Matches[1])"
        if ($found.IsUsable) { break }
    }
    $found
}

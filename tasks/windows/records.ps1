# Versioned JSON files in the state folder, and among them the record of unfinished work.

$RecordFormat = 1

function Read-StateRecord([string]$Name, [string]$Key, [type]$Type, [string]$Advice) {
    # What the file has under $Key; $null if there is no file. $Advice is for one that is damaged.
    $path = [IO.Path]::Combine($Orch.StateFolder, $Name)
    $bytes = Read-File $path
    if ($null -eq $bytes) { return $null }
    $record = try { Read-Json ([Text.Encoding]::UTF8.GetString($bytes)) } catch { @{} }
    if ($record.version -gt $RecordFormat) { throw "$path was written by a newer orch: upgrade this one" }
    if ($record.$Key -isnot $Type) { throw "$path is damaged. $Advice" }
    , $record.$Key
}

function Write-StateRecord([string]$Name, [string]$Key, $Value) {
    # There is no file while $Value is empty.
    $path = [IO.Path]::Combine($Orch.StateFolder, $Name)
    if ($Value.get_Count()) {
        $json = Format-Json ([ordered]@{ version = $RecordFormat; $Key = $Value })
        Set-FileWhole $path ([Text.Encoding]::ASCII.GetBytes("$json`n"))
    } else {
        Undo-CutSwap $path
        [IO.File]::Delete($path)
    }
}

# After half of a change of several steps the host can look converged. So a provider notes it before
# the first step and clears the note after the last, and a later run that finds it finishes the work.
function Import-Unfinished {
    $advice = 'It lists changes that were cut short: check them by hand, then remove it.'
    $Orch.Unfinished = Read-StateRecord 'unfinished.json' 'work' ([Collections.IDictionary]) $advice
    if ($null -eq $Orch.Unfinished) { $Orch.Unfinished = New-Map }
}

function Get-Unfinished([string]$Key) { $Orch.Unfinished[$Key] }

function Set-Unfinished([string]$Key, $Details) {
    # $Details holds no secret. $null clears the note.
    if ($null -ne $Details) { $Orch.Unfinished[$Key] = $Details }
    elseif ($Orch.Unfinished.Contains($Key)) { $Orch.Unfinished.Remove($Key) }
    else { return }
    try { Write-StateRecord 'unfinished.json' 'work' $Orch.Unfinished }
    catch { throw "cannot record unfinished work: $(Format-Problem $_)" }
}

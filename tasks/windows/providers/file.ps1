# uses: file_found
# uses: file_permissions
# uses: file_download
# uses: file_sources
# uses: file_entry
# uses: file_tree
# Files and directories. orchestrator/catalog/types/file.py describes the step.

function Get-Changes($Resource) {
    $params = $Resource.Params
    if ($Resource.Sensitive) { $Resource.Place = Resolve-Link $params['path'] }
    $ensure, $follow = [string]$params['ensure'], ($params['links'] -eq 'follow')
    $found = Find-Entry $params['path'] ($follow -and $ensure -ne 'absent')
    $source = if ($ensure -ne 'absent' -and -not (Test-KeepsContent $params $found)) { Select-Source $Resource $params $follow }
    # As in Puppet, what a source is decides what is made, whatever `ensure` says.
    if ($source -and -not ($ensure -eq 'present' -and $params.Contains('content'))) { $ensure = $source.Kind }
    if ($ensure -notin '', 'absent') { Assert-Folder $Resource $found }
    if ($Resource.Noop -and $ensure -eq 'directory') { $Orch["previewed folder $($params['path'].Replace('/', '\'))"] = $true }
    if (-not $params['recurse'] -or $ensure -eq 'absent') { return Get-EntryChanges $Resource $found $ensure $source }
    $tree = New-Tree $Resource
    Add-TreeChanges $tree $found $ensure $source '' 0
    $tree.Changes
}

# A fragment's content travels with its file. All that is left is to say when it has none.

function Get-Changes($Resource) {
    if ($Resource.Params['warning']) { Write-ResourceLog $Resource $Resource.Params['warning'] 'warning' }
}

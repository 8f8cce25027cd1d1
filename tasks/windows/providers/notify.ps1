function Get-Changes($Resource) {
    New-Change 'message' {} -Note $Resource.Params.message
}

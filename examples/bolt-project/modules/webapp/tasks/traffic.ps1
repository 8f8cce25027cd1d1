param([string]$Root, [string]$State)
$ErrorActionPreference = 'Stop'
$marker = Join-Path $Root 'drained'
if ($State -eq 'drained') {
    New-Item -ItemType File -Path $marker -Force | Out-Null
} elseif (Test-Path -LiteralPath $marker) {
    Remove-Item -LiteralPath $marker
}
@{ state = $State } | ConvertTo-Json

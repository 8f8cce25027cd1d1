param([string]$Root)
$ErrorActionPreference = 'Stop'
if (Test-Path -LiteralPath (Join-Path $Root 'crashed')) {
    @{ _error = @{ kind = 'webapp/crashed'; msg = 'The application has crashed.' } } | ConvertTo-Json
    exit 1
}
$settings = Get-Content -Raw -Encoding UTF8 -LiteralPath (Join-Path $Root 'app.conf') | ConvertFrom-StringData
@{ version = $settings.version } | ConvertTo-Json

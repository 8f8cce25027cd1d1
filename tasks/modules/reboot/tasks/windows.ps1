param([long] $timeout, [string] $message, [bool] $shutdown_only)

$timeout = [Math]::Max($timeout, [long] 3)
$words = @($(if ($shutdown_only) { '/s' } else { '/r' }), '/t', $timeout, '/d', 'p:4:1')
# 5.1 would let a quote or a last backslash change where the argument ends.
if ($message) { $words += '/c', $message.Replace('"', "'").TrimEnd('\') }
$null = shutdown @words
if ($LASTEXITCODE) { exit $LASTEXITCODE }
ConvertTo-Json -Compress @{ status = 'queued'; timeout = $timeout }

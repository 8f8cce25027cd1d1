# A source on a web server, which the target fetches itself.

# Without the password and the query, which may hold a token.
function Get-UrlName([uri]$Url) {
    return '{0}://{1}{2}' -f $Url.Scheme, $Url.Authority, $Url.AbsolutePath
}

function Send-WebRequest([uri]$Url, [string]$Login) {
    $request = [Net.WebRequest]::CreateHttp($Url.GetComponents('HttpRequestUrl', 'UriEscaped'))
    $request.UserAgent = 'orch'
    $request.AllowAutoRedirect = $false
    $request.Timeout = $request.ReadWriteTimeout = 60000
    if ($Login) { $request.Headers['Authorization'] = 'Basic ' + [Convert]::ToBase64String([Text.Encoding]::UTF8.GetBytes($Login)) }
    try { return $request.GetResponse() } catch [Net.WebException] {
        $failure = $_.Exception
        while ($failure -isnot [Net.WebException]) { $failure = $failure.InnerException }
        if ($failure.Response) { return $failure.Response }
        throw
    }
}

# Gives Response, or else Problem and whether that IsMissing.
function Open-Url([uri]$Url) {
    # Zero leaves the choice to Windows. An older .NET instead starts with a list that lacks TLS 1.2.
    $protocols = [int][Net.ServicePointManager]::SecurityProtocol
    if ($protocols) { [Net.ServicePointManager]::SecurityProtocol = $protocols -bor 3072 }
    $site, $login = $Url.GetComponents('SchemeAndServer', 'UriEscaped'), [uri]::UnescapeDataString($Url.UserInfo)
    if ($login -and -not $Url.UserInfo.Contains(':')) { $login += ':' }
    foreach ($hop in 0..10) {
        if ($Url.GetComponents('SchemeAndServer', 'UriEscaped') -ne $site) { $login = '' }
        try { $response = Send-WebRequest $Url $login } catch { return @{ Problem = $_.Exception.GetBaseException().Message } }
        $status, $reason, $location = [int]$response.StatusCode, $response.StatusDescription, $response.Headers['Location']
        if ($status -lt 300) { return @{ Response = $response } }
        $response.Close()
        if ($status -notin 301, 302, 303, 307, 308 -or -not $location) {
            return @{ Problem = "the server answered $status $reason"; IsMissing = $status -in 404, 410 }
        }
        $next = [uri]::new($Url, $location)
        if ($next.Scheme -notin 'https', $Url.Scheme) {
            return @{ Problem = "refusing a redirect from $($Url.Scheme) to $($next.Scheme)" }
        }
        $Url = $next
    }
    return @{ Problem = 'the server redirects too often' }
}

function Copy-Response($Response, [IO.Stream]$Destination, [string]$Name) {
    $buffer, $count, $size = [byte[]]::new(262144), [long]0, $Response.ContentLength
    try {
        $body = $Response.GetResponseStream()
        while ($true) {
            try { $read = $body.Read($buffer, 0, $buffer.Length) } catch { $read = -1 }
            if ($read -le 0) { break }
            $Destination.Write($buffer, 0, $read)
            $count += $read
        }
    } finally { $Response.Close() }
    if ($read -lt 0 -or $count -lt $size) { throw "cannot fetch ${Name}: the download was cut short" }
}

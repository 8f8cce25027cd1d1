# Gives stdin as a FileStream on the raw handle. The console's own stream waits for the handle to
# be signalled on .NET Framework, which a pipe from Win32-OpenSSH never is.
# It has no buffer, so what one reader leaves is there for the next, and for child processes.
# This goes on command lines: each line is a whole statement, and has no double quote.
$type = [Console].Assembly.GetType('Microsoft.Win32.Win32Native')
if (-not $type) { $type = [Console].Assembly.GetType('Interop+Kernel32') }
# PowerShell for Linux, which the tests use, has neither.
$handle = [IntPtr]::Zero
if ($type) { $handle = $type.GetMethod('GetStdHandle', [Reflection.BindingFlags] 'NonPublic, Static').Invoke($null, @(-10)) }
[IO.FileStream]::new([Microsoft.Win32.SafeHandles.SafeFileHandle]::new($handle, $false), [IO.FileAccess]::Read, 1)

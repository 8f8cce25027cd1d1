"""What stands between a Windows command line and a script.

The command line is always the same, and means the same to cmd.exe, PowerShell and CreateProcess.
It reads supervisor.ps1 from stdin, which reads the environment and the script the same way.
.NET's `BinaryReader.ReadString` takes no byte too many, so the rest of stdin is the script's, and
it throws on a string that was cut short, so half a script never runs.

Every script reads stdin from `$OrchStdin`, the one stream that the bootstrap opens; stdin.ps1 says
why. A script that starts another PowerShell gives it the text of `$OrchOpenStdin`.

Windows PowerShell 5.1 reads stdin itself if the command mentions `$input`, which the bootstrap
does not; `-InputFormat None` rules that out a second time. Left to itself it would also write
errors as CLIXML, put warnings on stdout and wrap lines, so the supervisor writes every stream.

The exit code travels as a marker on stderr, because SSH clients keep 8 bits of it and PowerShell
as sshd's default shell turns it into 1. Stdout has no marker after the first, so none of its bytes
is ever held back.
"""

import base64
from collections.abc import Mapping
from functools import cache
from importlib import resources

from transports.errors import TransportError

MARKER_DIGITS = 10


@cache
def command_line() -> str:
    bootstrap = (
        f"$global:OrchOpenStdin = {{{stdin_opener()}}}; $global:OrchStdin = & $OrchOpenStdin; "
        "& ([ScriptBlock]::Create([IO.BinaryReader]::new($OrchStdin).ReadString()))"
    )
    return (
        "powershell.exe -NoLogo -NoProfile -NonInteractive -ExecutionPolicy Bypass -InputFormat "
        f"None -EncodedCommand {base64.b64encode(bootstrap.encode('utf-16-le')).decode()}"
    )


def stdin_opener() -> str:
    """stdin.ps1 on one line."""
    lines = read_script("stdin.ps1").splitlines()
    return "; ".join(line for line in lines if not line.startswith("#"))


def program(token: str, script: str, env: Mapping[str, str]) -> bytes:
    """What goes to stdin ahead of the script's own input."""
    variables = "\0".join(_variable(name, value) for name, value in env.items())
    return b"".join(map(_dotnet_string, (read_script("supervisor.ps1"), token, variables, script)))


@cache
def read_script(name: str) -> str:
    return resources.files("transports.powershell").joinpath(name).read_text("ascii")


def _variable(name: str, value: str) -> str:
    if not name or "=" in name or "\0" in name:
        raise TransportError(f"{name!r} is not a valid name for an environment variable")
    if "\0" in value:
        raise TransportError(f"The environment variable {name} cannot hold a NUL character")
    return f"{name}={value}"


def _dotnet_string(text: str) -> bytes:
    """UTF-8 behind its length, which is written seven bits to a byte."""
    try:
        data = text.encode()
    except UnicodeEncodeError:
        raise TransportError("PowerShell cannot be sent text that is not valid UTF-8") from None
    prefix = bytearray()
    length = len(data)
    while length > 0x7F:
        prefix.append(length & 0x7F | 0x80)
        length >>= 7
    return bytes([*prefix, length]) + data

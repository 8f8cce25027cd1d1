"""Checks of what every command needs: a shell, its user, its streams and its exit code."""

import trio

from orchestrator.actions.doctor.examination import Examination, Finding
from orchestrator.errors import OrchError
from transports.base import Stream
from transports.errors import EscalationError

_TEXT = "snø ☃ 日本語 🎉"
_EVERY_BYTE = bytes(range(256)) * 1024
_DESCRIBE_POSIX = 'echo "$(id -un || id -u)"; echo "$(id -u)"; echo "$(uname -srm)"'
_DESCRIBE_WINDOWS = """
$me = [Security.Principal.WindowsIdentity]::GetCurrent()
$me.Name
[int] -not ([Security.Principal.WindowsPrincipal] $me).IsInRole(
    [Security.Principal.WindowsBuiltInRole]::Administrator)
"$([Environment]::OSVersion) $env:PROCESSOR_ARCHITECTURE"
"$($PSVersionTable.PSVersion)"
"""
_COPY_WINDOWS = "$OrchStdin.CopyTo([Console]::OpenStandardOutput())"


async def shell(target: Examination) -> Finding:
    try:
        lines = await target.lines(_DESCRIBE_POSIX, _DESCRIBE_WINDOWS)
    except EscalationError as refusal:
        target.refusal = refusal
        return Finding("ok", "starts")
    target.user, uid, system, target.powershell, *_ = [*lines, "", "", "", ""]
    target.is_privileged = uid == "0"
    return Finding("ok", system)


async def run_as(target: Examination) -> Finding:
    if target.refusal:
        raise target.refusal
    detail = f"commands run as {target.user}"
    if target.is_posix:
        if target.is_privileged or target.shell.options.run_as:
            return Finding("ok", detail)
        return Finding("warning", detail, "To manage the system, set 'run-as: root'.")
    if not target.is_privileged:
        advice = (
            "To manage the system, log in as an administrator. A local one also needs the "
            "registry value LocalAccountTokenFilterPolicy to be 1."
        )
        return Finding("warning", f"{detail}, without an administrator's rights", advice)
    return Finding("ok", detail)


async def stdin(target: Examination) -> Finding:
    async with target.shell.start("cat" if target.is_posix else _COPY_WINDOWS) as process:
        # The process is left to wait on an empty pipe, which some never return from.
        await trio.sleep(0.2)
        await process.send(b"line\n")
        heard = b""
        while b"\n" not in heard and len(heard) < 100 and (output := await process.receive()):
            heard += output.data if output.stream is Stream.STDOUT else b""
        await process.close_stdin()
        if heard.strip() != b"line":
            raise OrchError(f"a line that was sent came back as {heard[:100]!r}")
        while await process.receive():
            pass
    ran = await target.run("cat", _COPY_WINDOWS, stdin=_EVERY_BYTE)
    if ran.stdout != _EVERY_BYTE:
        raise OrchError(
            f"{len(_EVERY_BYTE)} bytes were sent, and {len(ran.stdout)} others returned"
        )
    return Finding("ok", "lines and binary data pass both ways")


async def unicode(target: Examination) -> Finding:
    lines = await target.lines(
        f'printf "%s\\n" "{_TEXT}" "$ORCH_TEXT"', f"'{_TEXT}'; $env:ORCH_TEXT", {"ORCH_TEXT": _TEXT}
    )
    if lines != [_TEXT, _TEXT]:
        raise OrchError(f"{_TEXT!r} came back as {lines[:2]!r}")
    return Finding("ok", "scripts, variables and output keep their text")


async def exit_codes(target: Examination) -> Finding:
    wanted = 42 if target.is_posix else 3010
    ran = await target.run(
        "printf out; printf err >&2; sh -c 'exit 42'",
        "[Console]::Out.Write('out'); [Console]::Error.Write('err'); cmd.exe /d /c exit 3010",
    )
    if ran.code != wanted:
        raise OrchError(f"a program's exit code {wanted} arrived as {ran.code}")
    if target.has_terminal:
        return Finding("ok", f"{wanted} arrives; on a terminal, stderr is part of stdout")
    if (ran.stdout, ran.stderr) != (b"out", b"err"):
        raise OrchError(f"stdout was {ran.stdout[:100]!r} and stderr {ran.stderr[:100]!r}")
    return Finding("ok", f"{wanted} arrives, and stderr stays apart from stdout")

"""The PowerShell script that unpacks a program from stdin and runs it.

What it is to do arrives on stdin too, since Windows can log a script's text. It is not JSON:
ConvertFrom-Json turns some strings into dates, and gives no hashtables on 5.1.
"""

import re
import struct
from functools import cache
from importlib import resources
from subprocess import list2cmdline
from typing import Any

from orchestrator.actions.program.program import Program, dotted
from orchestrator.shipped import TASKS
from transports.base import Shell
from transports.errors import FileError
from transports.posix.markers import Mark
from transports.powershell.supervisor import stdin_opener

_POWERSHELL = "powershell.exe -NoProfile -NonInteractive -NoLogo -ExecutionPolicy Bypass -File"
_STOCK = {".ps1": _POWERSHELL.split(), ".rb": ["ruby.exe", "-S"], ".pp": ["puppet.bat", "apply"]}


async def prepare(program: Program, shell: Shell, folder: str, token: str) -> tuple[str, bytes]:
    """The script, and what goes before the files on its stdin."""
    command = _command(program, shell)
    job = {
        "Parent": shell.options.tmpdir or "",
        "Name": folder,
        "Cleanup": shell.options.cleanup,
        "Ready": f"{token}{Mark.READY.value.decode()}000",
        "Removed": f"{token}{Mark.DRAINED.value.decode()}000",
        "Files": [[name, content.size] for name, content in program.files.items()],
        "Path": program.path,
        "Command": command,
        "Relay": _relay() if command and program.by_name else None,
        "Arguments": list(program.arguments),
        "Variables": program.variables(),
        "Named": dict(program.parameters) if program.by_name else {},
        "OnlyDeclared": "_task" in program.parameters,
        "Stdin": program.stdin(),
        "TellFolder": program.tell_folder,
        "ByName": program.by_name,
        "ByEnvironment": program.by_environment,
    }
    return _script(), _pack(job)


def _command(program: Program, shell: Shell) -> list[str] | None:
    """An executable and its arguments before and after the path; None runs it in PowerShell."""
    interpreter, extension = program.interpreter(shell), program.extension
    if extension == ".ps1" and not (interpreter or program.by_stdin):
        return None
    if words := interpreter or _STOCK.get(extension):
        return [words[0], list2cmdline(words[1:]) + " ", " " + list2cmdline(program.arguments)]
    allowed = shell.options.extensions
    if extension not in map(dotted, [allowed] if isinstance(allowed, str) else allowed):
        raise FileError(
            f"File extension {extension or '(none)'} is not enabled. To run it, add it to "
            "'extensions' or 'interpreters' in the target's configuration.",
            "FILETYPE_ERROR",
        )
    if any(re.search(r'["%\r\n]', argument) for argument in program.arguments):
        raise FileError(
            "cmd.exe cannot be given an argument with '\"', '%' or a line break", "FILETYPE_ERROR"
        )
    quoted = (
        each if re.fullmatch(r"[\w./:\\-]+", each) else f'"{each}"' for each in program.arguments
    )
    return ["cmd.exe", '/d /v:off /s /c "', "".join(f" {each}" for each in quoted) + '"']


def _pack(value: Any) -> bytes:
    """What Read-OrchValue reads: a letter for the type, and then the value."""
    if value is None or isinstance(value, bool):
        return {None: b"n", True: b"t", False: b"f"}[value]
    if isinstance(value, int) and -(2**31) <= value < 2**31:
        return b"i" + struct.pack("<i", value)
    if isinstance(value, int) and -(2**63) <= value < 2**63:
        return b"l" + struct.pack("<q", value)
    if isinstance(value, (int, float)):
        return b"d" + struct.pack("<d", value)
    if isinstance(value, str):
        data = value.encode(errors="replace")
        return b"s" + struct.pack("<i", len(data)) + data
    if isinstance(value, dict):
        pairs = b"".join(_pack(key) + _pack(item) for key, item in value.items())
        return b"h" + struct.pack("<i", len(value)) + pairs
    return b"a" + struct.pack("<i", len(value)) + b"".join(map(_pack, value))


@cache
def _script() -> str:
    make, remove = (folder_script(verb) for verb in ("make", "remove"))
    blocks = {"orchMake": make, "orchRemove": remove, "orchCall": _source("call.ps1")}
    named = "".join(f"${name} = {{\n{text}}}\n" for name, text in blocks.items())
    return named + _source("launch.ps1")


@cache
def _relay() -> str:
    """What another PowerShell runs, so that named parameters stay off its command line."""
    opening = f"$OrchStdin = & {{{stdin_opener()}}}"
    return f"{opening}\n{_source('relay.ps1')}\n{_source('call.ps1')}"


def _source(name: str) -> str:
    return (TASKS / "program" / name).read_text("ascii")


def folder_script(verb: str) -> str:
    """The transport's script that makes or removes a temporary folder."""
    return (
        resources.files("transports.powershell").joinpath(f"{verb}_folder.ps1").read_text("ascii")
    )

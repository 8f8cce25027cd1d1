"""The `sh` script that unpacks a program from stdin and runs it."""

import os
import re
import shutil
from functools import cache
from pathlib import PurePosixPath
from shlex import join, quote

from orchestrator.actions.program.program import Program
from orchestrator.shipped import TASKS
from transports.base import Shell
from transports.errors import FileError
from transports.options import LocalOptions, SshOptions
from transports.posix.markers import Mark, printf_format

_LONGEST_VARIABLE = 128 * 1024  # Linux's MAX_ARG_STRLEN.


async def prepare(program: Program, shell: Shell, folder: str, token: str) -> tuple[str, bytes]:
    """The script, and what goes before the files on its stdin."""
    settings = {
        "parent": shell.options.tmpdir or "",
        "name": folder,
        "cleanup": "yes" if shell.options.cleanup else "",
        "may_move": "yes" if may_move(shell) else "",
        "size": str(sum(content.size for content in program.files.values())),
        "removed": printf_format(token, Mark.DRAINED),
    }
    give_up = f"{{ printf '{printf_format(token, Mark.EXITED)}'; exit; }}"
    lines = [f'[ -x "$(command -v {quote(name)})" ] || {give_up}' for name in program.needs]
    lines += [f"orch_{name}={quote(value)}" for name, value in settings.items()]
    folders = sorted({str(PurePosixPath(name).parent) for name in program.files})
    lines += [_functions(), f"orch_receive {join(folders)}"]
    sized = (f"{content.size} {quote(name)}" for name, content in program.files.items())
    lines.append(f"orch_unpack {' '.join(sized)}")
    path = f'"$orch_folder"/{quote(program.path)}'
    if not (interpreter := program.interpreter(shell)):
        start = await program.files[program.path].read(0, 256)
        named, *argument = first_line(start)
        if not (interpreter := controller_ruby(program, shell, named)):
            kind = "binary" if b"\0" in start and not named else "text"
            lines.append(f"orch_check {kind} {quote(named)}")
            # Where a file cannot be started, its interpreter can still read it.
            lines.append(f'[ -z "$orch_noexec" ] || set -- {join([named or "sh", *argument])}')
    lines.append(f"printf '{printf_format(token, Mark.READY)}'")
    exports = [_export(name, value) for name, value in program.variables().items()]
    if program.tell_folder and program.by_environment:
        exports.append('export PT__installdir="$orch_folder"; ')
    feed = f"printf %s {quote(program.stdin())}"
    if program.tell_folder and program.by_stdin:
        feed = f"orch_add_folder {quote(program.stdin().removesuffix('}'))}"
    run = f'exec {join(interpreter)} "$@" {path} {join(program.arguments)}'
    lines.append(f"{feed} 2>/dev/null | ({''.join(exports)}{run})")
    return "\n".join(lines), b""


def may_move(shell: Shell) -> bool:
    """Whether the user has left the folder's place to orch, which then avoids `noexec` mounts."""
    options = shell.options
    return not (options.tmpdir or (isinstance(options, SshOptions) and options.script_dir))


def first_line(start: bytes) -> list[str]:
    """The interpreter after `#!`, or "". As for Linux, all that follows it is one argument."""
    line = start.partition(b"\n")[0].replace(b"\0", b"")
    if not line.startswith(b"#!"):
        return [""]
    return re.split(r"[ \t]+", line[2:].strip(b" \t").decode(errors="replace"), maxsplit=1)


def removal_script() -> str:
    return (TASKS / "program" / "remove.sh").read_text("ascii")


def controller_ruby(program: Program, shell: Shell, named: str) -> list[str]:
    """Bolt runs local Ruby with its own, so such files often name one that is not installed."""
    is_local_ruby = isinstance(shell.options, LocalOptions) and program.extension == ".rb"
    ruby = shutil.which("ruby") if is_local_ruby and not os.path.exists(named) else None
    return [ruby] if ruby else []


def _export(name: str, value: str) -> str:
    if "\0" in value or len(f"{name}={value}".encode(errors="replace")) >= _LONGEST_VARIABLE:
        raise FileError(
            f"The variable {name} cannot hold a NUL or more than 128 KiB. "
            "A task takes such values with the input method 'stdin'.",
            "ENVVAR_ERROR",
        )
    return f"export {name}={quote(value)}; "


@cache
def _functions() -> str:
    return (TASKS / "program" / "launch.sh").read_text("ascii")

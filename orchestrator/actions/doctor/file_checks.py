"""Checks that need a target's disk. They write only in folders of their own, which they remove."""

import secrets

import trio

from orchestrator.actions.doctor.examination import Examination, Finding
from orchestrator.actions.program import posix, windows
from orchestrator.actions.program.launch import launch
from orchestrator.actions.program.program import Program
from orchestrator.actions.transfer.upload import Upload
from orchestrator.errors import OrchError
from orchestrator.shipped import TASKS
from transports.content import Content

SAMPLE = "sample"
_NAME = "snø ☃"
_CLEANUP_SECONDS = 30
_LEAST_FREE_KB = 10 * 1024
_MAKE_POSIX = """
parent=${ORCH_PARENT:-${TMPDIR:-/tmp}}
mkdir -m 700 -- "$parent/$ORCH_NAME" && cd -- "$parent/$ORCH_NAME" && pwd
"""
# Prints the folder, the nearest path on the way to it that exists, and the free kB there.
# A user other than root has several places to fall back on.
_STATE_POSIX = """
[ "$(id -u)" = 0 ] || [ -n "$ORCH_STATE_DIR" ] || exit 0
folder=${ORCH_STATE_DIR:-/var/lib/orch}
nearest=$folder
while [ ! -e "$nearest" ]; do nearest=$(dirname -- "$nearest"); done
[ -d "$nearest" ] && [ -w "$nearest" ] || {
  echo "$folder cannot be used: $nearest is read-only or not a folder" >&2; exit 1; }
printf '%s\\n' "$folder"
df -Pk -- "$nearest" 2>/dev/null | { read -r _; read -r _ _ _ free _; echo "$free"; }
"""
_STATE_WINDOWS = """
$ErrorActionPreference = 'Stop'
$folder = Get-StateFolder
if ([IO.File]::Exists($folder)) { throw "$folder is a file" }
if ([IO.Directory]::Exists($folder) -and -not (Test-TrustedOwner $folder)) {
    throw "$folder belongs to another user"
}
$folder
try { [long] ([IO.DriveInfo]::new($folder).AvailableFreeSpace / 1KB) } catch { '' }
"""


def _scratch_settings(target: Examination) -> dict[str, str]:
    return {"ORCH_PARENT": target.shell.options.tmpdir or "", "ORCH_NAME": target.scratch_name}


async def tmpdir(target: Examination) -> Finding:
    target.scratch_name = name = f"orch-{secrets.token_hex(16)}"
    make = windows.folder_script("make")
    target.scratch = "".join(await target.lines(_MAKE_POSIX, make, _scratch_settings(target)))
    if not target.scratch.endswith(name):
        raise OrchError("the target did not name the folder that it made")
    return Finding("ok", target.scratch.removesuffix(name))


async def upload(target: Examination) -> Finding:
    source, path = target.folder / SAMPLE, f"{target.scratch}/{_NAME}"
    await (await trio.to_thread.run_sync(Upload, source, path)).perform(target.visit)
    ran = await target.run(
        'cat -- "$ORCH_PATH"',
        "$bytes = [IO.File]::ReadAllBytes($env:ORCH_PATH)\n"
        "[Console]::OpenStandardOutput().Write($bytes, 0, $bytes.Length)",
        env={"ORCH_PATH": path},
    )
    if ran.stdout != await trio.Path(source).read_bytes():
        raise OrchError("the file that was uploaded reads back differently")
    return Finding("ok", f"{len(ran.stdout) // 1000} kB arrive whole")


async def script(target: Examination) -> Finding:
    name, text = "check.sh", b'#!/bin/sh\nprintf "%s" "$1"\n'
    if not target.is_posix:
        name, text = "check.ps1", b"[Console]::Out.Write($args[0])\n"
    program = Program(name, {name: Content.of_bytes(text)}, [_NAME])
    ending = await launch(program, target.visit, limit=10_000, live=False)
    if ending.exit_code or target.visit.value["stdout"] != _NAME:
        said = target.visit.value["merged_output"]
        raise OrchError(f"a script ended with exit code {ending.exit_code}: {said}")
    return Finding("ok", "scripts and tasks start, and get their arguments")


async def state_folder(target: Examination) -> Finding:
    functions = (TASKS / "windows" / "state.ps1").read_text("ascii")
    lines = await target.lines(_STATE_POSIX, functions + _STATE_WINDOWS)
    if not lines:
        return Finding("ok", "the user's own")
    folder, free, *_ = [*lines, ""]
    if free.isdecimal() and int(free[:20]) < _LEAST_FREE_KB:
        raise OrchError(f"{folder} has only {free} kB free")
    return Finding("ok", folder)


async def cleanup(target: Examination) -> Finding:
    scripts = posix.removal_script(), windows.folder_script("remove")
    with trio.move_on_after(_CLEANUP_SECONDS):
        await target.lines(*scripts, _scratch_settings(target))
        return Finding("ok", "nothing is left on the target")
    raise OrchError(f"{target.scratch_name} was not removed within {_CLEANUP_SECONDS} s")

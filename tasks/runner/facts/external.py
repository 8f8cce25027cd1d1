"""External facts. Their text goes to the controller, which has the parsers."""

import os
from typing import Callable, Dict, Iterator, List, Optional

_DATA_SUFFIXES = (".txt", ".json", ".yaml", ".yml")
_LEFT_OVER_SUFFIXES = (".bak", ".orig", "~", ".rpmnew", ".rpmsave", ".dpkg-old", ".dpkg-dist")
_SECONDS_ALLOWED = 60

# Hears of each fact that could not be had.
Fail = Callable[[str], None]


def _folders() -> List[str]:
    """The weakest first."""
    if os.geteuid() == 0:
        return [
            "/opt/puppetlabs/facter/facts.d",
            "/etc/facter/facts.d",
            "/etc/puppetlabs/facter/facts.d",
        ]
    home = os.path.expanduser("~")
    return [f"{home}/.puppetlabs/opt/facter/facts.d", f"{home}/.facter/facts.d"]


def gather_external(programs: Dict[str, str], fail: Fail) -> List[List[str]]:
    """Pairs of a name and its text. `programs` holds modules' executables, in base64."""
    found = list(_from_modules(programs, fail)) if programs else []
    for folder in _folders():
        for name in _names_in(folder, fail):
            path = os.path.join(folder, name)
            if name[0] == "." or name.endswith(_LEFT_OVER_SUFFIXES) or os.path.isdir(path):
                continue
            try:
                if name.lower().endswith(_DATA_SUFFIXES):
                    with open(path, "rb") as file:
                        found.append([path, file.read().decode("utf-8", "replace").strip()])
                elif os.stat(path).st_mode & 0o111:
                    found.append([path, _output(path, path, fail)])
            except OSError as error:
                fail(f"the external fact {path} cannot be read: {error.strerror}")
    variables = [(name[7:], text) for name, text in os.environ.items() if name[:7] == "FACTER_"]
    return found + [["environment.txt", f"{name}={text}"] for name, text in variables]


def _names_in(folder: str, fail: Fail) -> List[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError as error:
        if os.path.isdir(folder):
            fail(f"the external facts in {folder} cannot be read: {error.strerror}")
        return []


def _from_modules(programs: Dict[str, str], fail: Fail) -> Iterator[List[str]]:
    import base64
    import tempfile

    try:
        with tempfile.TemporaryDirectory(prefix="orch-facts.", dir=_runnable_folder()) as folder:
            for name, code in programs.items():
                path = os.path.join(folder, os.path.basename(name))
                flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
                with open(os.open(path, flags, 0o700), "wb") as file:
                    file.write(base64.b64decode(code))
                yield [name, _output(path, name, fail)]
    except OSError as error:
        for name in programs:
            fail(f"the external fact {name} cannot be stored on the host: {error.strerror}")


def _runnable_folder() -> Optional[str]:
    """One for temporary files from which programs may be started, if there is any."""
    chosen = os.environ.get("TMPDIR", "/tmp")
    for folder in (chosen, "/var/tmp", "/dev/shm", "/run", os.path.expanduser("~")):
        if os.access(folder, os.W_OK) and not _is_noexec(folder):
            return folder
    return None


def _is_noexec(path: str) -> bool:
    return bool(os.statvfs(path).f_flag & getattr(os, "ST_NOEXEC", 0))


def _command(path: str) -> List[str]:
    """On a `noexec` mount a script cannot be started, but its interpreter can read it."""
    if _is_noexec(path):
        with open(path, "rb") as file:
            first_line = os.fsdecode(file.readline(4096))
        if first_line.startswith("#!"):
            return [*first_line[2:].strip().split(None, 1), path]
    return [path]


def _output(path: str, name: str, fail: Fail) -> str:
    from ..commands import Commands
    from ..errors import Failure, Unusable, describe

    try:
        return Commands().run(_command(path), timeout=_SECONDS_ALLOWED).stdout
    except (Failure, Unusable, OSError) as error:
        fail(f"the external fact {name} failed: {describe(error)}")
        return ""

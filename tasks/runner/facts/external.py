"""External facts. Their text goes to the controller, which has the parsers."""

import os
from typing import Callable, Dict, Iterator, List

from .reading import names_in, read

_DATA_SUFFIXES = (".txt", ".json", ".yaml", ".yml")
_LEFT_OVER_SUFFIXES = (".bak", ".orig", "~", ".rpmnew", ".rpmsave", ".dpkg-old", ".dpkg-dist")
_SECONDS_ALLOWED = 60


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


def gather_external(programs: Dict[str, str], warn: Callable[[str], None]) -> List[List[str]]:
    """Pairs of a name and its text. `programs` holds modules' executables, in base64."""
    found = list(_from_modules(programs, warn)) if programs else []
    for folder in _folders():
        for name in names_in(folder):
            path = os.path.join(folder, name)
            if name[0] == "." or name.endswith(_LEFT_OVER_SUFFIXES) or not os.path.isfile(path):
                continue
            if name.endswith(_DATA_SUFFIXES):
                found.append([path, read(path)])
            elif os.access(path, os.X_OK):
                found.append([path, _output(path, path, warn)])
    variables = [(name[7:], text) for name, text in os.environ.items() if name[:7] == "FACTER_"]
    return found + [["environment.txt", f"{name}={text}"] for name, text in variables]


def _from_modules(programs: Dict[str, str], warn: Callable[[str], None]) -> Iterator[List[str]]:
    import base64
    import tempfile

    with tempfile.TemporaryDirectory(prefix="orch-facts.") as folder:
        for name, code in programs.items():
            path = os.path.join(folder, os.path.basename(name))
            with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o700), "wb") as file:
                file.write(base64.b64decode(code))
            yield [name, _output(path, name, warn)]


def _output(path: str, name: str, warn: Callable[[str], None]) -> str:
    from ..commands import Commands
    from ..errors import Failure, describe

    try:
        return Commands().run([path], timeout=_SECONDS_ALLOWED).stdout
    except (Failure, OSError) as error:
        warn(f"the external fact {name} failed: {describe(error)}")
        return ""

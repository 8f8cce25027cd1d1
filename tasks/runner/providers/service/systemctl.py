"""Questions to systemd. One call answers for the next services too, in a third of the time.

If anything is amiss with such an answer it is dropped, and each unit is asked about alone.
"""

import itertools
import os
import re
from typing import Dict, List, Optional

from ...commands import Completed
from ...host import Host

_SHOW = [
    *("systemctl", "show"),
    "--property=Id,LoadState,ActiveState,NeedDaemonReload,DropInPaths,FragmentPath,SourcePath",
]
_PLAIN_NAME = r"\w[\w.:-]*(@[\w:-][\w.:-]*)?"
_MOST_AT_ONCE = 100

Unit = Dict[str, str]


class Systemctl:
    def __init__(self, host: Host) -> None:
        self._host = host

    def ask(self, *question: str) -> Completed:
        argv = ["systemctl", *question]
        return self._host.cached(repr(argv), lambda: self._host.commands.run(argv, check=False))

    def unit(self, name: str) -> Unit:
        units = self._units()
        if name not in units:
            names = self._with_next_services(name)
            shown = self._together(_SHOW, names, "\n\n")
            units.update(zip(names, map(_properties, shown or [self._alone(name)])))
        return units[name]

    def file_state(self, name: str) -> str:
        states: Dict[str, str] = self._host.cached("systemd.states", dict)
        if name not in states:
            # The answer for an init script would come out of turn.
            own = {
                unit["Id"]
                for unit in self._units().values()
                if unit.get("FragmentPath") and not unit.get("SourcePath")
            }
            names = sorted(own - states.keys()) if name in own else []
            states.update(
                zip(names, self._together(["systemctl", "is-enabled"], names, "\n") or ())
            )
        if name not in states:
            states[name] = self.ask("is-enabled", name).stdout.strip().rpartition("\n")[2]
        return states[name]

    def _units(self) -> Dict[str, Unit]:
        return self._host.cached("systemd.units", dict)

    def _alone(self, name: str) -> str:
        return self.ask(*_SHOW[1:], name).stdout

    def _together(self, argv: List[str], names: List[str], separator: str) -> Optional[List[str]]:
        if len(names) < 2:
            return None
        done = self._host.commands.run([*argv, "--", *names], check=False)
        answers = done.stdout.strip().split(separator)
        return answers if len(answers) == len(names) and not done.stderr else None

    def _with_next_services(self, name: str) -> List[str]:
        """Up to the next `exec`, after which all is read anew. None is asked about ahead twice."""
        if not (re.fullmatch(_PLAIN_NAME, name) and os.path.isdir("/run/systemd/system")):
            return [name]
        asked = self._host.notes.setdefault("units asked about", set())
        asked.add(name)
        names = [name]
        steps = self._host.steps_to_come.values()
        for step in itertools.takewhile(lambda step: step["type"] != "exec", steps):
            other = str(step["params"].get("name", "")) if step["type"] == "service" else ""
            is_new = other not in asked and len(names) < _MOST_AT_ONCE
            if is_new and re.fullmatch(_PLAIN_NAME, other):
                asked.add(other)
                names.append(other)
        return names


def _properties(text: str) -> Unit:
    return {name: value for name, _, value in (line.partition("=") for line in text.splitlines())}

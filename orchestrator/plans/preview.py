"""What a plan's preview leaves undone, and the results that stand for it."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from orchestrator.fleet.action import Action
from orchestrator.fleet.result import Result
from orchestrator.folding import fold_names
from orchestrator.inventory.target import Target

_OF_PROGRAM = {"stdout": "", "stderr": "", "merged_output": "", "exit_code": 0}


class Preview:
    def __init__(self, say: Callable[[str], None]) -> None:
        self._say = say
        self.has_left_out = False
        # The controller's files as they would be by now: their text, or None once deleted.
        self.files: dict[Path, str | None] = {}
        self.downloads: list[Path] = []

    def leave_out(self, what: str, targets: Sequence[Target] = ()) -> None:
        self.has_left_out = True
        names = ", ".join(fold_names(dict.fromkeys(each.name for each in targets)))
        self._say(f"Not run (noop): {what}" + (f" on {names}" if names else ""))

    def text_of(self, name: str) -> str | None:
        """Of a file that the plan would have made by now. A download's is not known, so empty."""
        path = Path(os.path.abspath(name))
        is_download = any(path.is_relative_to(folder) for folder in self.downloads)
        return self.files.get(path, "" if is_download else None)

    def write(self, name: str, text: str | None) -> None:
        self.leave_out(f"{'delete' if text is None else 'write'} {name} on the controller")
        self.files[Path(os.path.abspath(name))] = text


def result_of_nothing(action: Action, target: Target, known: dict[str, Any]) -> Result:
    """A success that has printed nothing, with the keys that plans commonly read."""
    value = _OF_PROGRAM if action.name in ("command", "script") else {"_output": ""}
    return Result(target, action.name, action.object, value | known | {"_noop": True})


class Unprepared(Action):
    """Stands for a step that a preview only names, such as one whose file does not exist yet."""

    def __init__(self, name: str, subject: str | None) -> None:
        self.name, self.object = name, subject

    async def perform(self, visit: object) -> None:
        raise AssertionError("a preview does not perform this")

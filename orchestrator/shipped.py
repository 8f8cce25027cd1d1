"""Where the code for targets is. It is read as files, since a project may shadow `tasks`."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries the folder inside this package, and a checkout has it alongside.
TASKS = _PACKAGE / "tasks" if (_PACKAGE / "tasks").is_dir() else _PACKAGE.parent / "tasks"
RUNNER = TASKS / "runner"

"""Where the code for targets is. It is read as files, since a project may shadow `tasks`."""

from pathlib import Path

TASKS = Path(__file__).resolve().parents[1] / "tasks"
RUNNER = TASKS / "runner"

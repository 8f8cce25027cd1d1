"""Writing a run into the history as it goes. Trouble with that never stops the run."""

import contextlib
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from typing import Self

from orchestrator.fleet.events import Observer
from orchestrator.fleet.result import Outcome, Result
from orchestrator.inventory.target import Target
from orchestrator.project.settings import Project
from orchestrator.store.history import UNFINISHED, Entry, History, HistoryError, history_path


class Recording(Observer):
    """One run: `with` it, `expect` its targets, and let it observe the fan-out.

    A plan does the last two for each step, and a target's first failure is the one that stays.
    """

    def __init__(
        self,
        project: Project,
        warn: Callable[[str], None],
        action: str,
        object: str | None,
        *,
        noop: bool,
    ) -> None:
        self._warn = warn
        self._history: History | None = None
        self._failed: set[str] = set()
        self._changed: set[str] = set()
        with self._forgiving():
            self._history = History(history_path())
            self._run = self._history.begin(
                project.directory,
                action,
                object,
                noop=noop,
                rerunnable=project.save_rerun,
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._history:
            with self._forgiving():
                self._history.end(self._run)
                self._history.close()
            self._history = None

    def expect(self, targets: Sequence[Target]) -> None:
        if self._history:
            with self._forgiving():
                self._history.expect(self._run, targets)

    def started(self, target: Target) -> None:
        self._note(Entry(target.name, target.ad_hoc, UNFINISHED, True, None, None))

    def finished(self, result: Result) -> None:
        name, failure = result.target.name, result.error
        if result.may_have_changed:
            self._changed.add(name)
        outcome = result.outcome.value, name in self._changed, failure.kind if failure else None
        self._note(Entry(name, result.target.ad_hoc, *outcome, result.figures))
        if failure:
            self._failed.add(name)

    def overrule(self, target: Target, kind: str | None) -> None:
        """A plan's own verdict on a target, where its steps say otherwise. No kind is success."""
        name = target.name
        if (name in self._failed) == (kind is not None):
            return
        self._failed.discard(name)
        self.expect([target])
        outcome = Outcome.FAILED if kind else Outcome.SUCCEEDED
        self._note(Entry(name, target.ad_hoc, outcome.value, name in self._changed, kind, None))

    def _note(self, entry: Entry) -> None:
        if self._history and entry.target not in self._failed:
            with self._forgiving():
                self._history.note(self._run, entry)

    @contextlib.contextmanager
    def _forgiving(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, HistoryError) as error:
            if self._history:
                self._history.close()
            self._history = None
            self._warn(
                f"this run is missing from the history, so do not use --rerun after it: {error}"
            )

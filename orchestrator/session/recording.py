"""Writing a run into the store as it goes. Trouble with that never stops the run."""

import contextlib
import hashlib
import os
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Self

from orchestrator.actions.results import RunResult, UpgradeResult
from orchestrator.fleet.events import Observer
from orchestrator.fleet.learned import Learned
from orchestrator.fleet.result import Outcome, Result
from orchestrator.inventory.target import Target
from orchestrator.project.settings import Project
from orchestrator.store.database import StoreError, open_database, store_path
from orchestrator.store.history import UNFINISHED, Entry, History

if TYPE_CHECKING:
    from orchestrator.session.submitting import Submitter
    from orchestrator.store.host_writer import HostWriter
    from orchestrator.store.hosts import Report


class Recording(Observer):
    """One run: `with` it, `expect` its targets, and let it observe the fan-out.

    A plan does the last two for each step, and a target's first failure is the one that stays.
    """

    submitter: "Submitter | None" = None
    # It stays so if the store cannot be opened.
    _run = 0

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
        self._states: dict[str, str] = {}
        self._began: dict[str, float] = {}
        self._project = project
        self._noop = noop
        self._key = os.urandom(16)
        self._hosts: HostWriter | None = None
        with self._forgiving():
            self._database = open_database(store_path())
            self._history = History(self._database)
            self._run = self._history.begin(
                project.fleet,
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
                if self._hosts:
                    self._hosts.trim()
                self._database.close()
            self._history = None

    def expect(self, targets: Sequence[Target]) -> None:
        if self._history:
            with self._forgiving():
                self._history.expect(self._run, targets)

    def started(self, target: Target) -> None:
        self._began[target.name] = time.time()
        self._note(Entry(target.name, target.ad_hoc, UNFINISHED, True, None, None))

    def finished(self, result: Result) -> None:
        name, failure = result.target.name, result.error
        if result.may_have_changed:
            self._changed.add(name)
        outcome = result.outcome.value, name in self._changed, failure.kind if failure else None
        if result.state and self._states.get(name, "unchanged") == "unchanged":
            self._states[name] = result.state
        state = self._states.get(name)
        self._note(Entry(name, result.target.ad_hoc, *outcome, result.figures, state))
        if failure:
            self._failed.add(name)

    def keep(self, result: Result, learned: Learned) -> None:
        is_report = isinstance(result, RunResult) and result.outcome is not Outcome.NOT_STARTED
        agents = _agents(result, self._noop) if isinstance(result, UpgradeResult) else None
        if not (self._history or self.submitter):
            return
        if not (is_report or agents or learned.facts is not None):
            return
        from orchestrator.store.host_writer import HostWriter

        report = None
        if is_report and isinstance(result, RunResult):
            report = self._report(result, learned.source)
        if self._history:
            self._hosts = self._hosts or HostWriter(self._database, self._project.fleet)
            with self._forgiving():
                self._hosts.write(result.target, learned, report, agents)
        if self.submitter:
            self.submitter.take(result.target, learned, report)

    def _report(self, result: RunResult, source: str) -> "Report":
        from orchestrator.store.hosts import Report

        now = time.time()
        began = self._began.get(result.target.name, now)
        return Report(
            self._run,
            began,
            now - began,
            result.data.get("noop", self._noop),
            result.outcome.value if result.error else result.state or "unchanged",
            result.error.kind if result.error else None,
            result.data.get("environment"),
            result.data.get("config_version"),
            result.summary,
            [_outline(it, self._key) for it in result.resources if it["status"] != "unchanged"],
            source,
            result.ran and not result.summary.get("left_out"),
        )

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
        except (sqlite3.Error, OSError, StoreError) as error:
            if self._history:
                self._database.close()
            self._history = None
            self._warn(
                f"this run is missing from the history, so do not use --rerun after it: {error}"
            )


def _outline(entry: dict[str, Any], key: bytes) -> dict[str, Any]:
    """Values, diffs and messages are left out: any of them may be a secret.

    `key` is never stored, so a variant confirms no guess at a value.
    """
    attributes = list(dict.fromkeys(change["attribute"] for change in entry["changes"]))
    fields = {name: entry.get(name) for name in ("resource", "status", "file", "line")}
    values = ascii([(change.get("before"), change.get("after")) for change in entry["changes"]])
    variant = hashlib.blake2s(values.encode(), key=key, digest_size=4).hexdigest()
    return fields | {"attributes": attributes, "variant": variant}


def _agents(result: UpgradeResult, noop: bool) -> dict[str, str | None]:
    """What is installed now. A preview's `after` is not, and a run cut short leaves it unknown."""
    before = result.before
    now = before if noop or not result.may_have_changed else result.after
    gone: dict[str, str | None] = {before["name"]: None} if before else {}
    return gone | ({now["name"]: now["version"]} if now else {})

"""One resource's turn: bind, read, compare, change, refresh. Only here is a change ever made."""

import contextlib
import importlib
from typing import Any, Callable, Dict, List

from .descriptions import Describer
from .engine import Report, Turn
from .errors import Failure, Undone, Unusable, describe
from .host import Host
from .provider import Change, Provider, Resource


class Harness:
    def __init__(self, host: Host, describer: Describer, before_change: Callable[[], None]) -> None:
        self._host = host
        self._describer = describer
        self._before_change = before_change

    def apply(self, turn: Turn) -> Report:
        """Raises Unusable, with nothing changed, if the resource should be tried later."""
        resource = Resource(turn.step)
        changes: List[Dict[str, Any]] = []
        report: Report = {"status": "unchanged"}
        try:
            self._converge(turn, resource, changes)
            if changes:
                report["status"] = "changed" if turn.changed else "noop"
        except Unusable as missing:
            if not (resource.noop or turn.changed):
                raise
            report = {"status": "deferred" if resource.noop else "failed", "message": str(missing)}
            if resource.noop:
                turn.previewed = True
                self._host.previewed.append((resource, Change("ensure", lambda: None)))
        except (Failure, OSError) as error:
            report = {"status": "failed", "message": describe(error)}
        except Exception as error:
            report = {"status": "failed", "message": _describe_bug(error, resource)}
        if changes:
            report["changes"] = changes
        if resource.logs:
            report["logs"] = resource.logs
        if turn.refreshed:
            report["refreshed"] = True
        report.update(resource.reboot)
        return report

    def _converge(self, turn: Turn, resource: Resource, shown: List[Dict[str, Any]]) -> None:
        if "deferred" in turn.step:
            from .deferred import resolve

            resolve(resource, turn.step["deferred"], self._host)
        module = importlib.import_module("." + turn.step["provider"], __package__)
        provider: Provider = module.provider(resource, self._host)
        for command in provider.commands:
            self._host.commands.require(command)
        changes: List[Change] = []
        with contextlib.closing(provider.rounds()) as rounds:
            for named in rounds:
                changes += self._make_all(turn, provider, named, shown)
        if turn.refresh is None:
            return
        preview = resource.noop or turn.refresh == "preview"
        refresh = provider.refresh(changes)
        if refresh is not None:
            description = self._describer.describe(resource, refresh)
            self._make(turn, resource, refresh, preview, description)
            shown.append(description)
        # As in Puppet, a refresh that finds nothing to do still reaches the subscribers.
        if preview:
            turn.previewed = True
        else:
            turn.announce()
            turn.refreshed = True

    def _make_all(
        self, turn: Turn, provider: Provider, named: List[Change], shown: List[Dict[str, Any]]
    ) -> List[Change]:
        resource = provider.resource
        changes = self._host.way_in.guard(resource, named)
        descriptions = [self._describer.describe(resource, change) for change in changes]
        failures = []
        for change, description in zip(changes, descriptions):
            try:
                self._make(turn, resource, change, resource.noop, description)
                shown.append(description)
            except (Failure, OSError) as error:
                if not provider.changes_are_independent:
                    raise
                failures.append(describe(error))
        if failures:
            raise Failure("\n".join(dict.fromkeys(failures)))
        return changes

    def _make(
        self,
        turn: Turn,
        resource: Resource,
        change: Change,
        preview: bool,
        description: Dict[str, Any],
    ) -> None:
        if preview:
            turn.previewed = True
            description.update(change.found, noop=True)
            self._host.previewed.append((resource, change))
        else:
            self._describer.before_making(resource)
            turn.announce()
            self._before_change()
            self._host.made.append((resource, change))
            self._host.files.writable = True
            try:
                change.apply()
            except Undone:
                raise
            except Unusable as missing:
                # It is too late to wait: part of the change may have been made.
                raise Failure(str(missing)) from None
            finally:
                self._host.files.writable = False
                self._host.forget()
            turn.changed = True
            description.update(change.found)
            self._describer.after_making(resource, change)
        # The change is remembered for the rest of the run, and these may hold a whole file each.
        change.apply, change.diff = lambda: None, None


def _describe_bug(error: Exception, resource: Resource) -> str:
    import traceback

    frame = traceback.extract_tb(error.__traceback__)[-1]
    detail = "" if resource.sensitive else f": {error}"
    return f"the provider raised {type(error).__name__} at {frame.filename}:{frame.lineno}{detail}"

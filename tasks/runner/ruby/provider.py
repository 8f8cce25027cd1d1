"""Resources that the Ruby helper runs, behind the same interface as any other provider.

Puppet's harness stops before each change and names it, so that orch's engine still decides.
"""

from typing import Any, Callable, Dict, Generator, List, Optional, Sequence

from ..channel import Channel
from ..descriptions import Describer
from ..errors import Failure, InvalidCatalog, Undone
from ..host import Host
from ..owed import OwedRefreshes
from ..provider import Change, Provider, Resource
from . import reboots
from .catalog import RubyCatalog, read_failure
from .edges import add_edges, add_generated_edges, add_receivers
from .helper import Helper, Message

_NOTE = "ruby"


def begin(
    request: Message,
    helper: Helper,
    host: Host,
    channel: Channel,
    owed: OwedRefreshes,
    describer: Describer,
) -> None:
    """Load and check the Ruby resources, and complete the steps with what their types say."""
    steps = request["steps"]
    try:
        helper.use(request["ruby"])
        catalog = host.notes[_NOTE] = RubyCatalog(helper, host, request, owed, describer)
        reply = catalog.prepare()
    except Failure as error:
        raise InvalidCatalog(f"This catalog needs Ruby on the target. {error}") from None
    assert helper.runtime
    channel.send({"event": "ruby", "runtime": helper.runtime.description}, urgent=False)
    if reply["errors"]:
        raise InvalidCatalog("\n".join(reply["errors"]))
    for _, message in reply["logs"]:
        channel.send({"event": "warning", "message": message}, urgent=False)
    for index in reply["not_refreshable"]:
        steps[index].pop("refreshable", None)
    add_edges(steps, reply["edges"])
    add_generated_edges(steps, reply["generated_edges"])
    catalog.receivers = add_receivers(steps, reply["receivers"])


class RubyProvider(Provider):
    def __init__(self, resource: Resource, host: Host) -> None:
        super().__init__(resource, host)
        self._catalog: RubyCatalog = host.notes[_NOTE]
        self._reply: Message = {}

    def rounds(self) -> Generator[List[Change], None, None]:
        self._catalog.lockout.check_retry(self.resource)
        refreshes = self._catalog.refreshes_for(self.resource)
        self._reply = self._catalog.ask_about(
            self.resource, "evaluate", noop=self.resource.noop, refreshes=refreshes
        )
        has_changed = False
        try:
            while "change" in self._reply:
                yield [self._change(self._reply["change"])]
                has_changed = True
        finally:
            if "change" in self._reply and self._catalog.is_running:
                self._catalog.answer(self.resource, "stop")
        if "error" in self._reply:
            if has_changed:
                raise Failure(self._reply["error"])
            raise read_failure(self._reply, self.resource, self.host)
        previewed = self._reply["previewed"]
        if self.resource.noop:
            yield [self._change(each) for each in previewed]
        else:
            # One that has just been started, say, needed no refresh.
            self._catalog.settle(list(refreshes))
            for each in previewed:
                name = each.get("resource", self.resource.title)
                self.resource.log(f"{name} is noop, so its {each['attribute']} stays", "notice")
        if reboots.is_needed(self.resource):
            if self._catalog.may_reboot:
                yield list(filter(None, [self.refresh(())]))
            else:
                reboots.report(self.resource, is_rebooting=False)

    def refresh(self, made: Sequence[Change]) -> Optional[Change]:
        # A service that has just been started, say, needs no restart.
        if self._reply["is_fresh"]:
            return None
        self._check({"attribute": "refresh"})

        def refresh() -> None:
            reply = self._make(change, lambda: self._catalog.ask_about(self.resource, "refresh"))
            if "error" in reply:
                raise Failure(reply["error"])

        change = Change("refresh", refresh, note="triggered")
        return change

    def audited_values(self, attributes: Sequence[str]) -> Dict[str, Any]:
        reply = self._catalog.ask_about(self.resource, "audit", attributes=list(attributes))
        if "error" in reply:
            raise read_failure(reply, self.resource, self.host)
        values: Dict[str, Any] = reply["values"]
        return values

    def _change(self, named: Message) -> Change:
        def answer() -> Message:
            self._reply = {}
            self._reply = self._catalog.answer(self.resource, "go")
            return self._reply

        def go() -> None:
            if self._make(change, answer).get("change_failed"):
                raise Failure(self._reply["error"])
            if named["attribute"] == "refresh" and change.resource:
                self._catalog.settle([change.resource])

        self._check(named)
        self._catalog.pass_on(self.resource, named)
        before, after, note = map(named.get, ("before", "after", "note"))
        change = Change(named["attribute"], go, before, after, note, resource=named.get("resource"))
        if named.get("file"):
            self._catalog.writes.foresee(self.resource, change, named["file"])
        return change

    def _check(self, named: Message) -> None:
        kind, _, rest = named.get("resource", self.resource.type).partition("[")
        name = rest[:-1] or self._catalog.name_of(self.resource)
        self._catalog.lockout.check_named(
            kind.lower(), name, named["attribute"], named.get("after")
        )

    def _make(self, change: Change, ask: Callable[[], Message]) -> Message:
        reply: Message = {}
        try:
            with self._catalog.lockout.watching(self.resource):
                try:
                    reply = ask()
                finally:
                    secret_files = reply.get("secret_files", ())
                    change.found.update(self._catalog.writes.after(self.resource, secret_files))
        except Undone:
            self._catalog.note_undone()
            raise
        return reply


provider = RubyProvider

"""Resources that the Ruby helper runs, behind the same interface as any other provider.

Puppet's harness stops before each change and names it, so that orch's engine still decides.
"""

from typing import Any, Dict, Generator, List, Optional, Sequence, Tuple

from ..access.firewall import FirewallGuard
from ..channel import Channel
from ..errors import Failure, InvalidCatalog, Unusable
from ..host import Host
from ..provider import Change, Provider, Resource
from . import reboots
from .edges import add_edges
from .helper import Helper, Message

_NOTE = "ruby"


class RubyCatalog:
    """The helper's view of one run's catalog."""

    def __init__(self, helper: Helper, host: Host, request: Message) -> None:
        self._helper = helper
        self._host = host
        self._entries: List[Message] = request["ruby"]["resources"]
        self._is_preview: bool = request["noop"]
        self.may_reboot: bool = request.get("allow_reboot", False)
        self._by_title = {(each["type"], each["title"]): each for each in self._entries}
        self._prepared_start = 0
        self._changes_seen = 0
        self.firewall = FirewallGuard(host)

    def prepare(self) -> Message:
        self._helper.start()
        request = {"op": "prepare", "resources": self._entries, "noop": self._is_preview}
        reply = self._helper.ask({**request, "may_reboot": self.may_reboot})
        self._prepared_start = self._helper.starts
        return reply

    def ask_about(self, resource: Resource, op: str, **more: Any) -> Message:
        step = self._by_title[resource.type, resource.title]["step"]
        return self._ask({"op": op, "step": step, **more}, resource, is_change=op == "refresh")

    def answer(self, resource: Resource, op: str) -> Message:
        """Tell a harness that has stopped before a change to `go` on, or to `stop`."""
        self._changes_seen = len(self._host.made)
        return self._logged(self._helper.ask({"op": op}, self._timeout(resource, True)), resource)

    def call(self, resource: Resource, deferred: Any) -> Tuple[Any, bool]:
        """A Deferred's value, and whether that is Sensitive."""
        reply = self._ask({"op": "call", "value": deferred}, resource, is_change=False)
        if "error" in reply:
            raise _read_failure(reply, resource, self._host)
        return reply["value"], reply["is_sensitive"]

    @property
    def is_running(self) -> bool:
        return self._helper.is_running

    def _ask(self, request: Message, resource: Resource, is_change: bool) -> Message:
        if not self._helper.is_running or self._prepared_start != self._helper.starts:
            self.prepare()
        # What providers have read in bulk is stale once anything else has changed the host.
        request["disturbed"] = len(self._host.made) > self._changes_seen + is_change
        self._changes_seen = len(self._host.made)
        return self._logged(self._helper.ask(request, self._timeout(resource, is_change)), resource)

    def _timeout(self, resource: Resource, is_change: bool) -> float:
        limit: float = self._helper.settings["change_timeout" if is_change else "read_timeout"]
        # A type that waits on purpose, as for a server to come up, is given its own time too.
        own = self._by_title[resource.type, resource.title]["parameters"].get("timeout")
        return limit + (int(own) if str(own).isdigit() else 0)

    def _logged(self, reply: Message, resource: Resource) -> Message:
        for level, message in reply.get("logs", ()):
            resource.log(message, level)
        if reply.get("reboot"):
            reboots.note_needed(resource)
            reboots.report(resource, self.may_reboot)
        return reply


def begin(request: Message, helper: Helper, host: Host, channel: Channel) -> None:
    """Load and check the Ruby resources, and complete the steps with what their types say."""
    steps = request["steps"]
    try:
        helper.use(request["ruby"])
        catalog = host.notes[_NOTE] = RubyCatalog(helper, host, request)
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


class RubyProvider(Provider):
    def __init__(self, resource: Resource, host: Host) -> None:
        super().__init__(resource, host)
        self._catalog: RubyCatalog = host.notes[_NOTE]
        self._reply: Message = {}

    def rounds(self) -> Generator[List[Change], None, None]:
        self._reply = self._catalog.ask_about(self.resource, "evaluate", noop=self.resource.noop)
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
            raise _read_failure(self._reply, self.resource, self.host)
        previewed = self._reply["previewed"]
        if self.resource.noop:
            yield [self._change(each) for each in previewed]
        else:
            for each in previewed:
                name = each.get("resource", self.resource.title)
                self.resource.log(f"{name} is noop, so its {each['attribute']} stays", "notice")
        if reboots.is_needed(self.resource):
            if self._catalog.may_reboot:
                yield list(filter(None, [self.refresh(())]))
            else:
                reboots.report(self.resource, is_rebooting=False)

    def refresh(self, made: Sequence[Change]) -> Optional[Change]:
        def refresh() -> None:
            reply = self._catalog.ask_about(self.resource, "refresh")
            if "error" in reply:
                raise Failure(reply["error"])

        # A service that has just been started, say, needs no restart.
        return None if self._reply["is_fresh"] else Change("refresh", refresh, note="triggered")

    def audited_values(self, attributes: Sequence[str]) -> Dict[str, Any]:
        reply = self._catalog.ask_about(self.resource, "audit", attributes=list(attributes))
        if "error" in reply:
            raise _read_failure(reply, self.resource, self.host)
        values: Dict[str, Any] = reply["values"]
        return values

    def _change(self, named: Message) -> Change:
        def go() -> None:
            if (named.get("resource") or self.resource.type).lower().startswith("firewall"):
                self._catalog.firewall.before_change()
            self._reply = {}
            self._reply = self._catalog.answer(self.resource, "go")
            if self._reply.get("change_failed"):
                raise Failure(self._reply["error"])

        before, after = named["before"], named["after"]
        return Change(named["attribute"], go, before, after, resource=named.get("resource"))


def _read_failure(reply: Message, resource: Resource, host: Host) -> Exception:
    # In a preview, what could not be read may be what an earlier change was to bring.
    may_come = reply.get("is_missing") or (resource.noop and host.previewed)
    return Unusable(reply["error"]) if may_come else Failure(reply["error"])


provider = RubyProvider

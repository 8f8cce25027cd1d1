"""The runner's end of a run's talk with the Ruby helper."""

from typing import Any, Dict, List, Optional, Tuple

from ..descriptions import Describer
from ..errors import Failure, Unusable
from ..host import Host
from ..owed import OwedRefreshes
from ..provider import Resource
from . import edges, reboots
from .helper import Helper, Message
from .lockout import LockoutWatch
from .writes import Writes


class RubyCatalog:
    """The helper's view of one run's catalog."""

    def __init__(
        self,
        helper: Helper,
        host: Host,
        request: Message,
        owed: OwedRefreshes,
        describer: Describer,
    ) -> None:
        self._helper = helper
        self._host = host
        self._entries: List[Message] = request["ruby"]["resources"]
        self._is_preview: bool = request["noop"]
        self.may_reboot: bool = request.get("allow_reboot", False)
        self._by_title = {(each["type"], each["title"]): each for each in self._entries}
        self._prepared_start = 0
        self._changes_seen = 0
        self._containers = request["ruby"]["containers"]
        self._steps: List[Message] = request["steps"]
        self._owed = owed
        self._is_stale = False
        # The steps of generated resources that can be refreshed, by reference.
        self.receivers: Dict[str, int] = {}
        self.lockout = LockoutWatch(host)
        self.writes = Writes(host, describer, request["diff"], request["show_sensitive"])

    def prepare(self) -> Message:
        self._helper.start()
        request = {"op": "prepare", "resources": self._entries, "noop": self._is_preview}
        reply = self._helper.ask(
            {**request, "containers": self._containers, "may_reboot": self.may_reboot}
        )
        self._prepared_start = self._helper.starts
        return reply

    def ask_about(self, resource: Resource, op: str, **more: Any) -> Message:
        step = self._position(resource)
        return self._ask({"op": op, "step": step, **more}, resource, is_change=op == "refresh")

    def answer(self, resource: Resource, op: str) -> Message:
        """Tell a harness that has stopped before a change to `go` on, or to `stop`."""
        self._changes_seen = len(self._host.made)
        return self._exchange({"op": op}, resource, is_change=True)

    def call(self, resource: Resource, deferred: Any) -> Tuple[Any, bool]:
        """A Deferred's value, and whether that is Sensitive."""
        reply = self._ask({"op": "call", "value": deferred}, resource, is_change=False)
        if "error" in reply:
            raise read_failure(reply, resource, self._host)
        return reply["value"], reply["is_sensitive"]

    def name_of(self, resource: Resource) -> str:
        name = self._by_title[resource.type, resource.title]["parameters"].get("name")
        return name if isinstance(name, str) else resource.title

    def refreshes_for(self, resource: Resource) -> Dict[str, Optional[str]]:
        """The refresh that is due for each receiver that a resource generates."""
        positions = self._steps[self._position(resource)].get("generated", ())
        return {self._steps[at]["ref"]: self._steps[at]["refresh"] for at in positions}

    def settle(self, refs: List[str]) -> None:
        self._owed.settle(refs)

    def pass_on(self, resource: Resource, named: Message) -> None:
        """Have the engine notify what a generated resource does, now that this is to change."""
        receivers = [self.receivers[ref] for ref in named["refreshes"] if ref in self.receivers]
        notifies = self._steps[self._position(resource)].setdefault("notifies", [])
        notifies.extend(at for at in (*named["notifies"], *receivers) if at not in notifies)

    def note_undone(self) -> None:
        self._is_stale = True

    @property
    def is_running(self) -> bool:
        return self._helper.is_running

    def _ask(self, request: Message, resource: Resource, is_change: bool) -> Message:
        if not self._helper.is_running or self._prepared_start != self._helper.starts:
            self.prepare()
        # What providers have read in bulk is stale once anything else has changed the host.
        others_changed = len(self._host.made) > self._changes_seen + is_change
        request["disturbed"] = others_changed or self._is_stale
        self._changes_seen, self._is_stale = len(self._host.made), False
        return self._exchange(request, resource, is_change)

    def _exchange(self, request: Message, resource: Resource, is_change: bool) -> Message:
        """The reply to a request, once the helper's own questions have been answered."""
        timeout = self._timeout(resource, is_change)
        while True:
            reply = self._helper.ask(request, timeout)
            if "writing" in reply:
                request = {"refusal": self.writes.before(reply["writing"])}
            elif "ordering" in reply:
                current = self._position(resource)
                verdicts = [edges.judge(self._steps, current, edge) for edge in reply["ordering"]]
                request = {"verdicts": verdicts}
            else:
                return self._logged(reply, resource)

    def _position(self, resource: Resource) -> int:
        position: int = self._by_title[resource.type, resource.title]["step"]
        return position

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


def read_failure(reply: Message, resource: Resource, host: Host) -> Exception:
    # In a preview, what could not be read may be what an earlier change was to bring.
    may_come = reply.get("is_missing") or (resource.noop and host.previewed)
    return Unusable(reply["error"]) if may_come else Failure(reply["error"])

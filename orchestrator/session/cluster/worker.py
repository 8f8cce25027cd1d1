"""One worker, as the controller sees it during one call."""

import itertools
import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Protocol

import trio

from orchestrator.errors import OrchError
from orchestrator.fleet.events import Output, OutputKind
from orchestrator.fleet.learned import Learned
from orchestrator.fleet.result import Failure, Outcome
from orchestrator.fleet.turn import Turn
from orchestrator.inventory.target import Target, no_other_owner
from orchestrator.session.approach import Approach
from orchestrator.session.cluster.admission import Profile
from orchestrator.session.cluster.copies import Entry
from orchestrator.session.cluster.link import Link, LinkError, Pipe
from orchestrator.session.cluster.messages import for_deputy, take_whole, unpack
from orchestrator.session.cluster.parcel import Parcel
from transports.ssh.bridge import Bridge

_BATCH_BYTES = 8 << 20
# Workers often go together, and a target given to one that is already cut off would count as lost.
_AFTER_A_LOSS_SECONDS = 3


class Home(Protocol):
    """What all workers of a call share."""

    bridge: Bridge
    link: Link
    nursery: trio.Nursery
    lent: list[Any]
    targets: dict[str, Target]
    pause: float
    warn: Callable[[str], None]
    compile_concurrency: int | None

    async def names(self) -> bytes: ...

    def answer(self, reply: Callable[[object], None], kind: str, *details: Any) -> None: ...

    def lose(self, worker: "Worker") -> None: ...


@dataclass
class _InFlight:
    turn: Turn
    ended: trio.Event = field(default_factory=trio.Event)


class Worker:
    def __init__(self, home: Home, address: str, profile: Profile, places: int) -> None:
        self.name = profile.name
        self.pools = profile.pools
        self.places = places
        self.taken = 0
        self.lost_because: str | None = None
        self._home = home
        self._address = address
        self._pipe: Pipe | None = None
        self._is_ready = trio.Event()
        self._preparing = trio.Lock()
        self._parcels: dict[int, OrchError | None] = {}
        self._placed: dict[str, Entry] = {}
        self._has_names = False
        self._numbers = itertools.count()
        self._in_flight: dict[int, _InFlight] = {}

    async def prepare(self, parcel: Parcel) -> None:
        """A worker that is lost in here has touched no target."""
        if parcel.number not in self._parcels:
            async with self._preparing:
                if parcel.number not in self._parcels and not self.lost_because:
                    try:
                        await self._deliver(parcel)
                        self._parcels[parcel.number] = None
                    except LinkError as error:
                        self._lose(str(error))
                    except OrchError as error:
                        self._parcels[parcel.number] = error
        if refusal := self._parcels.get(parcel.number):
            raise refusal.with_traceback(None)

    async def _deliver(self, parcel: Parcel) -> None:
        home, files = self._home, parcel.files
        if self._pipe is None:
            self._pipe = await home.bridge.call(home.link.open, self._address, home.pause)
            home.nursery.start_soon(self._listen)
            self._send("begin", os.getcwd(), self.places, home.compile_concurrency)
        request = partial(home.bridge.call, self._pipe.request)
        new = {path: it for path, it in files.entries.items() if self._placed.get(path) != it}
        if new or files.sent:
            digests = list({entry.digest for entry in new.values() if entry.digest})
            lacking = await request("lacking", digests)
            while lacking:
                await request("store", await trio.to_thread.run_sync(_batch, parcel, lacking))
            await request("place", new, files.sent)
            self._placed |= new
        if parcel.compiles and not self._has_names:
            self._send("names", await home.names())
            self._has_names = True
        self._send("action", parcel.number, parcel.data)
        await self._is_ready.wait()

    async def visit(self, parcel: Parcel, target: Target, approach: Approach, turn: Turn) -> None:
        """Once this has begun, the target is never given to another worker."""
        number, plain = next(self._numbers), replace(target, other_owner=no_other_owner)
        self._send("visit", number, parcel.number, plain, turn.timeout, turn.is_canary, approach)
        flight = self._in_flight[number] = _InFlight(turn)
        # Until the worker says otherwise.
        turn.findings.may_have_changed = not (turn.action.is_preview or turn.action.only_prepares)
        try:
            await flight.ended.wait()
        except trio.Cancelled:
            self._send("stop", number)
            with trio.CancelScope(shield=True):
                await flight.ended.wait()
            raise
        if self.lost_because:
            await trio.sleep(_AFTER_A_LOSS_SECONDS)

    def _send(self, *message: object) -> None:
        assert self._pipe
        self._home.bridge.to_asyncio(partial(self._pipe.write, for_deputy(*message)))

    async def _listen(self) -> None:
        assert self._pipe
        buffer = bytearray()
        try:
            while True:
                began = trio.current_time()
                buffer += await self._home.bridge.call(self._pipe.request, "receive")
                for data in take_whole(buffer):
                    name, *arguments = unpack(data, self._resolve)
                    getattr(self, f"_on_{name}")(*arguments)
                await trio.sleep_until(began + self._home.pause)
        except LinkError as error:
            self._lose(str(error))
        except Exception as error:
            cause = f"internal error in orch: {error!r}"
            self._home.bridge.to_asyncio(partial(self._pipe.fail, cause))
            self._lose(cause)

    def _resolve(self, reference: str | tuple[str]) -> object:
        return reference if isinstance(reference, str) else self._home.targets[reference[0]]

    def _lose(self, cause: str) -> None:
        if self.lost_because:
            return
        self.lost_because = cause
        self._is_ready.set()
        self._home.lose(self)
        message = f"The worker {self.name} was lost: {cause}. This target was not tried again"
        failure = Failure(Outcome.LOST, "orch/worker-lost", message, None, {"worker": self.name})
        while self._in_flight:
            _, flight = self._in_flight.popitem()
            flight.ended.set()
            flight.turn.finish(failure)

    def _on_ready(self, places: int) -> None:
        if places < self.places:
            self._home.warn(
                f"the open-file limit of the worker {self.name} allows {places} targets at once, "
                f"not {self.places}. Raise it there with 'ulimit -n'."
            )
            self.places = places
        self._is_ready.set()

    def _on_happened(self, number: int, output: Output) -> None:
        if flight := self._in_flight.get(number):
            flight.turn.observer.happened(flight.turn.target, output)

    def _on_ended(
        self,
        number: int,
        failure: Failure | None,
        value: dict[str, Any],
        may_have_changed: bool,
        learned: Learned,
    ) -> None:
        if flight := self._in_flight.pop(number, None):
            findings = flight.turn.findings
            findings.value, findings.may_have_changed = value, may_have_changed
            findings.learned = learned
            flight.ended.set()
            flight.turn.finish(failure)

    def _on_call(self, number: int, method: str, arguments: tuple[object, ...]) -> None:
        getattr(self._home.lent[number], method)(*arguments)

    def _on_warn(self, text: str) -> None:
        self._home.warn(text)

    def _on_warn_once(self, remarks: int, target: Target, text: str) -> None:
        if self._home.lent[remarks].is_new(text):
            number = next(
                n for n, it in self._in_flight.items() if it.turn.target.name == target.name
            )
            self._on_happened(number, Output(OutputKind.WARNING, text))

    def _on_ask(self, number: int, kind: str, *details: Any) -> None:
        self._home.answer(partial(self._send, "answer", number), kind, *details)


def _batch(parcel: Parcel, lacking: list[bytes]) -> dict[bytes, bytes]:
    batch, size = {}, 0
    while lacking and size < _BATCH_BYTES:
        digest = lacking.pop()
        batch[digest] = parcel.files.content(digest)
        size += len(batch[digest])
    return batch

"""Giving a runner the portable runtime that it asks for, which is built on first need."""

import contextlib
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import trio

from orchestrator.actions.runner.protocol import ProtocolError, RuntimeWanted
from orchestrator.fleet.action import Visit
from orchestrator.fleet.events import OutputKind
from orchestrator.runtime.basics import NoRuntimeError
from orchestrator.runtime.pins import platform_for
from orchestrator.runtime.store import Runtime, Store

_CHUNK_SIZE = 1 << 18
# A sound runner asks once for facts and once for resources, and again if its disk was full.
_MOST_REQUESTS = 8
# A build that has failed for one target is not tried again for each of a thousand.
_FAILURE_HOLDS_SECONDS = 30
_WHAT_TO_INSTALL = (
    "Install Puppet or OpenVox 7 or later on the target, as a package or, beside its own Ruby, "
    "with 'gem install openvox'."
)


@dataclass
class _Builds:
    lock: trio.Lock = field(default_factory=trio.Lock)
    # By platform: why it failed, and until when that holds.
    failures: dict[str, tuple[str, float]] = field(default_factory=dict)


_BUILDS = trio.lowlevel.RunVar[_Builds]("builds")


class RuntimeSupply:
    """For one runner. What it says of itself only chooses among the platforms that orch knows."""

    def __init__(self, visit: Visit) -> None:
        self._visit = visit
        self._offered: Runtime | None = None
        self._requests = 0

    async def offer(self, wanted: RuntimeWanted) -> dict[str, Any]:
        self._requests += 1
        if self._requests > _MOST_REQUESTS:
            raise ProtocolError("the target keeps asking for a Ruby runtime")
        try:
            platform = platform_for(wanted.machine, wanted.glibc)
        except NoRuntimeError as error:
            return {"op": "runtime", "error": f"{error} {_WHAT_TO_INSTALL}"}
        try:
            with self._visit.clock_stopped():
                self._offered = await _provide(platform, self._visit)
        except NoRuntimeError as error:
            return {"op": "runtime", "error": f"The portable Ruby could not be built. {error}"}
        record = self._offered.record
        named = {"sha256": record.sha256, "size": record.size}
        return {"op": "runtime", "libraries": record.contents.libraries, **named}

    def has_offered(self, digests: list[str]) -> bool:
        return self._offered is not None and digests == [self._offered.record.sha256]

    def take_chunks(self) -> Iterator[bytes]:
        """An offer holds for one upload."""
        assert self._offered
        data, self._offered = self._offered.data, None
        for at in range(0, len(data), _CHUNK_SIZE):
            yield data[at : at + _CHUNK_SIZE]
            self._visit.progress(min(at + _CHUNK_SIZE, len(data)), len(data))


async def _provide(platform: str, visit: Visit) -> Runtime:
    builds = _BUILDS.get(_Builds())
    _BUILDS.set(builds)
    async with builds.lock:
        cause, until = builds.failures.get(platform, ("", -math.inf))
        if trio.current_time() < until:
            raise NoRuntimeError(cause)
        store = Store()
        runtime = await trio.to_thread.run_sync(store.load_current, platform)
        try:
            return runtime or await _build(store, platform, visit)
        except NoRuntimeError as error:
            builds.failures[platform] = error.message, trio.current_time() + _FAILURE_HOLDS_SECONDS
            raise


async def _build(store: Store, platform: str, visit: Visit) -> Runtime:
    token = trio.lowlevel.current_trio_token()
    is_awaited = True

    def show(done: int, total: int) -> None:
        if is_awaited and total:
            visit.progress(done, total)

    def build() -> Runtime:
        from orchestrator.runtime.building import Builder

        def progress(_: str, done: int, total: int) -> None:
            with contextlib.suppress(trio.RunFinishedError):
                token.run_sync_soon(show, done, total)

        return Builder(store, progress).on_first_need(platform)

    visit.emit(OutputKind.NOTICE, f"building the portable Ruby for {platform}, which is done once")
    try:
        return await trio.to_thread.run_sync(build, abandon_on_cancel=True)
    finally:
        is_awaited = False

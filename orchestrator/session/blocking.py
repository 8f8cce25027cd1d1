"""`Session`: an `AsyncSession` on a thread of its own, for programs that do not use trio."""

import functools
import threading
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Future
from typing import Concatenate, ParamSpec, Self, TypeVar, Unpack

import trio

from orchestrator.errors import OrchError
from orchestrator.session.async_session import AsyncSession
from orchestrator.session.events import Ask, OnEvent
from orchestrator.session.flags import Flags, PathLike

_Arguments = ParamSpec("_Arguments")
_Value = TypeVar("_Value")


def _waiting(
    method: Callable[Concatenate[AsyncSession, _Arguments], Awaitable[_Value]],
) -> Callable[Concatenate["Session", _Arguments], _Value]:
    @functools.wraps(method, updated=())
    def call(self: "Session", /, *args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Value:
        return self._wait_for(lambda: method(self._session, *args, **kwargs))

    return call


def _passing_on(
    method: Callable[Concatenate[AsyncSession, _Arguments], _Value],
) -> Callable[Concatenate["Session", _Arguments], _Value]:
    @functools.wraps(method, updated=())
    def call(self: "Session", /, *args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Value:
        return method(self._session, *args, **kwargs)

    return call


class Session:
    """A project and the connections to its targets. Close it, or use it in a `with` block."""

    def __init__(
        self,
        project: PathLike | None = None,
        *,
        inventory: PathLike | None = None,
        modulepath: PathLike | Sequence[PathLike] | None = None,
        hiera_config: PathLike | None = None,
        on_event: OnEvent | None = None,
        ask: Ask | None = None,
        keep_connections: bool = True,
        **defaults: Unpack[Flags],
    ) -> None:
        """`defaults` hold for every call that does not give that flag itself."""
        self._session = AsyncSession(
            project,
            inventory=inventory,
            modulepath=modulepath,
            hiera_config=hiera_config,
            on_event=on_event,
            ask=ask,
            keep_connections=keep_connections,
            **defaults,
        )
        self._lock = threading.Lock()
        self._is_closed = False
        self._thread: threading.Thread | None = None
        self._loop: Future[tuple[trio.lowlevel.TrioToken, trio.Nursery]] = Future()

    command = _waiting(AsyncSession.command)
    script = _waiting(AsyncSession.script)
    task = _waiting(AsyncSession.task)
    plan = _waiting(AsyncSession.plan)
    run = _waiting(AsyncSession.run)
    apply = _waiting(AsyncSession.apply)
    diff = _waiting(AsyncSession.diff)
    facts = _waiting(AsyncSession.facts)
    doctor = _waiting(AsyncSession.doctor)
    lookup = _waiting(AsyncSession.lookup)
    upload = _waiting(AsyncSession.upload)
    download = _waiting(AsyncSession.download)
    upgrade_agent = _waiting(AsyncSession.upgrade_agent)
    runtime_clean = _waiting(AsyncSession.runtime_clean)
    compile = _waiting(AsyncSession.compile)
    validate = _waiting(AsyncSession.validate)
    graph = _waiting(AsyncSession.graph)
    select = _passing_on(AsyncSession.select)
    inventory = _passing_on(AsyncSession.inventory)
    query = _passing_on(AsyncSession.query)
    groups = _passing_on(AsyncSession.groups)
    tasks = _passing_on(AsyncSession.tasks)
    plans = _passing_on(AsyncSession.plans)
    history = _passing_on(AsyncSession.history)
    history_forget = _passing_on(AsyncSession.history_forget)
    report = _passing_on(AsyncSession.report)
    module_install = _passing_on(AsyncSession.module_install)
    module_show = _passing_on(AsyncSession.module_show)
    runtime_build = _passing_on(AsyncSession.runtime_build)
    runtime_show = _passing_on(AsyncSession.runtime_show)
    runtime_clean_controller = _passing_on(AsyncSession.runtime_clean_controller)
    secret_createkeys = _passing_on(AsyncSession.secret_createkeys)
    secret_encrypt = _passing_on(AsyncSession.secret_encrypt)
    secret_decrypt = _passing_on(AsyncSession.secret_decrypt)
    interrupt = _passing_on(AsyncSession.interrupt)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop the calls that are under way, and hang up."""
        self._refuse_own_thread()
        with self._lock:
            was_closed, self._is_closed = self._is_closed, True
        if self._thread and not was_closed:
            token, calls = self._loop.result()
            token.run_sync_soon(calls.cancel_scope.cancel)
            self._thread.join()

    def _wait_for(self, call: Callable[[], Awaitable[_Value]]) -> _Value:
        self._refuse_own_thread()
        outcome: Future[_Value] = Future()
        scope = trio.CancelScope()

        async def run() -> None:
            try:
                with scope:
                    outcome.set_result(await call())
            except Exception as error:
                outcome.set_exception(error)
            finally:
                if not outcome.done():
                    outcome.set_exception(OrchError("the session was closed during this call"))

        with self._lock:
            token, calls = self._running_loop()
            token.run_sync_soon(calls.start_soon, run)
        try:
            return outcome.result()
        except BaseException:
            if not outcome.done():
                # On Ctrl-C, end the targets' processes before KeyboardInterrupt is raised on.
                token.run_sync_soon(scope.cancel)
                outcome.exception()
            raise

    def _running_loop(self) -> tuple[trio.lowlevel.TrioToken, trio.Nursery]:
        if self._is_closed:
            raise OrchError("this session is closed")
        if self._thread is None:
            self._thread = threading.Thread(
                target=trio.run, args=[self._serve], name="orch session", daemon=True
            )
            self._thread.start()
        return self._loop.result()

    async def _serve(self) -> None:
        async with self._session, trio.open_nursery() as calls:
            self._loop.set_result((trio.lowlevel.current_trio_token(), calls))
            await trio.sleep_forever()

    def _refuse_own_thread(self) -> None:
        if threading.current_thread() is self._thread:
            raise OrchError("on_event cannot wait for its own session, but it may call interrupt()")

"""The controller's end of Dask. Everything goes through the scheduler, and runs under asyncio."""

import asyncio
import contextlib
import logging
import sys
from typing import Any

from orchestrator.errors import InputError
from orchestrator.session.cluster import admission, relay
from orchestrator.session.cluster.admission import ClusterError, Profile
from orchestrator.session.cluster.messages import for_deputy
from orchestrator.session.cluster.sealing import Seal

_CONNECT_SECONDS = 10
# Well over the lease, so that a worker which is given up has begun to stop its targets.
_ANSWER_SECONDS = 3 * relay.LEASE_SECONDS
_BULK_SECONDS = 600
_BEAT_SECONDS = 2


class LinkError(Exception):
    """Why a worker can no longer be used."""


def load_dask() -> Any:
    is_ours = "distributed" not in sys.modules
    try:
        import distributed
    except ImportError:
        hint = "Install orch with its extra: pip install 'orch-fleet[cluster]'"
        raise InputError("--cluster needs Dask's 'distributed'", hint=hint) from None
    if is_ours:  # It would print tracebacks of what orch reports anyway.
        for name in list(logging.root.manager.loggerDict):
            if name.partition(".")[0] == "distributed":
                logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    return distributed


class Link:
    def __init__(self, address: str) -> None:
        self._address = address
        self._client: Any = None
        self._pipes: list[Pipe] = []

    async def connect(self, own_build: str) -> dict[str, Profile]:
        """Nothing of the project is sent until the scheduler and all workers are admitted."""
        try:
            self._client = load_dask().Client(
                self._address,
                security=self._security(),
                asynchronous=True,
                set_as_default=False,
                timeout=_CONNECT_SECONDS,
                connection_limit=4096,
                name="orch",
            )
            await self._client
            async with asyncio.timeout(2 * _ANSWER_SECONDS):
                identity = await self._client.scheduler.identity()
                admission.refuse_plain("the scheduler", identity["address"])
                answers = await self._client.run(admission.describe, on_error="return")
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            cause = str(error.__cause__ or error) or "no answer"
            raise ClusterError(f"Cannot use the scheduler {self._address}: {cause}") from None
        self._watching = asyncio.create_task(self._watch())
        return admission.admitted(answers, own_build)

    def _security(self) -> Any:
        security = load_dask().Security()
        if self._address.startswith("tls:") and not (
            security.tls_ca_file and security.tls_client_cert
        ):
            raise InputError(
                "--cluster with tls:// needs a certificate, and Dask's configuration names none",
                hint="Set ca-file, client.cert and client.key under distributed.comm.tls.",
            )
        return security

    async def open(self, worker: str, pause: float) -> "Pipe":
        pipe = Pipe(self._client, worker, pause)
        self._pipes.append(pipe)
        await pipe.open()
        return pipe

    async def _watch(self) -> None:
        """The scheduler would go on dialling a worker that it has dropped."""
        while True:
            await asyncio.sleep(_BEAT_SECONDS)
            try:
                async with asyncio.timeout(_ANSWER_SECONDS):
                    present, cause = await self._client.nthreads(), "it has left the cluster"
            except Exception:
                present, cause = {}, "the scheduler does not answer"
            for pipe in self._pipes:
                if pipe.worker not in present:
                    pipe.fail(cause)

    async def close(self) -> None:
        await asyncio.gather(*(pipe.close() for pipe in self._pipes))
        if self._client:
            with contextlib.suppress(Exception):
                await asyncio.wait_for(self._client.close(), _CONNECT_SECONDS)


class Pipe:
    """To one deputy. No request is ever repeated: after one that fails, all do."""

    def __init__(self, client: Any, worker: str, pause: float) -> None:
        """What is written during a `pause` goes in one message."""
        self.worker = worker
        self._client = client
        self._pause = pause
        self._seal = Seal()
        self._sending: asyncio.Task[None] | None = None
        self._outbox: list[bytes] = []
        self._has_mail = asyncio.Event()
        self._failure: asyncio.Future[str] = asyncio.get_running_loop().create_future()

    async def open(self) -> None:
        self._seal.agree(await self._run(_ANSWER_SECONDS, relay.orch_open))
        self._sending = asyncio.create_task(self._keep_sending())
        await self.request("start")

    def write(self, data: bytes) -> None:
        self._outbox.append(data)
        self._has_mail.set()

    async def request(self, name: str, *arguments: object) -> Any:
        is_brief = name in ("receive", "start")
        seconds = _ANSWER_SECONDS if is_brief else _BULK_SECONDS
        reply = await self._run(seconds, relay.orch_relay, self._seal.close((name, arguments)))
        if reply is None:
            raise self.fail(f"it heard nothing of the controller for {relay.LEASE_SECONDS} s")
        value, error = self._seal.open(reply)
        if error:
            raise self.fail(error)
        return value

    def fail(self, cause: str) -> LinkError:
        if not self._failure.done():
            self._failure.set_result(cause)
        return LinkError(self._failure.result())

    async def close(self) -> None:
        if self._sending:
            self._sending.cancel()
            with contextlib.suppress(LinkError):
                await self.request("close")
        self.fail("the call has ended")

    async def _keep_sending(self) -> None:
        """Also when there is nothing to say, and however busy trio is: this renews the lease."""
        with contextlib.suppress(LinkError):
            while True:
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(self._has_mail.wait(), _BEAT_SECONDS)
                self._has_mail.clear()
                data, self._outbox = b"".join(self._outbox) or for_deputy("beat"), []
                await self.request("send", data)
                await asyncio.sleep(self._pause)

    async def _run(self, seconds: float, function: Any, *arguments: bytes) -> Any:
        if self._failure.done():
            raise LinkError(self._failure.result())

        async def run() -> Any:
            public, workers = self._seal.public, [self.worker]
            return await self._client.run(function, public, *arguments, workers=workers)

        call = asyncio.create_task(run())
        try:
            either = (call, self._failure)
            await asyncio.wait(either, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
            if not call.done():
                raise self.fail(f"it has not answered for {seconds:g} s")
            if call.cancelled() or call.exception():
                raise self.fail("the connection to it broke")
            return call.result()[self.worker]
        finally:
            call.cancel()

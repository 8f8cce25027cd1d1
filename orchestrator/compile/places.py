"""The two kinds of place where a compile can run: a thread of this process, and a worker."""

import contextlib
import json
import os
import pickle
import signal
import subprocess
import sys
from typing import Any, Protocol

import trio

from orchestrator.compile.compiler import Compiler
from orchestrator.compile.request import CompileRequest, Recipe
from orchestrator.compile.result import CompileResult
from orchestrator.compile.worker import LENGTH, encode
from orchestrator.errors import OrchError
from orchestrator.language.codebase import CodePaths
from orchestrator.language.evaluation.queries import AskQuery, Question

# The worker imports from where this process does, and never from the current folder.
_START_WORKER = (
    "import json, sys; sys.path[:] = json.loads(sys.argv[1]);"
    "from orchestrator.compile.worker import serve; serve()"
)
_READ_SIZE = 1 << 17


class WorkerLostError(OrchError):
    kind = "orch/compile-worker-lost"


class Place(Protocol):
    """It serves one request at a time."""

    async def compile(self, request: CompileRequest, ask: AskQuery) -> CompileResult:
        """If this is cancelled the work is ended, and the next request starts afresh."""

    async def aclose(self) -> None: ...


class ThisProcess:
    def __init__(self) -> None:
        self._compilers: dict[CodePaths, Compiler] = {}

    def compiler(self, paths: CodePaths) -> Compiler:
        if paths not in self._compilers:
            self._compilers[paths] = Compiler(paths)
        return self._compilers[paths]

    async def compile(self, request: CompileRequest, ask: AskQuery) -> CompileResult:
        def work() -> CompileResult:
            return self.compiler(request.recipe.paths).compile(request, ask)

        try:
            return await trio.to_thread.run_sync(work, abandon_on_cancel=True)
        except trio.Cancelled:
            # A thread cannot be killed. Without its Ruby it soon ends, by an error or a limit.
            await self.aclose()
            raise

    async def aclose(self) -> None:
        compilers, self._compilers = self._compilers, {}
        for compiler in compilers.values():
            compiler.close()


class WorkerProcess:
    def __init__(self) -> None:
        self._process: trio.Process | None = None
        self._recipe: Recipe | None = None

    async def start(self) -> None:
        """Returns once the worker has loaded orch."""
        self._recipe = None
        try:
            self._process = await trio.lowlevel.open_process(
                [sys.executable, "-P", "-c", _START_WORKER, json.dumps(list(map(str, sys.path)))],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                # Ctrl-C is for orch to act on, and the worker's Ruby can be ended with it.
                start_new_session=True,
            )
        except OSError as error:
            raise WorkerLostError(f"Cannot start a process to compile in: {error}") from None
        await self._exchange(b"")

    async def compile(self, request: CompileRequest, ask: AskQuery) -> CompileResult:
        if self._process is None or self._process.poll() is not None:
            await self.aclose()
            await self.start()
        # A plan's variables can be large, so they are sent once for all hosts.
        recipe = b"" if request.recipe is self._recipe else encode(request.recipe)
        self._recipe = request.recipe
        reply = await self._exchange(recipe + encode(request.host))
        while isinstance(reply, Question):
            try:
                # An answer may wait for other threads, so it takes no place from them.
                answer: object = await trio.to_thread.run_sync(
                    ask, reply, abandon_on_cancel=True, limiter=trio.CapacityLimiter(1)
                )
            except OrchError as error:
                answer = error
            except BaseException:
                await self.aclose()  # It would take the next request for its answer.
                raise
            reply = await self._exchange(encode(answer))
        if isinstance(reply, Exception):
            raise reply
        assert isinstance(reply, CompileResult)
        return reply

    async def aclose(self) -> None:
        process, self._process = self._process, None
        if process is None:
            return
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        with trio.CancelScope(shield=True):
            await process.wait()
            for stream in (process.stdin, process.stdout):
                assert stream is not None
                await stream.aclose()

    async def _exchange(self, data: bytes) -> Any:
        process = self._process
        assert process and process.stdin
        try:
            await process.stdin.send_all(data)
            return pickle.loads(await self._read_reply())
        except (trio.BrokenResourceError, EOFError):
            await self.aclose()
            code = process.returncode or 0
            how = f"was killed by signal {-code}" if code < 0 else f"ended with exit code {code}"
            raise WorkerLostError(f"The process that compiled this catalog {how}") from None
        except trio.Cancelled:
            await self.aclose()
            raise

    async def _read_reply(self) -> bytearray:
        """In as few reads as may be. Nothing follows a reply until the worker is sent more."""
        assert self._process and self._process.stdout
        data = bytearray()
        while len(data) < LENGTH.size or len(data) < LENGTH.size + LENGTH.unpack_from(data)[0]:
            if not (chunk := await self._process.stdout.receive_some(_READ_SIZE)):
                raise EOFError
            data += chunk
        return data[LENGTH.size :]

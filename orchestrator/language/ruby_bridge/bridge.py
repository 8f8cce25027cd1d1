"""The Ruby of one codebase: a process that starts on first need, and serves a host at a time."""

import contextlib
import shutil
import threading
from collections.abc import Callable
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from orchestrator.errors import InputError, OrchError, Position
from orchestrator.language.compiled import TypeSignature
from orchestrator.language.evaluation.calls import CallSite
from orchestrator.language.evaluation.function import Block
from orchestrator.language.modules import Modules
from orchestrator.language.resource_types import ruby_signature
from orchestrator.language.ruby_bridge import erb, functions, resource_types
from orchestrator.language.ruby_bridge.conversation import Conversation
from orchestrator.language.ruby_bridge.process import RubyProcess, RubyUnavailable
from orchestrator.language.values import PuppetError
from orchestrator.textfiles import read_text

# Ruby may ask back, and the answer may need Ruby again, perhaps on another thread's stack.
_ONGOING: ContextVar[Conversation | None] = ContextVar("ongoing", default=None)


class RubyBridge:
    def __init__(
        self, modules: Modules, find_ruby: Callable[[], str], release: str, only_reads: bool = False
    ) -> None:
        self._only_reads = only_reads
        self._release = release
        self._modules = modules
        self._find_ruby = find_ruby
        self._why_no_ruby: str | None = None
        self._lock = threading.Lock()
        self._process: RubyProcess | None = None
        self._last: Conversation | None = None

    def call(
        self, site: CallSite, name: str, path: Path, arguments: list[Any], block: Block | None
    ) -> Any:
        return functions.call(self._talk, site, name, path, arguments, block)

    def render(self, site: CallSite, source: str, path: str | None) -> str:
        return erb.render(self._talk, site, source, path)

    def signature(self, name: str, path: Path) -> TypeSignature:
        loaded = resource_types.loaded_signature(self._talk, name, path)
        return loaded or ruby_signature(name, read_text(path))

    def check_syntax(self, source: str, path: Path) -> None:
        def work(conversation: Conversation) -> Any:
            said = conversation.request("The template", ["check", source], lambda *_: None)
            return conversation.wire.decode(said)

        try:
            fault = self._talk("The template", None, work)
        except PuppetError as error:
            raise InputError(str(error), Position(str(path))) from None
        if fault:
            raise InputError(fault[1], Position(str(path), fault[0]))

    def start_early(self) -> None:
        """Let Ruby load meanwhile, unless it needs a download. A failure shows at first use."""
        if shutil.which("ruby") and self._lock.acquire(blocking=False):
            try:
                with contextlib.suppress(RubyUnavailable):
                    self._process = self._process or self._start()
            finally:
                self._lock.release()

    def close(self) -> None:
        """Safe from any thread. Code that is waiting for Ruby fails."""
        if self._process:
            self._process.close()

    def _talk(self, subject: str, host: object, work: Callable[[Conversation], Any]) -> Any:
        try:
            ongoing = _ONGOING.get()
            if ongoing and ongoing is self._last:
                return work(ongoing)
            with self._lock:
                self._last = conversation = self._conversation_about(host)
                outer = _ONGOING.set(conversation)
                try:
                    return work(conversation)
                finally:
                    _ONGOING.reset(outer)
        except RubyUnavailable as error:
            raise PuppetError(f"{subject} {error}") from None

    def _start(self) -> RubyProcess:
        return RubyProcess(self._program(), self._release, self._only_reads)

    def _program(self) -> str:
        """Finding one may take a download, which is not tried again for each host."""
        if self._why_no_ruby is None:
            try:
                return self._find_ruby()
            except OrchError as error:
                self._why_no_ruby = error.message
        raise RubyUnavailable(f"needs Ruby. {self._why_no_ruby}")

    def _conversation_about(self, host: object) -> Conversation:
        if self._process is None or not self._process.usable:
            self.close()
            self._process = self._start()
        elif self._last and self._last.process is self._process and host in (None, self._last.host):
            return self._last
        return Conversation(self._process, host, self._modules)

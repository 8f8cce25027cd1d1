"""The runner's life: greet, answer the controller's requests, and leave when there are no more."""

import importlib
import os
import signal
from typing import Any, Callable, Dict, List

from . import state
from .channel import PROTOCOL_VERSION, Channel
from .errors import Failure, Stopped, describe
from .facts import collect
from .facts.external import gather_external


def _stop(number: int, frame: object) -> None:
    # Cleaning up must not itself be cut short by a second signal.
    for other in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(other, lambda *_: None)
    raise Stopped


class Server:
    """The requests, and what they leave for each other."""

    def __init__(self, channel: Channel, add_modules: Callable[[bytes], None]) -> None:
        self._channel = channel
        self._add_modules = add_modules
        self._facts: Dict[str, Any] = {}
        self._ruby_helper: Any = None
        self._lent_ruby: Any = None
        self.requests: Dict[str, Callable[[Dict[str, Any]], None]] = {
            "greet": lambda _: channel.send({"event": "done"}),
            "facts": self._gather_facts,
            "ruby_facts": self._resolve_ruby_facts,
            "resources": self._list_resources,
            "apply": self._apply,
            "lend_ruby": self._lend_ruby,
            "clean": self._clean,
        }

    def close(self) -> None:
        if self._ruby_helper:
            self._ruby_helper.close()
        if self._lent_ruby:
            self._lent_ruby.close()

    def _gather_facts(self, request: Dict[str, Any]) -> None:
        self._facts = collect(request)
        failures: List[str] = []
        external = gather_external(request["programs"], failures.append)
        reply = {"facts": self._facts, "external": external, "failures": failures}
        used_ruby = os.path.exists(state.ruby_mark())
        self._channel.send({"event": "facts", "used_ruby": used_ruby, **reply})

    def _apply(self, request: Dict[str, Any]) -> None:
        if self._ruby_helper and not request.get("ruby"):
            self._ruby_helper.dismiss()
        self._add_modules(b"".join(self._channel.receive_chunks()))
        from .run import apply_steps

        apply_steps(request, self._facts, self._channel, lambda: self._helper(request))

    def _resolve_ruby_facts(self, request: Dict[str, Any]) -> None:
        self._add_modules(b"".join(self._channel.receive_chunks()))
        _ruby_module("facts").resolve(request, self._helper(request), self._channel)

    def _list_resources(self, request: Dict[str, Any]) -> None:
        self._add_modules(b"".join(self._channel.receive_chunks()))
        _ruby_module("listing").list_resources(request, self._helper(request), self._channel)

    def _lend_ruby(self, request: Dict[str, Any]) -> None:
        self._add_modules(b"".join(self._channel.receive_chunks()))
        self._lent_ruby = _ruby_module("lending").Loan(self._channel, request["keep"])
        self._lent_ruby.offer(request["helper"])

    def _clean(self, request: Dict[str, Any]) -> None:
        self._add_modules(b"".join(self._channel.receive_chunks()))
        _ruby_module("cleaning").clean(self._channel)

    def _helper(self, request: Dict[str, Any]) -> Any:
        if self._ruby_helper is None:
            self._ruby_helper = _ruby_module("helper").Helper(self._channel, request["ruby"])
        return self._ruby_helper


def _ruby_module(name: str) -> Any:
    """By name, so that the controller sends this code only to hosts that need it."""
    return importlib.import_module(f".ruby.{name}", __package__)


def serve(add_modules: Callable[[bytes], None], bytecode: bool) -> None:
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(number, _stop)
    os.umask(0o022)
    channel = Channel()
    server = Server(channel, add_modules)
    requests = server.requests
    try:
        hello = {"protocol": PROTOCOL_VERSION, "binary": True, "bytecode": bytecode}
        channel.send({"event": "hello", "requests": list(requests), **hello}, urgent=False)
        while True:
            request = channel.receive()
            try:
                requests[request["op"]](request)
            except (Failure, OSError) as error:
                kind = getattr(error, "kind", "runner-error")
                channel.send({"event": "error", "kind": kind, "message": describe(error)})
            else:
                if request["op"] == "apply":
                    break  # Nothing follows it, and waiting to be told so would cost a round trip.
    except Stopped:
        pass
    finally:
        server.close()

"""Requests to Ruby, during which Ruby may ask back, and so on to any depth."""

import re
from collections.abc import Callable
from typing import Any

from orchestrator.errors import InputError
from orchestrator.language.modules import Modules
from orchestrator.language.ruby_bridge.process import RubyProcess
from orchestrator.language.ruby_bridge.wire import Wire
from orchestrator.language.values import PuppetError

# Takes the name and the encoded arguments of a question from Ruby; gives the encoded answer.
Answer = Callable[[str, list[Any]], Any]


class RubyFailure(PuppetError):
    """Ruby code raised an exception."""

    def __init__(self, where: str, said: str) -> None:
        super().__init__(f"{where}: {said}")
        # Ruby's own errors quote data. What the code raises itself may be data throughout.
        is_rubys_own = re.search(r" \((?!RuntimeError)[\w:]+\)$", said)
        self.quoted_data = " ".join(re.findall(r'"[^"]*"', said)) if is_rubys_own else said


class Conversation:
    """Ruby's attention to one host. Starting another makes it forget this one."""

    def __init__(self, process: RubyProcess, host: object, modules: Modules) -> None:
        self.process = process
        self.host = host
        self.wire = Wire()
        process.exchange(["begin", [str(path / "lib") for path in modules.paths.values()]])

    def request(self, subject: str, message: list[Any], answer: Answer) -> Any:
        reply = self.process.exchange(message)
        while reply[0] not in ("return", "raise"):
            reply = self.process.exchange(self._answer(reply, answer))
        if reply[0] == "return":
            return reply[1]
        _, text, place, cause = reply
        error = None if cause is None else self.wire.held(cause)
        if error is not None and not isinstance(error, PuppetError):
            raise error
        raise RubyFailure(f"{subject} failed{f' at {place}' if place else ''}", text)

    def _answer(self, question: list[Any], answer: Answer) -> list[Any]:
        try:
            return ["return", answer(question[0], question[1:])]
        except Exception as error:
            # Ruby may rescue a manifest's fault. The rest, `return()` for one, only passes through.
            kind = "fault" if isinstance(error, (PuppetError, InputError)) else type(error).__name__
            text = error.message if isinstance(error, InputError) else str(error)
            return ["raise", kind, text, self.wire.hold(error)]
        except BaseException:
            self.process.close()
            raise


# Runs some work in a conversation about a host. The text names the work in an error.
Talk = Callable[[str, object, Callable[[Conversation], Any]], Any]

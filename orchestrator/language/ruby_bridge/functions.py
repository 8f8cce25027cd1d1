"""Calls a module's Ruby function. Ruby tells its signatures, and the types are checked here."""

import re
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import msgspec

from orchestrator.language import types
from orchestrator.language.evaluation.calls import CallSite
from orchestrator.language.evaluation.function import Block
from orchestrator.language.memo import exact_bytes
from orchestrator.language.ruby_bridge.conversation import Conversation, Talk
from orchestrator.language.ruby_bridge.outcomes import RecordedQuestions, recall
from orchestrator.language.ruby_bridge.questions import Questions
from orchestrator.language.values import PuppetError, Type


class _Dispatch(msgspec.Struct):
    parameters: list[list[str]]  # each is a type's text and a name
    least: int
    most: int | None
    block: str  # none, optional or required
    block_sizes: list[int] | None  # the least and most arguments that a block is given
    returns: str | None

    def complaint(
        self, arguments: list[Any], block: Block | None, parse: Callable[[str], Type]
    ) -> str | None:
        count = len(arguments)
        if count < self.least or (self.most is not None and count > self.most):
            wanted = f"between {self.least} and {self.most}"
            if self.most in (None, self.least):
                wanted = f"at least {self.least}" if self.most is None else str(self.least)
            return f"expects {wanted} argument(s), got {count or 'none'}"
        for index, argument in enumerate(arguments):
            text, name = self.parameters[min(index, len(self.parameters) - 1)]
            if not parse(text).is_instance(argument):
                return f"parameter '{name}' {types.mismatch(parse(text), argument)}"
        if self.block == ("none" if block else "required"):
            return "does not expect a block" if block else "expects a block"
        if block and self.block_sizes:
            least, most = self.block_sizes
            if not any(map(block.accepts, range(least, most + 1))):
                return f"expects a block with {least} parameter(s), got {block.arity}"
        return None


class _Signatures:
    def __init__(self, description: dict[str, Any]) -> None:
        self._dispatches = [_Dispatch(**each) for each in description["dispatches"]]
        self.dispatches_itself: bool = description["dispatches_itself"]
        self.repeats: bool = description["repeats"]
        pairs = (text.partition("=") for text in description["local_types"])
        self._local_texts = {name.strip(): text.strip() for name, _, text in pairs}
        self._parsed: dict[str, Type] = {}

    def _find(self, site: CallSite, name: str) -> Type | None:
        if name not in self._local_texts:
            return site.find_type(name)
        if name not in self._parsed:
            self._parsed[name] = types.Alias(
                name, lambda: self._parse(site, self._local_texts[name])
            )
        return self._parsed[name]

    def _parse(self, site: CallSite, text: str) -> Type:
        if text not in self._parsed:
            self._parsed[text] = types.parse(text, partial(self._find, site))
        return self._parsed[text]

    def choose(self, site: CallSite, name: str, arguments: list[Any], block: Block | None) -> int:
        complaints: dict[str, None] = {}
        for index, dispatch in enumerate(self._dispatches):
            complaint = dispatch.complaint(arguments, block, partial(self._parse, site))
            if complaint is None:
                return index
            complaints[complaint] = None
        raise PuppetError(f"'{name}' {'; or '.join(complaints)}")

    def check_result(self, site: CallSite, name: str, index: int, value: Any) -> None:
        text = self._dispatches[index].returns
        if text and not (expected := self._parse(site, text)).is_instance(value):
            raise PuppetError(f"value returned from '{name}' {types.mismatch(expected, value)}")


class _CallQuestions(RecordedQuestions):
    """A function with a `call` method of its own changes its arguments before they are matched."""

    choose: Callable[[list[Any]], int]

    def ask_dispatch(self, arguments: list[Any]) -> int:
        return self.choose(arguments)


@lru_cache(maxsize=4096)
def _has_instance_variable(source: str) -> bool:
    """Documentation is full of tags such as `@param`, so plain comments are left out."""
    return "@" in re.sub(r"(?m)^[ \t]*# [^#\n]*$", "", source)


def call(
    talk: Talk, site: CallSite, name: str, path: Path, arguments: list[Any], block: Block | None
) -> Any:
    subject = f"The Ruby function '{name}'"

    def work(conversation: Conversation) -> Any:
        source = site.evaluator.loader.modules.ruby_source(path)
        wire, loaded = conversation.wire, conversation.process.functions
        if path not in loaded:
            loading = Questions(conversation, site, source)
            loaded[path] = _Signatures(loading.request(subject, "load", name, str(path)))
            if not loaded[path].repeats:
                conversation.process.outcomes.clear()
        signatures = loaded[path]
        if not signatures.repeats:
            site.evaluator.is_pure = False
        questions = _CallQuestions(conversation, site, source)
        questions.choose = partial(signatures.choose, site, name, block=block)
        index = None if signatures.dispatches_itself else questions.choose(arguments)
        # An instance variable would outlast the call.
        can_keep = signatures.repeats and block is None and not _has_instance_variable(source)
        inputs = exact_bytes((str(path), index, arguments)) if can_keep else None
        if known := recall(inputs, conversation, site):
            value = known.value
        else:
            held = [wire.hold(block), block.arity] if block else None
            given = questions.encode(arguments)
            value = questions.request(
                subject, "call", str(path), index, questions.scope, given, held
            )
            if inputs:
                questions.keep(inputs, value)
        if index is not None:
            signatures.check_result(site, name, index, value)
        return value

    return talk(subject, site.evaluator, work)

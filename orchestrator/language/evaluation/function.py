"""A built-in function: its signatures, and choosing the one that fits a call."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeVar

from orchestrator.language import types
from orchestrator.language.memo import Memo
from orchestrator.language.values import PuppetError, Type

if TYPE_CHECKING:
    from orchestrator.language.evaluation.calls import CallSite


class Block(Protocol):
    """A lambda. Calling it checks its parameters' types and handles `next()`."""

    @property
    def arity(self) -> int:
        """The number of parameters that it declares."""

    def accepts(self, count: int) -> bool:
        """Whether it can be called with that many arguments."""

    def __call__(self, *arguments: Any) -> Any: ...


class BreakSignal(Exception):
    """Raised by `break()`, and caught by the function that iterates."""


class Unported(PuppetError):
    """A port cannot do this, and has done nothing. The module's own function may be able to."""


class Misfit(Unported):
    """The arguments fit none of a function's signatures."""


# Puppet's own functions win over any module's. A `port` of stdlib's stands in for a module's only
# if it is known to equal it. An `attribute` of an object, as in `$uri.host`, leaves its name free.
Origin = Literal["core", "port", "attribute"]
BlockUse = Literal["none", "optional", "required"]
# True if a call gives the same result whenever it is repeated. A test of the arguments may decide.
Purity = bool | Callable[..., bool]
_Body = TypeVar("_Body", bound=Callable[..., Any])


@dataclass
class Overload:
    signature: str
    body: Callable[..., Any]
    context: bool
    block: BlockUse
    legacy: bool
    pure: Purity
    parse: Callable[[str], Type] = types.parse

    @cached_property
    def shape(self) -> tuple[list[Type], int, float]:
        """The parameters' types, and the least and most arguments."""
        parts = [""] if self.signature else []
        depth = 0
        for piece in re.split(r"([][,])", self.signature):
            depth += (piece == "[") - (piece == "]")
            if piece == "," and depth == 0:
                parts.append("")
            elif piece:
                parts[-1] += piece
        least = sum(part[-1] not in "?*" for part in parts)
        most = float("inf") if self.signature.endswith("*") else len(parts)
        return [self.parse(part.rstrip("?*")) for part in parts], least, most

    def misfit(self, arguments: list[Any]) -> int | None:
        """The index of the first argument of a wrong type."""
        expected = self.shape[0]
        last = len(expected) - 1
        for index, argument in enumerate(arguments):
            if not expected[index if index < last else last].is_instance(argument):
                return index
        return None

    def takes(self, count: int, block: Block | None) -> bool:
        _, least, most = self.shape
        return least <= count <= most and self.block != ("required" if block is None else "none")

    def complaint(self, arguments: list[Any], block: Block | None) -> str:
        expected, least, most = self.shape
        if not least <= len(arguments) <= most:
            wanted = f"between {least} and {most}" if least < most else str(least)
            if most == float("inf"):
                wanted = f"at least {least}"
            noun = "argument" if wanted in ("1", "at least 1") else "arguments"
            return f"expects {wanted} {noun}, got {len(arguments) or 'none'}"
        index = self.misfit(arguments)
        if index is None:
            return "expects a block" if block is None else "does not expect a block"
        mismatch = types.mismatch(expected[min(index, len(expected) - 1)], arguments[index])
        return f"argument {index + 1} {mismatch}"


@dataclass
class Function:
    name: str
    overloads: list[Overload] = field(default_factory=list)
    origin: Origin = "core"

    @cached_property
    def needs_only_arguments(self) -> bool:
        return all(each.pure is True and not each.context for each in self.overloads)

    @cached_property
    def _results(self) -> Memo[Any]:
        return Memo(1 << 19)

    def __call__(self, context: CallSite, arguments: list[Any], block: Block | None = None) -> Any:
        if block is not None or not self.needs_only_arguments or {*map(type, arguments)} != {str}:
            return self._run(context, arguments, block)
        # Such calls as `versioncmp($release, '9')` repeat, within a host's compile and for each.
        key = tuple(arguments)
        if (result := self._results.get(key)) is None:
            result = self._run(context, arguments, block)
            if type(result) in (str, int, bool):
                self._results.keep(key, result, sum(map(len, arguments)) + len(str(result)))
        return result

    def _run(self, context: CallSite, arguments: list[Any], block: Block | None) -> Any:
        if self.overloads[0].legacy:
            arguments = ["" if each is None else each for each in arguments]
        for overload in self.overloads:
            if overload.takes(len(arguments), block) and overload.misfit(arguments) is None:
                if overload.pure is not True and not (overload.pure and overload.pure(*arguments)):
                    context.evaluator.is_pure = False
                given = [context, *arguments] if overload.context else arguments
                if block is None:
                    return overload.body(*given)
                return overload.body(*given, block=block)
        near = [each for each in self.overloads if each.takes(len(arguments), block)]
        complaints = dict.fromkeys(
            each.complaint(arguments, block) for each in near or self.overloads
        )
        raise Misfit(f"'{self.name}' {'; or '.join(complaints)}")


class FunctionTable(dict[str, Function]):
    """Functions that manifests do not have, whose signatures may name further types."""

    def __init__(self, find_type: Callable[[str], Type | None]) -> None:
        self._parse = partial(types.parse, find_type=find_type)

    def declare(
        self,
        names: str,
        signature: str,
        *,
        context: bool = False,
        block: BlockUse = "none",
        pure: Purity = False,
    ) -> Callable[[_Body], _Body]:
        def declare(body: _Body) -> _Body:
            overload = Overload(signature, body, context, block, False, pure, self._parse)
            for name in names.split():
                self.setdefault(name, Function(name)).overloads.append(overload)
            return body

        return declare

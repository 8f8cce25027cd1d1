"""Asking a host at once for the Ruby facts that the same code read on it last time.

That spares the compile which only finds out which they are. While the first host answers, it is
compiled with the values that it gave last time, and that result counts if it gives them again.
"""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import trio

from orchestrator.actions.ruby_facts import RubyFacts, note_news, with_answer
from orchestrator.actions.runner.protocol import ResolvedFacts
from orchestrator.actions.runner.session import RunnerSession
from orchestrator.compile.request import HostProfile
from orchestrator.compile.result import CompileResult
from orchestrator.errors import OrchError
from orchestrator.fleet.action import Visit
from orchestrator.language.memo import exact_bytes
from orchestrator.language.ruby_facts import ANY_NAME

if TYPE_CHECKING:
    from orchestrator.language.disk_cache import Entry

_FORMAT = b"1"
_REPORTED_BY_RUNNER = "orch/runner-error"
Attempt = Callable[[HostProfile], Awaitable[CompileResult]]
# A target's Ruby facts as the store has them, by its name. It may block.
LastFacts = Callable[[str], dict[str, Any]]


class ExpectedFacts:
    def __init__(self, ruby: RubyFacts, code: str, last_facts: LastFacts | None) -> None:
        """`code` is a text that tells this code from other code for the same targets."""
        self._ruby = ruby
        self._code = code
        self._last_facts = last_facts

    def __reduce__(self) -> tuple[Any, ...]:
        """A cluster's worker has no store."""
        return ExpectedFacts, (self._ruby, self._code, None)

    async def settle(
        self, runner: RunnerSession, visit: Visit, host: HostProfile, attempt: Attempt
    ) -> tuple[HostProfile, CompileResult]:
        """As `RubyFacts.settle`."""
        if host.can_be_asked:  # A further round, for other hosts' exports.
            return await self._ruby.settle(runner, visit, host, attempt)
        remembered = self._recall(visit) if runner.used_ruby else []
        host = self._ruby.with_ruby(runner, host)
        names = [name for name in remembered if self._would_ask(name, host)]
        guessed: CompileResult | None = None
        wanted: set[str] = set()

        async def noted_attempt(host: HostProfile) -> CompileResult:
            nonlocal guessed
            result, guessed = guessed or await attempt(host), None
            wanted.update(result.wanted_facts)
            return result

        await self._ruby.start_early(runner, visit)
        if names:
            host, guessed = await self._ask_ahead(runner, visit, host, names, attempt)
        try:
            host, result = await self._ruby.settle(runner, visit, host, noted_attempt)
        except OrchError:
            self._remember(visit, remembered, [])
            raise
        wanted.update(name for name in names if {name, ANY_NAME} & result.names_read)
        self._remember(visit, remembered, [] if ANY_NAME in wanted else sorted(wanted))
        return host, result

    def _would_ask(self, name: str, host: HostProfile) -> bool:
        is_open = name not in host.facts or name in host.unsettled_facts
        return host.can_be_asked and is_open and self._ruby.defines(name)

    async def _ask_ahead(
        self,
        runner: RunnerSession,
        visit: Visit,
        host: HostProfile,
        names: list[str],
        attempt: Attempt,
    ) -> tuple[HostProfile, CompileResult | None]:
        """The host with its answer, and its result if that was guessed rightly."""
        # Later hosts would wait for a compile that a changed value makes useless.
        last_facts, self._last_facts = self._last_facts, None
        guess: dict[str, Any] = {}
        result: CompileResult | None = None
        failure: Exception | None = None
        answer: ResolvedFacts | None = None

        async def compile_meanwhile(last_facts: LastFacts) -> None:
            nonlocal guess, result, failure
            try:
                guess = await trio.to_thread.run_sync(
                    last_facts, visit.target.name, abandon_on_cancel=True
                )
                result = await attempt(_answered(host, names, guess))
            except OrchError:
                pass  # If the guess was right, the compile that counts fails in the same way.
            except Exception as error:
                failure = error

        async with trio.open_nursery() as nursery:
            if last_facts:
                nursery.start_soon(compile_meanwhile, last_facts)
            try:
                answer = await self._ruby.ask(runner, visit, host.facts, names)
            except Exception as error:
                # A fact that fails matters only if the code still reads it, and so asks again.
                if getattr(error, "kind", None) != _REPORTED_BY_RUNNER:
                    failure = error
                    nursery.cancel_scope.cancel()
        if failure:
            raise failure
        if answer is None or answer.unavailable:
            return host, None
        given, expected = (exact_bytes([*map(it.get, names)]) for it in (answer.facts, guess))
        answered = _answered(host, names, answer.facts)
        note_news(visit, host.facts, answered.facts)
        return answered, result if given and given == expected else None

    def _recall(self, visit: Visit) -> list[str]:
        return (self._entry(visit).read() or b"").decode().splitlines()

    def _remember(self, visit: Visit, before: list[str], names: list[str]) -> None:
        if names != before:
            self._entry(visit).write("\n".join(names).encode(errors="replace"))

    def _entry(self, visit: Visit) -> "Entry":
        from orchestrator.language.disk_cache import Entry

        return Entry(_FORMAT, f"facts of {visit.target.name!r}", self._code)


def _answered(host: HostProfile, names: list[str], values: dict[str, Any]) -> HostProfile:
    answer = ResolvedFacts(facts={name: values.get(name) for name in names})
    facts = with_answer(host.facts, names, answer, host.unsettled_facts)
    return replace(host, facts=facts, unsettled_facts=host.unsettled_facts.difference(names))

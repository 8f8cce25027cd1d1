"""Resolving, on the target, the facts that modules define in Ruby and that the code reads.

Which those are shows only when the code is evaluated, and a value may lead to further reads. So
evaluating and asking take turns. Each turn asks for more widely, which keeps the turns few.
"""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from orchestrator.actions.apply import defaults
from orchestrator.actions.runner.answers import receive_answer
from orchestrator.actions.runner.protocol import ProtocolError, ResolvedFacts
from orchestrator.actions.runner.session import RunnerSession
from orchestrator.catalog.payload import Payload
from orchestrator.errors import OrchError
from orchestrator.facts.legacy import with_legacy_facts
from orchestrator.fleet.action import Visit
from orchestrator.fleet.events import OutputKind
from orchestrator.language.host import missing_facts
from orchestrator.language.modules import Modules
from orchestrator.language.ruby_facts import ANY_NAME

if TYPE_CHECKING:
    from orchestrator.catalog.libraries import Libraries
    from orchestrator.compile.request import HostProfile

_TURN_FOR_WHOLE_MODULES = 2
_TURN_FOR_ALL = 3
_MOST_MESSAGES = 1000
_NAMES_OF_HOST = ("domain", "fqdn", "hostname", "networking")


class _Attempt(Protocol):
    @property
    def wanted_facts(self) -> frozenset[str]: ...


_Result = TypeVar("_Result", bound=_Attempt)


@dataclass(frozen=True, kw_only=True)
class RubySettings:
    """How Ruby runs on a target."""

    keep: bool = False  # whether what is sent may stay there
    cloud_facts: bool = False
    timeout: float | None = None

    def for_runner(self, facts: dict[str, Any]) -> dict[str, Any]:
        known = with_legacy_facts({name: each for name, each in facts.items() if name != ANY_NAME})
        in_cloud = missing_facts.CLOUD_FACTS.intersection(missing_facts.only_from_facter(facts))
        # Elsewhere there is no metadata service, so these are absent without any asking.
        absent = () if self.cloud_facts else missing_facts.CLOUD_FACTS - in_cloud
        return {
            "keep": self.keep,
            "cloud_facts": self.cloud_facts,
            "read_timeout": self.timeout or defaults.RUBY_READ_TIMEOUT,
            "change_timeout": self.timeout or defaults.RUBY_CHANGE_TIMEOUT,
            "facts": dict.fromkeys(absent) | known,
        }


class RubyFacts:
    """One serves all the targets of an action, so that each learns from those before it."""

    def __init__(self, modules: Modules, settings: RubySettings) -> None:
        self._modules = modules
        self.settings = settings
        # By each fact that a host wanted first: all that such hosts have gone on to want.
        self._learned: dict[str, set[str]] = defaultdict(set)
        self._has_compiled = False

    def __reduce__(self) -> tuple[Any, ...]:
        return RubyFacts, (self._modules, self.settings)

    @cached_property
    def _libraries(self) -> "Libraries":
        from orchestrator.catalog.libraries import Libraries

        return Libraries(self._modules)

    def defines(self, name: str) -> bool:
        if name in missing_facts.CLOUD_FACTS:
            return self.settings.cloud_facts
        return not missing_facts.is_gathered(name) and bool(self._libraries.of_fact(name))

    async def start_early(self, runner: RunnerSession, visit: Visit) -> None:
        """Have a host that needed Ruby last time load it during the first, slow compile.

        No module's code is run. Later compiles are too quick to be worth the exchange.
        """
        if runner.used_ruby and not self._has_compiled and self._modules.paths:
            await self.ask(runner, visit, {}, ())

    def with_ruby(self, runner: RunnerSession, host: "HostProfile") -> "HostProfile":
        """The profile that lets a compile ask for facts, if this runner can resolve them."""
        if host.can_be_asked or not runner.serves("ruby_facts"):
            return host
        own = with_legacy_facts(host.facts).keys() - runner.facts_of_others
        unsettled = missing_facts.replaceable_facts(own, self._modules)
        return replace(host, can_be_asked=True, unsettled_facts=unsettled)

    async def settle(
        self,
        runner: RunnerSession,
        visit: Visit,
        host: "HostProfile",
        attempt: Callable[["HostProfile"], Awaitable[_Result]],
    ) -> tuple["HostProfile", _Result]:
        """Repeat `attempt` with more facts until it wants none."""
        host = self.with_ruby(runner, host)
        first: frozenset[str] = frozenset()
        unavailable: dict[str, str] = {}
        turn = 0
        result = await attempt(replace(host, may_stop_early=True))
        self._has_compiled = True
        while wanted := result.wanted_facts:
            _refuse(unavailable, wanted)
            is_news = bool(first) or not wanted <= self._learned.keys()
            first = first or wanted
            learned = set(wanted).union(*(self._learned[name] for name in first))
            learned |= self._wider(learned, turn)
            for name in first:
                self._learned[name] |= learned
            names = {name for name in learned if name not in host.facts} | wanted
            answer = await self.ask(runner, visit, host.facts, names)
            unavailable |= answer.unavailable
            _refuse(unavailable, wanted)
            facts = with_answer(
                host.facts, names - unavailable.keys(), answer, host.unsettled_facts
            )
            note_news(visit, host.facts, facts)
            if ANY_NAME in names:
                self._note_all_resolved(visit, facts, unavailable)
            host = replace(host, facts=facts, unsettled_facts=host.unsettled_facts - names)
            turn += is_news  # An attempt that stopped early has shown nothing of this host's needs.
            result = await attempt(host)
        return host, result

    async def add(
        self, runner: RunnerSession, visit: Visit, facts: dict[str, Any], names: Collection[str]
    ) -> dict[str, Any]:
        """The facts with those of `names` that the host has. `*` stands for all."""
        if not runner.serves("ruby_facts"):
            listed = ", ".join(sorted(set(names) - {ANY_NAME})) or "modules' facts"
            visit.emit(
                OutputKind.WARNING, f"without Puppet or OpenVox, a Windows host lacks {listed}"
            )
            return facts
        answer = await self.ask(runner, visit, facts, names)
        for name, cause in answer.unavailable.items():
            visit.emit(OutputKind.WARNING, f"the fact '{name}' cannot be had: {cause}")
        more = with_answer(facts, (), answer, ())
        absent = dict.fromkeys(set(names) - more.keys() - answer.unavailable.keys() - {ANY_NAME})
        note_news(visit, facts, more | absent)
        if ANY_NAME in names:
            self._note_all_resolved(visit, more, answer.unavailable)
        return more

    def _note_all_resolved(
        self, visit: Visit, facts: dict[str, Any], unavailable: Collection[str]
    ) -> None:
        """By name, since `*` alone would also vouch for the facts of modules that come later."""
        known = {*with_legacy_facts(facts), *unavailable}
        absent = missing_facts.unresolved_facts(known, self._modules)
        visit.learned.module_facts |= dict.fromkeys([*absent, ANY_NAME])

    def _wider(self, names: set[str], turn: int) -> set[str]:
        if turn < _TURN_FOR_WHOLE_MODULES:
            return set()
        if turn >= _TURN_FOR_ALL:
            return {ANY_NAME}
        owners = {module for name in names for module in self._libraries.of_fact(name)}
        theirs = (name for module in owners for name in self._modules.ruby_facts[module])
        return {name for name in theirs if ANY_NAME not in name and self.defines(name)}

    async def ask(
        self, runner: RunnerSession, visit: Visit, facts: dict[str, Any], names: Collection[str]
    ) -> ResolvedFacts:
        payload = Payload()
        modules = {module for name in names for module in self._libraries.of_fact(name)}
        ruby = self._libraries.offer(modules, payload) | self.settings.for_runner(facts)
        request = {"op": "ruby_facts", "names": sorted(names), "ruby": ruby}
        await runner.send_with_code(request, frozenset({"ruby.facts"}))
        answer = await receive_answer(runner, visit, payload, _MOST_MESSAGES)
        if not isinstance(answer, ResolvedFacts):
            raise ProtocolError("the target did not answer with its modules' facts")
        if ANY_NAME not in names:
            answer.facts = {name: answer.facts.get(name) for name in names}
        return answer


def with_answer(
    facts: dict[str, Any], asked: Collection[str], answer: ResolvedFacts, unsettled: Collection[str]
) -> dict[str, Any]:
    """A module's fact replaces nothing but a core fact. What was asked for in vain is None."""
    # Hierarchies pick a node's own data by its names, so the target cannot add one unchecked.
    barred = {"clientcert", *(name for name in _NAMES_OF_HOST if name not in unsettled)}
    found = {
        name: value
        for name, value in answer.facts.items()
        if value is not None and name not in barred
    }
    settled = with_legacy_facts(facts).keys() - set(unsettled)
    absent = dict.fromkeys(name for name in asked if name not in settled and name not in unsettled)
    return facts | absent | {name: value for name, value in found.items() if name not in settled}


def note_news(visit: Visit, before: dict[str, Any], after: dict[str, Any]) -> None:
    visit.learned.module_facts |= {
        name: value
        for name, value in after.items()
        if name not in before or before[name] is not value
    }


def _refuse(unavailable: dict[str, str], wanted: frozenset[str]) -> None:
    for name in sorted(wanted & unavailable.keys()):
        raise OrchError(
            f"The code reads the fact '{name}', which cannot be had: {unavailable[name]}\n"
            "You can also set it under 'facts' in the inventory, or in facts.d.",
            kind="orch/missing-input",
        )

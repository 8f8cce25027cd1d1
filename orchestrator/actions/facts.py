"""Gathering a target's facts."""

import re
from collections.abc import Callable, Collection, Sequence
from fnmatch import fnmatchcase
from functools import partial
from typing import TYPE_CHECKING, Any

from orchestrator.actions.runner.protocol import Facts, Notice, ProtocolError
from orchestrator.actions.runner.session import RunnerSession, open_runner
from orchestrator.errors import OrchError
from orchestrator.facts.external import ModuleFacts, parse_external
from orchestrator.facts.legacy import with_legacy_facts
from orchestrator.facts.merging import merged_facts
from orchestrator.fleet.action import Action, Visit
from orchestrator.fleet.events import OutputKind
from orchestrator.language.version import version_facts
from orchestrator.secrecy import Secrets

if TYPE_CHECKING:
    from orchestrator.actions.ruby_facts import RubyFacts

_MOST_WARNINGS = 1000


class GatherFacts(Action):
    name = "facts"
    only_prepares = True

    def __init__(
        self,
        modules: ModuleFacts,
        names: Sequence[str] = (),
        ruby: "RubyFacts | None" = None,
        ruby_names: Collection[str] = (),
        *,
        is_shown: bool = False,
    ) -> None:
        """With `names`, which may be dotted paths, the result holds only those.

        `ruby` resolves those of them that modules define, and `ruby_names`; `*` stands for all.
        """
        self._modules = modules
        self._names = names
        self._ruby = ruby
        self._ruby_names = ruby_names
        self._is_shown = is_shown

    async def perform(self, visit: Visit) -> None:
        async with open_runner(visit) as runner:
            facts = with_legacy_facts(await ask_for_facts(runner, visit, self._modules))
            if self._ruby:
                named = {name.partition(".")[0] for name in self._names} - facts.keys()
                wanted = {*filter(self._ruby.defines, named), *self._ruby_names}
                if wanted := wanted - runner.facts_of_others:
                    facts = await self._ruby.add(runner, visit, facts, wanted)
        if self._is_shown:  # The inventory's facts may hold what a plugin decrypted.
            facts = Secrets().data(facts, lambda text: getattr(text, "shown", text))
        visit.value.update({name: _dig(facts, name) for name in self._names} or facts)


async def ask_for_facts(
    runner: RunnerSession,
    visit: Visit,
    modules: ModuleFacts,
    optional: Sequence[str] = ("*",),
) -> dict[str, Any]:
    """An external fact that fails is an error, unless a pattern in `optional` fits its name."""

    def warn(message: str) -> None:
        visit.emit(OutputKind.WARNING, message)

    programs = modules.programs[runner.platform]
    await runner.send({"op": "facts", "programs": programs, "slow": modules.slow})
    for _ in range(_MOST_WARNINGS):
        match await runner.receive():
            case Notice(message=message):
                warn(message)
            case Facts(facts=gathered, external=texts, failures=failures) as answer:
                runner.used_ruby = answer.used_ruby
                external = parse_external([*modules.texts, *texts], warn, failures.append)
                _check_failures(failures[:_MOST_WARNINGS], optional, warn)
                target = visit.target
                runner.facts_of_others = frozenset(
                    {*external, *with_legacy_facts(target.stated_facts)}
                )
                merge = partial(merged_facts, target.certname, gathered=gathered, external=external)
                # What orch and the inventory add may be different by the time these are read.
                visit.learned.facts = merge(remembered={}, stated={})
                visit.learned.platform = runner.platform
                remembered = version_facts(modules.puppet_version) | target.facts
                return merge(remembered=remembered, stated=target.stated_facts)
            case _:
                break
    raise ProtocolError("the target did not answer with its facts")


def _check_failures(
    failures: list[str], optional: Sequence[str], warn: Callable[[str], None]
) -> None:
    fatal = []
    for failure in failures:
        file = re.search(r"[/\\]([^/\\\s:]+)(?![^\s:])", failure)
        if any(fnmatchcase(file[1] if file else "", pattern) for pattern in optional):
            warn(failure)
        else:
            fatal.append(failure)
    if fatal:
        way_forward = (
            "Without its facts the host may get the wrong catalog. Repair or remove it, "
            "or list it in 'optional-facts' under 'orch' in bolt-project.yaml."
        )
        raise OrchError("\n".join([*fatal, way_forward]), kind="orch/missing-input")


def _dig(value: Any, path: str) -> Any:
    if isinstance(value, dict) and path in value:
        return value[path]
    first, dot, rest = path.partition(".")
    if isinstance(value, list) and first.isdecimal() and int(first) < len(value):
        return _dig(value[int(first)], rest) if dot else value[int(first)]
    return _dig(value.get(first), rest) if dot and isinstance(value, dict) else None

"""Choosing a version of each module in `modules:`, and of all that those depend on."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import resolvelib

from orchestrator.errors import InputError
from orchestrator.language.values.semver import SemVer
from orchestrator.project.modules.bolt_specs import ForgeSpec, GitSpec, Spec, split_name
from orchestrator.project.modules.declarations import FromForge, FromGit, ModuleError
from orchestrator.project.modules.dependencies import Need, needs_of
from orchestrator.project.modules.parallel import as_finished
from orchestrator.project.modules.puppetfile import VERSION
from orchestrator.project.modules.sources import Sources

_MOST_ROUNDS = 20_000


@dataclass(frozen=True)
class Choice:
    name: str
    source: FromForge | FromGit = field(repr=False)
    version: str | None = None
    needs: tuple[Need, ...] = ()
    resolved_from: str | None = None
    """The branch or tag whose commit the source names."""


def resolve(
    specs: Sequence[Spec],
    sources: Sources,
    earlier_versions: Mapping[str, str | None],
    earlier_commits: Mapping[GitSpec, str],
) -> list[Choice]:
    """An earlier choice stays if it can. Otherwise the newest release wins."""

    def settle(spec: Spec) -> Choice | None:
        if isinstance(spec, GitSpec):
            return _from_git(spec, earlier_commits.get(spec), sources)
        return None if spec.resolve else _unresolved(spec)

    settled = dict(as_finished(settle, specs))
    provider = _Provider(sources, earlier_versions)
    needs: dict[str, Need] = {}
    for spec in specs:
        if choice := settled[spec]:
            need = Need(None, choice.name, None)
            provider.settled[choice.name] = choice
        else:
            assert isinstance(spec, ForgeSpec)
            need = Need(spec.owner, spec.name, spec.requirement)
            provider.owners[spec.name] = spec.owner
        if need.name in needs:
            raise InputError(f"'modules' has '{need.name}' twice", spec.position)
        needs[need.name] = need
    provider.look_ahead(needs.values())
    resolver = resolvelib.Resolver(provider, resolvelib.BaseReporter())
    try:
        chosen = resolver.resolve(needs.values(), _MOST_ROUNDS).mapping
    except resolvelib.ResolutionImpossible as error:
        raise ModuleError(provider.explain(error.causes)) from None
    except resolvelib.ResolutionTooDeep:
        message = "no versions were found that suit each other. Narrow a version_requirement."
        raise ModuleError(message) from None
    return [chosen[name] for name in (*needs, *sorted(chosen.keys() - needs.keys()))]


def _unresolved(spec: ForgeSpec) -> Choice:
    version = spec.requirement and spec.requirement.lstrip("= ")
    if version and not VERSION.fullmatch(version):
        raise InputError("with 'resolve: false', the version must be exact", spec.position)
    return Choice(spec.name, FromForge(f"{spec.owner}-{spec.name}", version))


def _from_git(spec: GitSpec, commit: str | None, sources: Sources) -> Choice:
    if spec.name and not spec.resolve:
        return Choice(spec.name, FromGit(spec.url, spec.ref))
    commit = sources.git.resolve(FromGit(spec.url, commit or spec.ref)).commit
    text = sources.git.read(spec.url, commit, "metadata.json") or ""
    try:
        metadata = json.loads(text.removeprefix("\ufeff"))
    except ValueError:
        metadata = None
    if not isinstance(metadata, dict) or not (spec.name or metadata.get("name")):
        raise InputError(
            f"{spec} has no valid metadata.json",
            spec.position,
            hint="Give it a 'name' and 'resolve: false'.",
        )
    name = spec.name or split_name(str(metadata["name"]), spec.position)[1]
    version = match[0] if (match := VERSION.fullmatch(str(metadata.get("version")))) else None
    return Choice(name, FromGit(spec.url, commit), version, tuple(needs_of(metadata)), spec.ref)


class _Provider(resolvelib.AbstractProvider[Need, Choice, str]):
    """A module is known by its name without the owner, since that is its folder's name."""

    def __init__(self, sources: Sources, earlier_versions: Mapping[str, str | None]) -> None:
        self.settled: dict[str, Choice] = {}
        # The project's word on whose module it is beats a dependency's.
        self.owners: dict[str, str] = {}
        self._forge = sources.forge
        self._earlier = earlier_versions
        self._releases: dict[str, list[Choice]] = {}

    def look_ahead(self, needs: Iterable[Need]) -> None:
        """Fetch in parallel the lists that the resolver would ask for one by one."""
        seen: set[str] = set()
        while new := {need.name: need for need in needs if need.name not in seen}:
            seen |= new.keys()
            found = as_finished(lambda need: self._matches([need]), list(new.values()))
            needs = [need for _, choices in found if choices for need in choices[0].needs]

    def explain(self, causes: Iterable[Any]) -> str:
        lines = ["no versions of these modules suit all that need them"]
        for need, parent in causes:
            who = f"{parent.name} {parent.version or ''}".strip() if parent else "the project"
            choices = self._choices([need])
            if need.name in self.settled:
                there = f"the project has {choices[0].version} from Git"
            elif not choices:
                there = "the Forge has no such module"
            else:
                there = "" if self._matches([need]) else "the Forge has no such version"
            lines.append(f"  {who} needs {need}{there and f', and {there}'}")
        return "\n".join(list(dict.fromkeys(lines))[:20])

    def identify(self, requirement_or_candidate: Need | Choice) -> str:
        return requirement_or_candidate.name

    def get_preference(self, identifier: str, *_: Any, **known: Any) -> tuple[bool, bool, str]:
        causes = {cause.requirement.name for cause in known["backtrack_causes"]}
        is_declared = identifier in self.owners or identifier in self.settled
        return not is_declared, identifier not in causes, identifier

    def find_matches(
        self,
        identifier: str,
        requirements: Mapping[str, Iterator[Need]],
        incompatibilities: Mapping[str, Iterator[Choice]],
    ) -> list[Choice]:
        ruled_out = set(incompatibilities[identifier])
        matches = self._matches(list(requirements[identifier]))
        return [choice for choice in matches if choice not in ruled_out]

    def is_satisfied_by(self, requirement: Need, candidate: Choice) -> bool:
        return requirement.allows(candidate.version)

    def get_dependencies(self, candidate: Choice) -> Iterable[Need]:
        return candidate.needs

    def _matches(self, needs: list[Need]) -> list[Choice]:
        return [each for each in self._choices(needs) if all(n.allows(each.version) for n in needs)]

    def _choices(self, needs: list[Need]) -> list[Choice]:
        name = needs[0].name
        if name in self.settled:
            return [self.settled[name]]
        owners = dict.fromkeys(self.owners.get(name, need.owner) for need in needs)
        return [choice for owner in owners if owner for choice in self._listed(owner, name)]

    def _listed(self, owner: str, name: str) -> list[Choice]:
        """The best first."""
        slug = f"{owner}-{name}"

        def merit(choice: Choice) -> tuple[Any, ...]:
            version = SemVer.parse(str(choice.version))
            is_earlier = choice.version == self._earlier.get(slug.lower())
            return is_earlier, not version.prerelease, version.rank

        if slug not in self._releases:
            choices = [
                Choice(name, FromForge(slug, r.version), r.version, (*needs_of(r.metadata or {}),))
                for r in self._forge.releases(slug)
            ]
            self._releases[slug] = sorted(choices, key=merit, reverse=True)
        return self._releases[slug]

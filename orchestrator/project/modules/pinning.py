"""The Puppetfile that pins what `modules:` asks for, in a form that Bolt reads too."""

import re
from typing import TYPE_CHECKING

from orchestrator.errors import InputError
from orchestrator.project.modules.bolt_specs import ForgeSpec, GitSpec, Spec
from orchestrator.project.modules.declarations import LATEST, FromForge, FromGit, Puppetfile
from orchestrator.project.modules.dependencies import Need, parse_range
from orchestrator.project.modules.wanted import Wanted

if TYPE_CHECKING:
    from orchestrator.project.modules.resolving import Choice
    from orchestrator.project.modules.sources import Sources

_HEADER = "# This Puppetfile is managed by orch. Edit 'modules' in bolt-project.yaml instead."
_MANAGED = re.compile(r"# This Puppetfile is managed by (Bolt|orch)\b")
_FULL_COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


def is_managed(text: str) -> bool:
    """Whether a program wrote it, and so may write it again."""
    return bool(_MANAGED.match(text))


def check_ranges(specs: list[Spec]) -> None:
    for spec in specs:
        if isinstance(spec, ForgeSpec) and spec.requirement and not parse_range(spec.requirement):
            raise InputError(f"'{spec.requirement}' is not a range of versions", spec.position)


def unmet_specs(wanted: Wanted, puppetfile: Puppetfile) -> list[Spec]:
    return [spec for spec in wanted.specs if not _is_met(spec, wanted, puppetfile)]


def pinned_text(wanted: Wanted, earlier: Puppetfile | None, sources: "Sources") -> str:
    from orchestrator.project.modules.resolving import resolve

    versions: dict[str, str | None] = {}
    commits: dict[GitSpec, str] = {}
    if earlier:
        pins = [module.source for module in earlier.modules]
        versions = {pin.slug.lower(): pin.version for pin in pins if isinstance(pin, FromForge)}
        for spec in wanted.specs:
            if isinstance(spec, GitSpec) and (pin := _git_pin(spec, wanted, earlier)) and pin.ref:
                commits[spec] = pin.ref
    choices = resolve(wanted.specs, sources, versions, commits)
    # The one folder that is on every project's module path, whatever its environment.conf says.
    return "\n".join([_HEADER, "", "moduledir '.modules'", "", *map(_declaration, choices), ""])


def _is_met(spec: Spec, wanted: Wanted, puppetfile: Puppetfile) -> bool:
    if isinstance(spec, GitSpec):
        return _git_pin(spec, wanted, puppetfile) is not None
    return any(_suits(spec, module.source) for module in puppetfile.modules)


def _suits(spec: ForgeSpec, pin: object) -> bool:
    need = Need(spec.owner, spec.name, spec.requirement)
    if not isinstance(pin, FromForge) or pin.slug.lower() != need.title.lower():
        return False
    return not spec.requirement if pin.version in (None, LATEST) else need.allows(pin.version)


def _git_pin(spec: GitSpec, wanted: Wanted, puppetfile: Puppetfile) -> FromGit | None:
    for module in puppetfile.modules:
        pin = module.source
        if not isinstance(pin, FromGit) or pin.url != spec.url:
            continue
        if spec.name not in (None, module.name):
            continue
        # A comment says which ref gave the commit. Bolt writes none, and takes any commit.
        pattern = rf"mod '{module.name}',\n.*\n  ref: '{re.escape(pin.ref or '')}' # (.*)"
        if noted := re.search(pattern, wanted.text or ""):
            is_met = noted[1] == spec.ref and spec.resolve
        elif _FULL_COMMIT.fullmatch(pin.ref or "") and not _FULL_COMMIT.fullmatch(spec.ref):
            is_met = spec.resolve or str(pin.ref).startswith(spec.ref)
        else:
            is_met = spec.ref in (pin.ref, pin.default_ref)
        if is_met:
            return pin
    return None


def _declaration(choice: "Choice") -> str:
    source = choice.source
    if isinstance(source, FromForge):
        title = _quoted(source.slug.replace("-", "/"))
        return f"mod {title}, {_quoted(source.version)}" if source.version else f"mod {title}"
    note = f" # {choice.resolved_from}" if choice.resolved_from else ""
    url, ref = _quoted(source.url), _quoted(str(source.ref))
    return f"mod {_quoted(choice.name)},\n  git: {url},\n  ref: {ref}{note}"


def _quoted(text: str) -> str:
    return "'" + re.sub(r"(['\\])", r"\\\1", text) + "'"

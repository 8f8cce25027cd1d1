"""A project's Puppet code, parsed once and compiled for each target."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from orchestrator.catalog.checked import CheckedCatalog, check_catalog
from orchestrator.catalog.facts.legacy import with_legacy_facts
from orchestrator.catalog.payload import Payload
from orchestrator.catalog.registry import TypeRegistry
from orchestrator.catalog.spec import Platform
from orchestrator.catalog.steps import Steps, flatten_catalog
from orchestrator.catalog.tags import TagFilter
from orchestrator.language.compiled import Catalog
from orchestrator.language.environment import Environment
from orchestrator.language.gaps import GapSettings
from orchestrator.language.identity import Identity


def platform_of(facts: Mapping[str, Any]) -> Platform:
    return "windows" if str(facts.get("kernel")).lower() == "windows" else "posix"


class Site:
    def __init__(
        self,
        *,
        manifest: Path | None,
        code: str | None,
        modulepath: Sequence[Path],
        project_module: tuple[str, Path] | None,
        hiera_config: Path | None,
        settings: GapSettings | None = None,
    ) -> None:
        self.types = TypeRegistry(lambda: self.environment.module_folders())
        self.environment = Environment(
            manifest=manifest,
            code=code,
            modulepath=modulepath,
            project_module=project_module,
            hiera_config=hiera_config,
            find_type=self.types.signature,
            settings=settings,
        )

    def compile(
        self,
        node: str,
        facts: dict[str, Any],
        variables: Mapping[str, Any] | None = None,
        identity: Identity | None = None,
    ) -> Catalog:
        return self.environment.compile(node, with_legacy_facts(facts), variables, identity)

    def check(self, catalog: Catalog, platform: Platform, tags: TagFilter) -> CheckedCatalog:
        with catalog.secrets.hidden_in_errors():
            return check_catalog(catalog, self.types, platform, tags)

    def steps(self, checked: CheckedCatalog) -> Steps:
        with checked.catalog.secrets.hidden_in_errors():
            return flatten_catalog(checked, Payload(self.environment.module_path))

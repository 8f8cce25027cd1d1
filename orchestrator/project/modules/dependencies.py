"""What a module's metadata.json needs of other modules."""

import functools
from dataclasses import dataclass
from typing import Any

from orchestrator.language.values import PuppetError
from orchestrator.language.values.semver import SemVerRange
from orchestrator.project.modules.puppetfile import TITLE


@dataclass(frozen=True)
class Need:
    owner: str | None
    name: str
    requirement: str | None

    @property
    def title(self) -> str:
        return f"{self.owner}-{self.name}" if self.owner else self.name

    def __str__(self) -> str:
        return f"{self.title} {self.requirement or ''}".strip()

    def allows(self, version: str | None) -> bool:
        """A module with no version suits all. A requirement that is no range allows nothing."""
        if version is None or self.requirement is None:
            return True
        versions = parse_range(self.requirement)
        return versions is not None and versions.includes(version)


@functools.lru_cache(maxsize=1024)
def parse_range(text: str) -> SemVerRange | None:
    try:
        return SemVerRange.parse(text)
    except PuppetError:
        return None


def needs_of(metadata: dict[str, Any]) -> list[Need]:
    listed = metadata.get("dependencies")
    needs = []
    for each in listed if isinstance(listed, list) else ():
        if isinstance(each, dict) and (title := TITLE.fullmatch(str(each.get("name", "")).strip())):
            requirement = each.get("version_requirement") or each.get("version_range")
            needs.append(Need(title[1], title[2], str(requirement) if requirement else None))
    return needs

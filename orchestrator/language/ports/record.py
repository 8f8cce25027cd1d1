"""Writes compared.json: `python -m orchestrator.language.ports.record FOLDER`.

Each folder in FOLDER is a checkout of one release of a module. Put there only releases whose code
you have read against the port, and list what differs: functions below, and types in differences.py.
"""

import json
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from orchestrator.language.modules import Modules
from orchestrator.language.ports import COMPARED, PORTED_PROVIDERS
from orchestrator.language.ports.differences import release_numbers
from orchestrator.language.ports.digests import digest_of

# Functions that behave otherwise than their ports, from the first release to before the second.
_DIFFERENT = {
    "fqdn_rotate": ("9.0.0", "9.4.0"),  # seeded by all facts, not by the fqdn
    "os_version_gte": ("0", "8.1.0"),  # compares the other way round
    "to_python": ("0", "8.2.0"),  # writes undef as `nil`
    "to_yaml": ("0", "8.2.0"),  # ignores its options
    "validate_legacy": ("9.0.0", "99"),  # no longer tries the old validator
}


def _differs(name: str, release: str) -> bool:
    first, end = _DIFFERENT.get(name, ("0", "0"))
    return release_numbers(first) <= release_numbers(release) < release_numbers(end)


def _definitions(root: Path) -> Iterator[tuple[str, str]]:
    for path in root.glob("lib/puppet/type/*.rb"):
        yield "type", path.stem
    for name in map("/".join, PORTED_PROVIDERS):
        if (root / f"lib/puppet/provider/{name}.rb").is_file():
            yield "provider", name
    for folder in (root / "lib/puppet/functions", root / "lib/puppet/parser/functions"):
        for path in folder.rglob("*.rb"):
            yield "function", "::".join(path.relative_to(folder).with_suffix("").parts)


def record(checkouts: list[Path]) -> dict[str, Any]:
    releases: dict[str, set[str]] = defaultdict(set)
    digests: dict[tuple[str, str, str], set[str]] = defaultdict(set)
    for root in checkouts:
        modules = Modules([], ("checkout", root))
        identity, release = modules.release("checkout")
        releases[identity].add(release)
        for kind, name in _definitions(root):
            if not _differs(name, release):
                digests[identity, kind, name].add(digest_of(modules, kind, name, "checkout"))
    found: dict[str, Any] = {
        identity: {
            "releases": " ".join(sorted(known, key=release_numbers)),
            "type": {},
            "function": {},
        }
        for identity, known in sorted(releases.items())
    }
    for (identity, kind, name), known in sorted(digests.items()):
        found[identity].setdefault(kind, {})[name] = " ".join(sorted(known))
    return {"format": 1, "modules": found}


if __name__ == "__main__":
    COMPARED.write_text(json.dumps(record(sorted(Path(sys.argv[1]).iterdir())), indent=1) + "\n")

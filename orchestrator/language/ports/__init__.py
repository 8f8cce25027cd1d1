"""Whether a port, a type or function built into orch, may stand in for a module's own Ruby.

It may if the module is the one that was ported, in a release that it was compared with, and the
code concerned is as it was then. `compared.json` has those releases and the digests of their code,
and `record.py` writes it.
"""

import json
from functools import cache
from pathlib import Path
from typing import Any, Literal
from weakref import WeakKeyDictionary

from orchestrator.language.modules import Modules
from orchestrator.language.ports.digests import digest_of

Kind = Literal["type", "function", "provider"]
# Providers that a module adds to one of Puppet's types. Such a one is named `TYPE/PROVIDER`.
PORTED_PROVIDERS = (("package", "chocolatey"),)
COMPARED = Path(__file__).with_name("compared.json")
_VERDICTS: WeakKeyDictionary[Modules, dict[tuple[str, Path], str | None]] = WeakKeyDictionary()


def why_not_ported(modules: Modules, kind: Kind, name: str) -> str | None:
    """None if no module defines the name, or its code is known to equal orch's. Else the reason.

    Puppet's own functions win over any module's, so do not ask about those.
    """
    if kind == "provider":
        type_name, provider = name.split("/")
        files = modules.library_files(f"puppet/provider/{type_name}", f"{provider}.rb")
        path = next(iter(files), None)
    else:
        path = modules.ruby_type(name) if kind == "type" else modules.ruby_function(name)
    return None if path is None else why_not_equal(modules, kind, name, path)


def why_not_equal(modules: Modules, kind: Kind, name: str, path: Path) -> str | None:
    """As `why_not_ported`, of the definition in that file."""
    verdicts = _VERDICTS.setdefault(modules, {})
    if (name, path) not in verdicts:
        verdicts[name, path] = _judge(modules, kind, name, path)
    return verdicts[name, path]


@cache
def _compared() -> dict[str, Any]:
    modules: dict[str, Any] = json.loads(COMPARED.read_bytes())["modules"]
    return modules


def _judge(modules: Modules, kind: Kind, name: str, path: Path) -> str | None:
    if kind == "type" and any(
        (root / f"orch/types/{name}.py").is_file() for root in modules.paths.values()
    ):
        return None  # A module's own port, which its author answers for.
    module = modules.owner(path) or ""
    identity, release = modules.release(module)
    record = _compared().get(identity)
    if record is None:
        return f"the module {identity or module} has its own {name}"
    if release not in record["releases"].split():
        return f"{module} {release or 'without a version'} has not been compared with orch's {name}"
    if digest_of(modules, kind, name, module) not in record.get(kind, {}).get(name, "").split():
        return f"the code of {name} in {module} {release} is not what orch's was compared with"
    return None

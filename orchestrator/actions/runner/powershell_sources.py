"""The PowerShell runner's code: its core is the script, and providers travel with the steps."""

import functools
import re

from orchestrator.shipped import TASKS

_WINDOWS = TASKS / "windows"
_USES = re.compile(r"^# uses: (.*)", re.MULTILINE)


@functools.cache
def start_script() -> str:
    core = "\n".join(path.read_text() for path in sorted(_WINDOWS.glob("*.ps1")))
    # Global, or the providers' own modules would not see its functions.
    module = f"New-Module -Name OrchRunner -ScriptBlock {{\n{core}\n}}"
    return f"{module} | Import-Module -Global -DisableNameChecking\nStart-Runner"


@functools.cache
def apply_sources(providers: frozenset[str]) -> dict[str, str]:
    """Each provider, named as in a step, after the files that it uses."""
    return {name: with_used_files(name.removeprefix("providers.")) for name in providers}


def with_used_files(name: str) -> str:
    sources: dict[str, str] = {}
    seen = set()

    def add(name: str) -> None:
        if name not in seen:
            seen.add(name)
            source = (_WINDOWS / "providers" / f"{name}.ps1").read_text()
            for used in re.findall(r"[\w/-]+", " ".join(_USES.findall(source))):
                add(used)
            sources[name] = source

    add(name)
    return "\n".join(sources.values())

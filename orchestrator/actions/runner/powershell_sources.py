"""The PowerShell runner's code: its core is the script, and providers travel with the steps."""

import functools
import json
import re
from typing import Any

from orchestrator.shipped import TASKS

_WINDOWS = TASKS / "windows"
_RUBY = "ruby.provider"
_USES = re.compile(r"^# uses: (.*)", re.MULTILINE)


@functools.cache
def start_script() -> str:
    core = "\n".join(path.read_text() for path in sorted(_WINDOWS.glob("*.ps1")))
    # Global, or the providers' own modules would not see its functions.
    module = f"New-Module -Name OrchRunner -ScriptBlock {{\n{core}\n}}"
    return f"{module} | Import-Module -Global -DisableNameChecking\nStart-Runner"


def with_code(request: dict[str, Any], providers: frozenset[str]) -> dict[str, Any]:
    """A request as the PowerShell runner takes it."""
    request = request | {"modules": apply_sources(providers)}
    if ruby := request.get("ruby"):
        request["ruby"] = ruby | _for_ruby_alone(ruby)
    return request


def _for_ruby_alone(ruby: dict[str, Any]) -> dict[str, Any]:
    """What the runner only passes on stays JSON, which PowerShell is slow to read and write."""
    entries = ruby.get("resources", [])
    in_ruby = [each for each in entries if each["in_ruby"]]
    timeouts = ((each["step"], each["parameters"].get("timeout")) for each in in_ruby)
    return {
        "facts": json.dumps(ruby["facts"]),
        "resources": json.dumps(entries),
        "containers": json.dumps(ruby.get("containers", [])),
        "count_in_ruby": len(in_ruby),
        "reasons": list(dict.fromkeys(each["why"] for each in in_ruby)),
        "own_timeouts": {step: int(own) for step, own in timeouts if str(own).isdecimal()},
    }


@functools.cache
def apply_sources(providers: frozenset[str]) -> dict[str, str]:
    """Each provider, named as in a step, after the files that it uses."""
    # One module serves every request that has to do with Ruby.
    names = {_RUBY if name.startswith("ruby.") else name for name in providers}
    return {
        name: with_used_files("ruby" if name == _RUBY else name.removeprefix("providers."))
        for name in names
    }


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

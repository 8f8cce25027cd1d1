"""stdlib's functions that look at facts, modules and the clock."""

import time
from functools import partial
from typing import Any

from orchestrator.language import volatile
from orchestrator.language.functions.navigation import split_dotted
from orchestrator.language.functions.registry import Context, function, stdlib_function
from orchestrator.language.functions.stdlib.hashes import dig_leniently
from orchestrator.language.functions.strings import versioncmp
from orchestrator.language.values import PuppetError, flatten, ruby


@stdlib_function("fact", "String", context=True)
def fact(context: Context, path: str) -> Any:
    keys = [str(key) for key in split_dotted(path)]
    return dig_leniently(context.variable("::facts", *keys), keys)


@stdlib_function("os_version_gte", "String[1], String[1]", context=True)
def os_version_gte(context: Context, name: str, version: str) -> bool:
    major = ruby.to_s(fact(context, "os.release.major"))
    return fact(context, "os.name") == name and versioncmp(major, version) >= 0


@stdlib_function("has_interface_with", "String", context=True)
def has_interface(context: Context, name: str) -> bool:
    return name in (fact(context, "networking.interfaces") or {})


@stdlib_function("has_interface_with", "String, Any", context=True)
def has_interface_with(context: Context, kind: str, value: Any) -> bool:
    key = {"ipaddress": "ip", "ipaddress6": "ip6", "macaddress": "mac"}.get(kind, kind)
    interfaces = fact(context, "networking.interfaces") or {}
    return any(dig_leniently(each, [key]) == value for each in interfaces.values())


def _has_address(kind: str, context: Context, value: str) -> bool:
    return has_interface_with(context, kind, value)


stdlib_function("has_ip_address", "String", context=True)(partial(_has_address, "ipaddress"))
stdlib_function("has_ip_network", "String", context=True)(partial(_has_address, "network"))


@stdlib_function("get_module_path", "String", context=True)
def get_module_path(context: Context, module: str) -> str:
    path = context.module_path(module)
    if path is None:
        raise PuppetError(f"Could not find module {module}")
    return str(path)


@stdlib_function("glob", "Variant[String, Array[String]]", context=True)
def glob_(context: Context, patterns: str | list[str]) -> list[str]:
    from glob import glob

    volatile.note()
    if any("{" in pattern for pattern in flatten([patterns])):
        raise PuppetError("glob(): braces are not supported", hint="Give an Array of patterns.")
    found = []
    for pattern in flatten([patterns]):
        context.check_path(pattern)
        found += sorted(glob(pattern, recursive=True))
    for path in found:  # `**` may stand for no folder, so `**/..` can climb higher than it looks.
        context.check_path(path)
    return found


@stdlib_function("time", "String?")
def time_(_zone: str = "UTC") -> int:
    """Seconds since 1970, which are the same in every zone."""
    volatile.note()
    return int(time.time())


@function(
    "stdlib::ensure",
    "Variant[Boolean, Enum[present, absent]], "
    "Optional[Enum[directory, link, mounted, service, file, package]]?",
)
def ensure(wanted: bool | str, resource: str | None = None) -> str:
    if wanted not in (True, "present"):
        return "stopped" if resource == "service" else "absent"
    return {"package": "installed", "service": "running"}.get(resource or "", resource or "present")

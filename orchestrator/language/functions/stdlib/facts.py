"""stdlib's functions that look at facts, modules and the clock."""

import time
from functools import partial
from typing import Any

from orchestrator.language.evaluation.calls import CallSite
from orchestrator.language.evaluation.function import Unported
from orchestrator.language.functions.navigation import split_dotted
from orchestrator.language.functions.registry import port, stdlib_function
from orchestrator.language.functions.stdlib.hashes import dig_leniently
from orchestrator.language.functions.strings import versioncmp
from orchestrator.language.values import PuppetError, flatten, ruby


@stdlib_function("fact", "String", context=True, pure=True)
def fact(site: CallSite, path: str) -> Any:
    try:
        keys = [str(key) for key in split_dotted(path)]
    except PuppetError as error:
        raise Unported(str(error)) from None
    return dig_leniently(site.variable("::facts", *keys), keys)


@stdlib_function("os_version_gte", "String[1], String[1]", context=True, pure=True)
def os_version_gte(site: CallSite, name: str, version: str) -> bool:
    major = ruby.to_s(fact(site, "os.release.major"))
    return fact(site, "os.name") == name and versioncmp(major, version) >= 0


@stdlib_function("has_interface_with", "String", context=True, pure=True)
def has_interface(site: CallSite, name: str) -> bool:
    return name in (fact(site, "networking.interfaces") or {})


@stdlib_function("has_interface_with", "String, Any", context=True, pure=True)
def has_interface_with(site: CallSite, kind: str, value: Any) -> bool:
    key = {"ipaddress": "ip", "ipaddress6": "ip6", "macaddress": "mac"}.get(kind, kind)
    interfaces = fact(site, "networking.interfaces") or {}
    return any(dig_leniently(each, [key]) == value for each in interfaces.values())


def _has_address(kind: str, site: CallSite, value: str) -> bool:
    return has_interface_with(site, kind, value)


stdlib_function("has_ip_address", "String", context=True, pure=True)(
    partial(_has_address, "ipaddress")
)
stdlib_function("has_ip_network", "String", context=True, pure=True)(
    partial(_has_address, "network")
)


@stdlib_function("get_module_path", "String", context=True, pure=True)
def get_module_path(site: CallSite, module: str) -> str:
    path = site.module_path(module)
    if path is None:
        raise PuppetError(f"Could not find module {module}")
    return str(path)


@stdlib_function("glob", "Variant[String, Array[String]]", context=True)
def glob_(site: CallSite, patterns: str | list[str]) -> list[str]:
    from glob import glob

    if any("{" in pattern for pattern in flatten([patterns])):
        raise Unported(
            "glob(): braces need stdlib on the module path", hint="Or give an Array of patterns."
        )
    found = []
    for pattern in flatten([patterns]):
        site.check_path(pattern)
        found += sorted(glob(pattern, recursive=True))
    for path in found:  # `**` may stand for no folder, so `**/..` can climb higher than it looks.
        site.check_path(path)
    return found


@stdlib_function("time", "String?")
def time_(_zone: str = "UTC") -> int:
    """Seconds since 1970, which are the same in every zone."""
    return int(time.time())


@port(
    "stdlib::ensure",
    "Variant[Boolean, Enum[present, absent]], "
    "Optional[Enum[directory, link, mounted, service, file, package]]?",
    pure=True,
)
def ensure(wanted: bool | str, resource: str | None = None) -> str:
    if wanted not in (True, "present"):
        return "stopped" if resource == "service" else "absent"
    return {"package": "installed", "service": "running"}.get(resource or "", resource or "present")

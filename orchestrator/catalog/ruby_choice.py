"""Which resources need Ruby. A port serves wherever it is known to do what the original does."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial

from orchestrator.catalog import deferred
from orchestrator.catalog.single_file import SingleFileType
from orchestrator.catalog.spec import ResourceType
from orchestrator.catalog.validation import METAPARAMETERS
from orchestrator.language.compiled import Resource
from orchestrator.language.modules import Modules
from orchestrator.language.ports import PORTED_PROVIDERS, why_not_ported
from orchestrator.language.ports.differences import why_release_differs
from orchestrator.language.resource_types import CORE_TYPES
from orchestrator.platforms import Platform

# Puppet's own providers for Linux. Those that orch has not ported are run by Puppet.
_ON_LINUX = {
    "package": (
        *("apk", "aptitude", "aptrpm", "opkg", "pacman", "portage", "puppetserver_gem", "rug"),
        *("tdnf", "up2date", "urpmi", "xbps"),
    ),
    "service": ("daemontools", "gentoo", "openrc", "openwrt", "runit", "upstart"),
    "user": ("ldap",),
    "group": ("ldap",),
}
_ON_WINDOWS = {"package": ("gem", "pip", "pip2", "pip3", "puppet_gem")}
# A file and its fragments find each other in one catalog, so they go to Ruby together.
_CONCAT = ("concat_file", "concat_fragment")
_REFERENCE = re.compile(r"[A-Z]\w*\[.+\]", re.DOTALL)


class RubyChoice:
    def __init__(self, modules: Modules, find_port: Callable[[str], ResourceType | None]) -> None:
        self._modules = modules
        self._find_port = find_port
        self._why_not_ported = cache(partial(why_not_ported, modules, "type"))
        self._owner = cache(self._module_of_type)
        self._added_attributes = cache(modules.attributes_from_providers)
        self._provider_owner = cache(self._module_of_provider)

    def reasons(self, resources: Sequence[Resource], platform: Platform) -> dict[Resource, str]:
        """For each resource that needs Ruby, why."""
        found = {each: why for each in resources if (why := self._reason(each, platform))}
        found = dict(self._handed_to_ruby(resources, found)) | found
        if first := next((each for each in found if each.type.lower() in _CONCAT), None):
            family = (each for each in resources if each.type.lower() in _CONCAT)
            found = dict.fromkeys(family, f"concat is run as a whole, and {found[first]}") | found
        return found

    def _handed_to_ruby(
        self, resources: Sequence[Resource], in_ruby: Iterable[Resource]
    ) -> Iterator[tuple[Resource, str]]:
        """Those that a Ruby type gets a reference to, as datacat does to fill a file's content."""
        holders = {
            value: holder
            for holder in in_ruby
            if self._find_port(holder.type.lower()) is None
            for name, value in holder.parameters.items()
            if name not in METAPARAMETERS and isinstance(value, str) and _REFERENCE.fullmatch(value)
        }
        for resource in resources if holders else ():
            name = resource.type.lower()
            if resource.ref in holders and (name in CORE_TYPES or self._owner(name)):
                yield resource, f"a {holders[resource.ref].type.lower()} may set its attributes"

    def _reason(self, resource: Resource, platform: Platform) -> str | None:
        name = resource.type.lower()
        port = self._find_port(name)
        if port is None:
            owner = self._owner(name)
            return f"'{name}' is a Ruby type of " + (f"the module {owner}" if owner else "Puppet's")
        if isinstance(port, SingleFileType):
            return None
        port = port.variant_for(resource, platform)
        if reason := self._why_not_ported(name) or port.needs_ruby(resource):
            return reason
        if platform not in port.platforms:
            is_left = platform == "windows" or port.is_ruby_elsewhere
            has_ruby = is_left and self._owner(name)
            return f"orch's {name} does not run on this system" if has_ruby else None
        if platform == "windows":
            # A host without Puppet has no Ruby, so a small difference is the lesser evil there.
            return self._for_windows_provider(resource, port) or self._for_attribute(
                resource, port, platform
            )
        return (
            why_release_differs(self._modules, name, resource.parameters)
            or self._for_provider(resource, port)
            or self._for_attribute(resource, port, platform)
        )

    def _for_windows_provider(self, resource: Resource, port: ResourceType) -> str | None:
        provider = resource.parameters.get("provider")
        if not isinstance(provider, str):
            return None
        if (port.name, provider) in PORTED_PROVIDERS:
            return why_not_ported(self._modules, "provider", f"{port.name}/{provider}")
        attribute = port.attributes.get("provider")
        if attribute and (attribute.on_windows or attribute.check).normalise(provider) is not None:
            return None
        if owner := self._provider_owner(port.name, provider):
            return f"the provider '{provider}' is Ruby of the module {owner}"
        if provider in _ON_WINDOWS.get(port.name, ()):
            return f"the provider '{provider}' is Ruby of Puppet's"
        return None

    def _for_provider(self, resource: Resource, port: ResourceType) -> str | None:
        provider = resource.parameters.get("provider")
        if not isinstance(provider, str):
            return None
        attribute = port.attributes.get("provider")
        is_ported = attribute is not None and attribute.check.normalise(provider) is not None
        owner = self._provider_owner(port.name, provider)
        if owner and not (is_ported and owner == self._owner(port.name)):
            return f"the provider '{provider}' is Ruby of the module {owner}"
        if not is_ported and provider in _ON_LINUX.get(port.name, ()):
            return f"the provider '{provider}' is Ruby of Puppet's"
        return None

    def _for_attribute(
        self, resource: Resource, port: ResourceType, platform: Platform
    ) -> str | None:
        for name, value in resource.parameters.items():
            if name in port.unsupported and self._owner(port.name):
                return f"orch's {port.name} lacks '{name}'"
            if name not in port.attributes and name in self._added_attributes(port.name):
                return f"a module's provider adds '{name}' to {port.name}"
            if type(value) in (str, bool, int):
                continue
            is_beyond = deferred.holds_call(value) and (
                platform == "windows" or not deferred.can_defer(port.name, name, value)
            )
            if is_beyond and (port.name in CORE_TYPES or self._owner(port.name)):
                return f"orch's {port.name} cannot take a Deferred '{name}'"
        return None

    def _module_of_type(self, name: str) -> str | None:
        return self._module_with(f"type/{name}.rb")

    def _module_of_provider(self, type_name: str, provider: str) -> str | None:
        is_name = provider.isidentifier()
        return self._module_with(f"provider/{type_name}/{provider}.rb") if is_name else None

    def _module_with(self, file: str) -> str | None:
        paths = self._modules.paths.items()
        return next((name for name, root in paths if (root / "lib/puppet" / file).is_file()), None)

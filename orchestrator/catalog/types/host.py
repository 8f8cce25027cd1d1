import ipaddress
from collections.abc import Iterable
from typing import Any

from orchestrator.catalog import checks
from orchestrator.catalog.spec import Attribute, CheckedResource, ResourceType
from orchestrator.catalog.types import records, windows_files
from orchestrator.catalog.types.file import normal_path

_ADDRESS = checks.matching("an IPv4 or IPv6 address", r"[0-9A-Fa-f:.]+(%[\w.-]+)?")


def _address(value: Any) -> str | None:
    written: str | None = _ADDRESS.normalise(value)
    try:
        ipaddress.ip_address(written or "")
    except ValueError:
        return None
    return written


class HostEntry(ResourceType):
    """A line of the hosts file.

    Of several lines with the name, the one with this address, or else with one of its family, is
    managed; `absent` removes them all. What is not given keeps its value.

    ```puppet
    host { 'db.example.com':
      ip           => '192.0.2.10',
      host_aliases => ['db'],
    }
    ```
    """

    name = "host"
    auditable = ("ensure", "ip", "host_aliases", "comment")
    platforms = ("posix", "windows")
    attributes = {
        "name": Attribute(
            "The first name on the line.",
            checks.matching("a host name", r"(?a:\w([\w-]*\w)?(\.\w([\w-]*\w)?)*\.?)"),
        ),
        "ensure": records.ENSURE,
        "ip": Attribute(
            "Its address. A new line needs one.", checks.Check(_ADDRESS.accepts, _address)
        ),
        "host_aliases": Attribute(
            "All its other names, in order; `[]` removes them.",
            checks.list_of(checks.matching("a name without spaces or `#`", r"[^\s#\0]+")),
        ),
        "comment": Attribute("A comment at the end of the line; `''` removes it.", checks.line),
        "target": Attribute("The file; by default the system's hosts file.", checks.absolute_path),
        "provider": records.only_provider("parsed"),
    }

    def validate(self, resource: CheckedResource) -> None:
        params = resource.params
        records.settle_ensure(resource, ("ip", "host_aliases", "comment"))
        if "comment" in params:
            params["comment"] = params["comment"].strip()
        if params.get("host_aliases") == ["absent"]:
            params["host_aliases"] = []
        # Only a Windows target knows where its system folder is.
        if resource.platform == "posix" and params.setdefault("target", "/etc/hosts")[0] != "/":
            raise resource.error("'target' must be an absolute path", "target")
        if resource.platform == "windows" and "target" in params:
            params["target"] = normal_path(params["target"], "windows")
            windows_files.check_path(resource, "target")

    def claimed_paths(self, resource: CheckedResource) -> Iterable[str]:
        return [resource.params.get("target", "%SystemRoot%/System32/drivers/etc/hosts")]


TYPES = [HostEntry()]

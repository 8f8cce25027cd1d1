from typing import Any

from orchestrator.catalog import checks
from orchestrator.catalog.index import ResourceIndex
from orchestrator.catalog.payload import Payload
from orchestrator.catalog.spec import Attribute, CheckedResource, ResourceType
from orchestrator.catalog.types.windows_accounts import WindowsGroup

ACCOUNT_NAME = checks.matching(
    "a name without commas or colons that does not begin with `-`", r"[^-+\s,:\0][^,:\n\r\0]*"
)

_MEMBERS = checks.list_of(ACCOUNT_NAME)


def _members(value: Any) -> Any:
    parts = (item.split(",") if isinstance(item, str) else [item] for item in checks.flatten(value))
    return _MEMBERS.normalise([str(name).strip() for part in parts for name in part if name != ""])


def for_other_systems(**systems: str) -> dict[str, Attribute]:
    """Modules pass these on every system, and Puppet too passes over them on Linux."""
    return {
        name: Attribute(f"For {system}; it has no effect on Linux.", checks.anything)
        for system, names in systems.items()
        for name in names.split()
    }


_ELSEWHERE = for_other_systems(AIX="attributes attribute_membership ia_load_module")


class Group(ResourceType):
    """A local group. Its members may be users that the same run creates, even in this group.

    A group is removed only once it is nobody's primary group.

    ```puppet
    group { 'deploy':
      ensure  => present,
      gid     => 2100,
      members => ['root'],
    }
    ```
    """

    name = "group"
    variants = (WindowsGroup(),)
    auditable = ("ensure", "gid", "members")
    attributes = {
        "name": Attribute("The group's name.", ACCOUNT_NAME),
        "ensure": Attribute("Whether it exists.", checks.one_of("present", "absent"), "present"),
        "gid": Attribute(
            "Its number. Files keep the old one.",
            checks.whole_number,
        ),
        "members": Attribute(
            "Users who belong to it.",
            checks.Check("a name, names joined by commas, or an array of these", _members),
        ),
        "auth_membership": Attribute("Remove members who are not listed.", checks.boolean, False),
        "system": Attribute("Pick a new group's number from the low range.", checks.boolean, False),
        "allowdupe": Attribute("Allow a `gid` that is in use.", checks.boolean, False),
        "forcelocal": Attribute(
            "Read only `/etc/group`, and not a directory service.", checks.boolean, False
        ),
        "provider": Attribute("The shadow tools.", checks.one_of("groupadd")),
        **_ELSEWHERE,
    }

    def validate(self, resource: CheckedResource) -> None:
        for name in _ELSEWHERE:
            resource.params.pop(name, None)

    def to_step(
        self, resource: CheckedResource, index: ResourceIndex, payload: Payload
    ) -> dict[str, Any]:
        users = (index.find("user", name) for name in resource.params.get("members", ()))
        # They join when they are created, so a group need not wait for users that wait for it.
        joining = [u.params["name"] for u in users if u and u.params.get("ensure") == "present"]
        return {**resource.params, "joining": joining}


TYPES = [Group()]

"""`user` and `group` on Windows, where they have other attributes than on Linux."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from orchestrator.catalog import checks
from orchestrator.catalog.index import ResourceIndex
from orchestrator.catalog.payload import Payload
from orchestrator.catalog.spec import Attribute, CheckedResource, ResourceType
from orchestrator.platforms import Platform

_PART = r'[^"/\\\[\]:;|=,+*?<>\x00-\x1f]+'
ACCOUNT = checks.matching("a name, `DOMAIN\\name` or a SID", rf"({_PART}\\)?{_PART}")
_SID = checks.matching("a SID", r"S-1(-[0-9]+)+")
_EXTENT = checks.one_of("minimum", "inclusive")
_PROPERTIES = ("uid", "groups", "comment", "home", "password", "roles")
# Puppet's provider lacks the features that these need, and so passes over them.
_IGNORED_OF_GROUP = (
    *("system", "allowdupe", "forcelocal"),
    *("attributes", "attribute_membership", "ia_load_module"),
)
_IGNORED_OF_USER = (
    *("shell", "expiry", "password_min_age", "password_max_age", "password_warn_days"),
    *("auths", "auth_membership", "profiles", "profile_membership", "keys", "key_membership"),
    *("project", "salt", "iterations", "loginclass", *_IGNORED_OF_GROUP),
)
_IGNORED = Attribute("Ignored, as Puppet does on Windows.", checks.anything)


def _accounts(value: Any) -> Any:
    parts = (item.split(",") if isinstance(item, str) else [item] for item in checks.flatten(value))
    names = [str(name).strip() for part in parts for name in part if name != ""]
    return checks.list_of(ACCOUNT).normalise(names)


_ACCOUNTS = checks.Check(f"{ACCOUNT.accepts}, or an array of these", _accounts)


def _plain_name(name: str) -> str:
    return re.sub(r"\A(\.|builtin)\\", "", name.lower())


def _groups_by_member(index: ResourceIndex) -> dict[str, list[str]]:
    table = defaultdict(list)
    for group in index.of_type("group"):
        if group.params.get("ensure") == "present":
            for member in group.params.get("members", ()):
                table[_plain_name(member)].append(group.params["name"])
    return table


def _declared(index: ResourceIndex, type_name: str, names: list[str]) -> list[str]:
    """Those that this catalog is to create."""
    found = ((name, index.find(type_name, name)) for name in names)
    return [name for name, each in found if each and each.params.get("ensure") == "present"]


class _WindowsAccount(ResourceType):
    platforms = ("windows",)

    def canonical_name(self, name: str, platform: Platform) -> str:
        return _plain_name(name)

    def validate(self, resource: CheckedResource) -> None:
        for name, attribute in self.attributes.items():
            if attribute is _IGNORED:
                resource.params.pop(name, None)


class WindowsUser(_WindowsAccount):
    """A local user. Of a domain's or a built-in account, only `groups` and `roles` can be set.

    The password is given in clear text, and appears in no output and on no command line. As in
    Puppet, it is checked by logging on with it, in a preview too, so a wrong one counts once
    towards the account's lockout; and a new user's password, or one that is set, never expires.

    ```puppet
    user { 'svc_app':
      ensure   => present,
      password => Sensitive('correct-Horse-9'),
      groups   => ['Users'],
      roles    => ['SeServiceLogonRight'],
    }
    ```
    """

    name = "user"
    heading = "user on Windows"
    attributes = {
        "name": Attribute("The account, in any letter case.", ACCOUNT),
        "ensure": Attribute(
            "Whether it exists; `present` if any of its properties is set.",
            checks.one_of("present", "absent"),
        ),
        "password": Attribute("The password itself.", checks.matching("a string", r"[^\0]*")),
        "groups": Attribute("The local groups that it is in.", _ACCOUNTS),
        "membership": Attribute(
            "With `inclusive`, it leaves every group that the catalog does not put it in.",
            _EXTENT,
            "minimum",
        ),
        "roles": Attribute(
            "Its rights and privileges, such as `SeServiceLogonRight`.",
            checks.list_of(checks.matching("a right's name", r"Se\w+")),
        ),
        "role_membership": Attribute(
            "With `inclusive`, it loses those that are not listed.", _EXTENT, "minimum"
        ),
        "comment": Attribute("Its description.", checks.line),
        "home": Attribute("Its home folder, which is not its profile.", checks.line),
        "managehome": Attribute(
            "Create and remove its profile with the user.", checks.boolean, False
        ),
        "uid": Attribute("Read only: the resource fails if the account has another.", _SID),
        "purge_ssh_keys": Attribute("Keys are not purged.", checks.one_of(false=False)),
        "provider": Attribute("Puppet's name for it.", checks.one_of("windows_adsi")),
        **dict.fromkeys(_IGNORED_OF_USER, _IGNORED),
    }
    unsupported = {"gid": "A local Windows user has no primary group. Use `groups`."}

    def validate(self, resource: CheckedResource) -> None:
        super().validate(resource)
        if any(name in resource.params for name in _PROPERTIES):
            resource.params.setdefault("ensure", "present")
        if resource.params.get("password"):
            resource.sensitive.add("password")

    def runs_after(
        self, resource: CheckedResource, index: ResourceIndex
    ) -> Iterator[CheckedResource | None]:
        if resource.params.get("ensure") != "absent":
            yield from (index.find("group", name) for name in resource.params.get("groups", ()))

    def to_step(
        self, resource: CheckedResource, index: ResourceIndex, payload: Payload
    ) -> dict[str, Any]:
        params = resource.params
        return params | {
            "listed_in": index.derived(_groups_by_member).get(_plain_name(params["name"]), []),
            "declared_groups": _declared(index, "group", params.get("groups", [])),
        }


class WindowsGroup(_WindowsAccount):
    """A local group. Members are compared by SID, and may be users that the same run creates.

    Windows translates the names of its own groups. A SID, such as `S-1-5-32-544` for
    Administrators, is the same in every language.

    ```puppet
    group { 'Remote Desktop Users':
      members         => ['EXAMPLE\\Helpdesk', 'deploy'],
      auth_membership => true,
    }
    ```
    """

    name = "group"
    heading = "group on Windows"
    attributes = {
        "name": Attribute("The group, in any letter case.", ACCOUNT),
        "ensure": Attribute("Whether it exists.", checks.one_of("present", "absent"), "present"),
        "members": Attribute("Users, and a domain's groups, that belong to it.", _ACCOUNTS),
        "auth_membership": Attribute(
            "Remove members who are not listed, even those whose account is gone.",
            checks.boolean,
            False,
        ),
        "gid": Attribute("Read only: the resource fails if the group has another.", _SID),
        "provider": Attribute("Puppet's name for it.", checks.one_of("windows_adsi")),
        **dict.fromkeys(_IGNORED_OF_GROUP, _IGNORED),
    }

    def to_step(
        self, resource: CheckedResource, index: ResourceIndex, payload: Payload
    ) -> dict[str, Any]:
        # They join when they are created, so a group need not wait for users that wait for it.
        joining = _declared(index, "user", resource.params.get("members", []))
        return resource.params | {"joining": joining}

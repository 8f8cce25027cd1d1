import datetime
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from orchestrator.catalog import checks
from orchestrator.catalog.checks import Check
from orchestrator.catalog.index import ResourceIndex
from orchestrator.catalog.payload import Payload
from orchestrator.catalog.spec import Attribute, CheckedResource, ResourceType
from orchestrator.catalog.types.group import ACCOUNT_NAME, for_other_systems
from orchestrator.catalog.types.windows_accounts import WindowsUser

_FIELD = checks.matching("one line without a colon", r"[^:\n\r\0]*")
_PATH = checks.matching("an absolute path without a colon", r"/[^:\n\r\0]*")
_KEY_FILES = checks.list_of(checks.matching("a path from `/`, `~/` or `%h/`", r"(~|%h)?/[^\0]+"))
_AGES = ("password_min_age", "password_max_age", "password_warn_days")
_PROPERTIES = ("uid", "gid", "groups", "comment", "home", "shell", "password", "expiry", *_AGES)
_ELSEWHERE = for_other_systems(
    Solaris="roles role_membership auths auth_membership profiles profile_membership keys "
    "key_membership project",
    AIX="attributes attribute_membership ia_load_module",
    macOS="salt iterations",
    BSD="loginclass",
)
# Shorter values, such as `!` and `*LK*`, are locks. Hiding them everywhere would garble output.
_SHORTEST_HASH = 8


def _date(value: Any) -> str | None:
    try:
        return value if datetime.date.fromisoformat(value).isoformat() == value else None
    except (TypeError, ValueError):
        return None


def _groups_by_gid(index: ResourceIndex) -> dict[str, CheckedResource]:
    return {str(g.params["gid"]): g for g in index.of_type("group") if "gid" in g.params}


def _groups_by_member(index: ResourceIndex) -> dict[str, list[str]]:
    table = defaultdict(list)
    for group in index.of_type("group"):
        if group.params["ensure"] == "present":
            for member in group.params.get("members", ()):
                table[member].append(group.params["name"])
    return table


def _keys_by_user_or_target(index: ResourceIndex) -> dict[str, list[list[str | None]]]:
    table = defaultdict(list)
    for key in index.of_type("ssh_authorized_key"):
        for place in ("user", "target"):
            if place in key.params:
                table[key.params[place]].append([key.params["name"], key.params.get("target")])
    return table


def _leaving_with_homes(index: ResourceIndex) -> list[str]:
    users = (user.params for user in index.of_type("user"))
    return [user["name"] for user in users if user.get("ensure") == "absent" and user["managehome"]]


class User(ResourceType):
    """A local user. It runs after the groups that it names, or before them if it is removed.

    The password's hash appears in no output and on no command line, `Sensitive` or not.

    ```puppet
    user { 'deploy':
      ensure         => present,
      shell          => '/bin/bash',
      groups         => ['adm'],
      managehome     => true,
      purge_ssh_keys => true,
    }
    ```
    """

    name = "user"
    variants = (WindowsUser(),)
    auditable = ("ensure", *_PROPERTIES)
    attributes = {
        "name": Attribute("The login name.", ACCOUNT_NAME),
        "ensure": Attribute(
            "Whether it exists; `present` if any of its properties is set.",
            checks.one_of("present", "absent"),
        ),
        "uid": Attribute("Its number. What it owns in its home follows.", checks.whole_number),
        "gid": Attribute(
            "Its primary group, by name or number. Of several, the first that exists.",
            checks.list_of(ACCOUNT_NAME),
        ),
        "groups": Attribute("Its other groups.", checks.list_of(ACCOUNT_NAME)),
        "membership": Attribute(
            "With `inclusive`, it leaves every group that the catalog does not put it in.",
            checks.one_of("minimum", "inclusive"),
            "minimum",
        ),
        "comment": Attribute("Usually the full name.", _FIELD),
        "home": Attribute("Its home directory. A change moves nothing.", _PATH),
        "managehome": Attribute(
            "Create and remove the home directory with the user. Removal is refused if the home "
            "holds a mount or another user's home.",
            checks.boolean,
            False,
        ),
        "shell": Attribute("Its login shell, which must exist.", _PATH),
        "password": Attribute("The hash, as `/etc/shadow` holds it.", checks.text),
        "password_min_age": Attribute("Days until it may be changed; -1 for none.", checks.integer),
        "password_max_age": Attribute("Days until it expires; -1 for never.", checks.integer),
        "password_warn_days": Attribute("Days of warning before that.", checks.integer),
        "expiry": Attribute(
            "When the account expires.",
            checks.either(checks.one_of("absent"), Check("a date as YYYY-MM-DD", _date)),
        ),
        "purge_ssh_keys": Attribute(
            "Remove keys that no `ssh_authorized_key` manages, from `~/.ssh/authorized_keys` or "
            "from these files.",
            checks.either(checks.boolean, _KEY_FILES),
            False,
        ),
        "system": Attribute("Create it as a system account.", checks.boolean, False),
        "allowdupe": Attribute("Allow a `uid` that is in use.", checks.boolean, False),
        "forcelocal": Attribute(
            "Read only `/etc/passwd`, and not a directory service.", checks.boolean, False
        ),
        "provider": Attribute("The shadow tools.", checks.one_of("useradd")),
        **_ELSEWHERE,
    }

    def validate(self, resource: CheckedResource) -> None:
        params = resource.params
        for name in _ELSEWHERE:
            params.pop(name, None)
        if params.get("gid") == []:
            del params["gid"]
        if any(name in params for name in _PROPERTIES):
            params.setdefault("ensure", "present")
        password = params.get("password", "")
        if _FIELD.normalise(password) is None:
            raise resource.error(f"'password' must be {_FIELD.accepts}", "password")
        if len(password) >= _SHORTEST_HASH:
            resource.secrets.add(password)
        for age in _AGES:
            if params.get(age, 0) < -1:
                raise resource.error(f"'{age}' must be -1 or more", age)
        if isinstance(params["purge_ssh_keys"], bool):
            params["purge_ssh_keys"] = ["~/.ssh/authorized_keys"] * params["purge_ssh_keys"]

    def runs_after(
        self, resource: CheckedResource, index: ResourceIndex
    ) -> Iterator[CheckedResource | None]:
        if resource.params.get("ensure") != "absent":
            yield from self._groups(resource, index)

    def runs_before(
        self, resource: CheckedResource, index: ResourceIndex
    ) -> Iterator[CheckedResource | None]:
        if resource.params.get("ensure") == "absent":
            yield from self._groups(resource, index)
            # Removing a user can take the group of its name along.
            yield index.find("group", resource.params["name"])

    def _groups(
        self, resource: CheckedResource, index: ResourceIndex
    ) -> Iterator[CheckedResource | None]:
        for name in (*resource.params.get("gid", ()), *resource.params.get("groups", ())):
            yield index.derived(_groups_by_gid).get(name) or index.find("group", name)

    def to_step(
        self, resource: CheckedResource, index: ResourceIndex, payload: Payload
    ) -> dict[str, Any]:
        params = resource.params
        name = params["name"]
        step = {**params, "listed_in": index.derived(_groups_by_member).get(name, [])}
        groups = filter(None, (index.find("group", group) for group in params.get("groups", ())))
        step["declared_groups"] = [
            g.params["name"] for g in groups if g.params["ensure"] == "present"
        ]
        if params.get("ensure") == "absent" and params["managehome"]:
            step["also_leaving"] = index.derived(_leaving_with_homes)
        if params["purge_ssh_keys"]:
            keys = index.derived(_keys_by_user_or_target)
            files = []
            for path in params["purge_ssh_keys"]:
                if path.startswith("/"):
                    files.append(path)
                elif "home" in params:
                    files.append(params["home"].rstrip("/") + path[path.index("/") :])
                else:  # Only the target knows the home.
                    files += [file for file in keys if file.endswith(path[path.index("/") :])]
            step["managed_keys"] = [
                *(key for user in (name, str(params.get("uid", ""))) for key in keys.get(user, ())),
                *(key for path in files for key in keys.get(path, ())),
            ]
        return step


TYPES = [User()]

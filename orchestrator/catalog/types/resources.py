"""The `resources` type.

A purge's step has the attributes, and:

    managed   every name by which the catalog knows a resource of the type
    needed    for users and groups: those that other resources name
    jobs      for cron: the attributes of the managed jobs, which may stand for unnamed ones
    wanted    for packages: the managed ones that the system's package manager is to keep
    target    the type's default file
    key       for nagios types: the directive that holds the name
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from orchestrator.catalog import checks
from orchestrator.catalog.index import ResourceIndex
from orchestrator.catalog.payload import Payload
from orchestrator.catalog.spec import Attribute, CheckedResource, ResourceType
from orchestrator.catalog.types import nagios
from orchestrator.language.compiled import Resource
from orchestrator.language.values import Sensitive

# For each type that orch can list: the module that does it, and the type's default file.
_LISTED: dict[str, tuple[str, str | None]] = {
    "user": ("accounts", None),
    "group": ("accounts", None),
    "cron": ("jobs", None),
    "package": ("packages", None),
    "mount": ("mounts", "/etc/fstab"),
    "host": ("entries", "/etc/hosts"),
    "mailalias": ("entries", "/etc/aliases"),
    "sshkey": ("entries", "/etc/ssh/ssh_known_hosts"),
    "yumrepo": ("entries", None),
    **{kind.name: ("entries", kind.attributes["target"].default) for kind in nagios.TYPES},
}
# Puppet accepts these, and finds no instances.
_NEVER_FOUND = ("file", "ssh_authorized_key")
_NEVER_ABSENT = (
    *("anchor", "augeas", "exec", "filebucket", "notify", "resources", "schedule", "service"),
    *("stage", "tidy"),
)
# Where other types name an account.
_REFERENCES = {
    "user": {
        **dict.fromkeys(["file", "concat_file"], ("owner",)),
        **dict.fromkeys(["exec", "cron", "ssh_authorized_key"], ("user",)),
        "vcsrepo": ("owner", "user"),
        "group": ("members",),
    },
    "group": {
        **dict.fromkeys(["file", "concat_file", "exec", "vcsrepo"], ("group",)),
        "user": ("gid", "groups"),
    },
}
_SYSTEM_MANAGERS = (None, "apt", "dpkg", "dnf", "yum", "rpm", "zypper")


class Resources(ResourceType):
    """Removes the instances of a type that the catalog does not declare. The title is the type.

    A resource is spared by its name, title or alias, even if tags leave it out. The purge waits
    until nothing else is ready, and reads the host then. One removal that fails does not stop the
    others. What orch needs to reach the host always stays, and the report says so.

    | Type | What is listed | What stays besides |
    |---|---|---|
    | `user` | `/etc/passwd` | root, orch's users and sshd's; those that a resource names, as a file's `owner` say. Homes |
    | `group` | `/etc/group` | Those users' groups, any primary group, and those that a resource names |
    | `cron` | All users' crontabs | An unnamed job that a resource counts as its own |
    | `host`, `mailalias`, `sshkey`, `nagios_*` | The default `target` | `@cert-authority` and `@revoked` lines |
    | `yumrepo` | All of yum's files | |
    | `mount` | `/etc/fstab`, and what is mounted | `/proc`, `/sys`, `/dev`, `/run` and all below; what holds a managed mount, `/tmp`, or a file that orch's login needs |
    | `package` | The system's, not pip's or gem's | What the package manager will not remove; what a managed package, orch's login, Python, the running kernel or init needs |

    As in Puppet, purging `file` or `ssh_authorized_key` does nothing: use `file`'s `purge` and
    `user`'s `purge_ssh_keys`. Any other type is listed by its own Ruby. On Windows only those
    can be purged.

    ```puppet
    resources { 'user':
      purge      => true,
      unless_uid => [1000, 1001],
    }
    ```
    """  # noqa: E501

    name = "resources"
    platforms = ("posix", "windows")
    attributes = {
        "name": Attribute("The type.", checks.matching("the name of a type", r"\w+")),
        "purge": Attribute("Without it, nothing is done.", checks.boolean, False),
        "unless_system_user": Attribute(
            "Spares users up to this uid. `true` means those below `UID_MIN` in `/etc/login.defs`.",
            checks.either(checks.whole_number, checks.boolean),
            True,
        ),
        "unless_uid": Attribute(
            "Spares the users with these uids.", checks.list_of(checks.integer), []
        ),
    }

    def canonical_name(self, name: str, platform: str) -> str:
        return name.lower()

    def needs_ruby(self, resource: Resource) -> str | None:
        name = str(resource.parameters.get("name", resource.title)).lower()
        is_known = name in (*_LISTED, *_NEVER_FOUND, *_NEVER_ABSENT)
        if is_known or not checks.boolean.normalise(resource.parameters.get("purge")):
            return None
        return f"only its own Ruby can list the instances of {name}"

    def validate(self, resource: CheckedResource) -> None:
        params = resource.params
        name = params["name"] = params["name"].lower()
        if not params["purge"] or name in _NEVER_FOUND:
            return
        if name in _NEVER_ABSENT:
            raise resource.error(f"{name} cannot be purged: it has no `ensure => absent`", "purge")
        if resource.platform == "windows":
            raise resource.error("orch does not support 'purge' on Windows targets", "purge")
        if name not in _LISTED:
            raise resource.error(f"orch cannot list the instances of {name}", "purge")

    def is_late(self, resource: CheckedResource) -> bool:
        return _purges(resource)

    def runs_after(
        self, resource: CheckedResource, index: ResourceIndex
    ) -> Iterable[CheckedResource | None]:
        # A group can go only after the users whose primary group it is.
        return [index.find("resources", "user")] if resource.params["name"] == "group" else []

    def provider(self, resource: CheckedResource) -> str:
        return f"resources.{_LISTED[resource.params['name']][0]}" if _purges(resource) else "inert"

    def to_step(
        self, resource: CheckedResource, index: ResourceIndex, payload: Payload
    ) -> dict[str, Any]:
        if not _purges(resource):
            return resource.params
        name = resource.params["name"]
        declared = index.of_type(name)
        step = resource.params | {
            "managed": sorted({each for other in declared for each in _names(other)}),
            "target": _LISTED[name][1],
        }
        if name in _REFERENCES:
            step["needed"] = sorted(set(_named_accounts(name, index)))
        elif name == "cron":
            step["jobs"] = [job.params for job in declared]
        elif name == "package":
            step["wanted"] = [each.params["name"] for each in declared if _is_systems(each)]
        elif name.startswith("nagios_"):
            step["key"] = next(kind.namevars[0] for kind in nagios.TYPES if kind.name == name)
        return step


def _purges(resource: CheckedResource) -> bool:
    return bool(resource.params["purge"]) and resource.params["name"] in _LISTED


def _texts(value: Any) -> list[str]:
    items = checks.flatten(value.value if isinstance(value, Sensitive) else value)
    return [str(item.value if isinstance(item, Sensitive) else item) for item in items]


def _names(resource: CheckedResource) -> Iterator[str]:
    kind, source = resource.type, resource.source
    key = kind.namevars[0]
    own = _texts(resource.params.get(key, source.parameters.get(key, source.title)))
    aliases = _texts(None if "alias" in kind.attributes else source.parameters.get("alias"))
    if kind.name == "sshkey" and "type" in resource.params:
        # A host's keys of other types are not managed.
        names = [f"{name.partition('@')[0]}@{resource.params['type']}" for name in own]
        return iter(names + [name for name in (str(source.title), *aliases) if "@" in name])
    names = [*own, str(source.title), *aliases]
    return (kind.canonical_name(name, resource.platform) for name in names)


def _named_accounts(account_type: str, index: ResourceIndex) -> Iterator[str]:
    for type_name, attributes in _REFERENCES[account_type].items():
        for other in index.of_type(type_name):
            if other.params.get("ensure") != "absent":
                yield from _texts([other.params.get(attribute) for attribute in attributes])


def _is_systems(package: CheckedResource) -> bool:
    params = package.params
    is_plain = re.fullmatch(r"[A-Za-z0-9][\w+.-]*(:[a-z0-9-]+)?", str(params.get("name")))
    return bool(is_plain) and params.get("provider") in _SYSTEM_MANAGERS


TYPES = [Resources()]

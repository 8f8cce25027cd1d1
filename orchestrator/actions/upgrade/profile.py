"""What a profile says about an agent. The YAML keys are these fields' names.

`profile_files` reads any field that is text, a boolean, a Literal, a struct, a tuple or a dict of
those, so a new field needs no other change. `Template` text may hold `PLACEHOLDERS`.
"""

import re
from collections.abc import Mapping
from typing import Annotated, Literal

from msgspec import Struct

from orchestrator.errors import OrchError

FORMAT = 1

PLACEHOLDERS = (
    "version",  # 8.10.0; on Windows only, since a repository comes before its versions.
    "major",  # 8
    "os",  # el, fedora, amazon, sles; debian, ubuntu
    "release",  # rpm: the major release, 9. apt: VERSION_ID, 12 or 24.04. Windows: NT major, 10.
    "full_release",  # Linux: VERSION_ID, 15.6.
    "id",  # Linux: ID in os-release, opensuse-leap.
    "codename",  # bookworm
    "arch",  # Linux: `uname -m`. Windows: x64 or x86.
    "goarch",  # Windows: amd64 or 386.
    "fips",  # true or false.
)
# What a Linux host is known by, before a profile has its say.
LINUX_PLACEHOLDERS = ("os", "release", "full_release", "id", "codename", "arch", "fips")
# ${name} belongs to the package manager.
PLACEHOLDER = re.compile(r"(?<!\$)\{(\w+)\}")

Template = Annotated[str, "template"]
Name = Annotated[str, "name"]
Script = Annotated[str, "script"]


class Key(Struct, frozen=True, kw_only=True):
    # For the target to fetch; else a file on the controller, which `UpgradeRequest.keys` has read.
    source: str
    fingerprint: str | None = None


class Repository(Struct, frozen=True, kw_only=True):
    url: Template
    keys: tuple[Key, ...] = ()
    # apt only. A suite that ends in "/" is a flat repository.
    suite: Template | None = None
    component: Template | None = None
    # rpm only: the metadata is signed too (repo_gpgcheck).
    signed_metadata: bool = False


class Retire(Struct, frozen=True, kw_only=True):
    """The repositories that the new one replaces, as shell patterns."""

    ids: tuple[str, ...] = ()
    # Names of .repo, .list and .sources files, without the extension.
    files: tuple[str, ...] = ()
    urls: tuple[str, ...] = ()
    # Ids that stay on, whatever their file or URL.
    keep: tuple[str, ...] = ()


class Platform(Struct, frozen=True, kw_only=True):
    """The vendor's own name for some systems, in place of the usual {os} and {release}."""

    # Shell patterns by placeholder, all of which must fit.
    when: dict[str, str]
    os: Template | None = None
    release: Template | None = None


class Linux(Struct, frozen=True, kw_only=True):
    package: Name
    # Installed at the agent's version, where the repository has them.
    companions: tuple[Name, ...] = ()
    # Other vendors' packages of this agent: they count as "before", and may be removed.
    replaces: tuple[Name, ...] = ()
    # A host with one of these is refused without --allow-server.
    servers: tuple[Name, ...] = ()
    services: tuple[Name, ...] = ()
    # Files and folders that must come out as they went in.
    preserve: tuple[str, ...] = ()
    # Its output must hold the installed version.
    version_command: Script | None = None
    # Sent to the first service, which then finishes its work and exits.
    drain_signal: Name | None = None
    post_install: Script | None = None
    # For the package manager and the hook.
    environment: dict[str, str] = {}
    # The first that fits a host counts.
    platforms: tuple[Platform, ...] = ()
    # By default the profile's name.
    repository_id: Template | None = None
    rpm: Repository | None = None
    apt: Repository | None = None
    retire: Retire = Retire()


class Windows(Struct, frozen=True, kw_only=True):
    installer: Literal["msi", "executable"] = "msi"
    url: Template | None = None
    # Where "latest" is, for vendors that publish such an alias.
    latest_url: Template | None = None
    # Part of the subject of the Authenticode certificate. Without one, a hash is needed.
    signer: str | None = None
    # msi: wildcard patterns for the DisplayName of this product, and of those that it replaces.
    display_name: str | None = None
    replaces: tuple[str, ...] = ()
    upgrade_code: str | None = None
    # executable: the file to replace; by default the first service's.
    path: str | None = None
    services: tuple[Name, ...] = ()
    # Files that must come out as they went in. %VARIABLES% are expanded.
    preserve: tuple[str, ...] = ()
    post_install: Script | None = None


class Authenticated(Struct, frozen=True, kw_only=True):
    """The sources that take the place of the public ones when a password is given."""

    username: str | None = None
    rpm: Repository | None = None
    apt: Repository | None = None
    windows_url: Template | None = None


class Profile(Struct, frozen=True, kw_only=True):
    name: Name
    # "puppet" turns on what Puppet and OpenVox share: the pause, the run lock, puppet.conf, the
    # MSI's properties.
    family: Literal["puppet"] | None = None
    # The default for --version.
    version: str = "latest"
    # The series in which "latest" is sought.
    major: str | None = None
    linux: Linux | None = None
    windows: Windows | None = None
    authenticated: Authenticated | None = None


def fill(template: str, values: Mapping[str, str | None]) -> str:
    def replace(match: re.Match[str]) -> str:
        if value := values.get(match[1]):
            return value
        hint = " Give an exact --version." if match[1] in ("version", "major") else ""
        raise OrchError(
            f"{template} needs {match[0]}, which is not known for this target.{hint}",
            kind="orch/upgrade-no-source",
        )

    return PLACEHOLDER.sub(replace, template)

"""From settings to each target's request. All of it happens before the first connection."""

import functools
import hashlib
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from orchestrator.actions.upgrade.profile import Authenticated, Key, Profile, Repository
from orchestrator.actions.upgrade.profile_files import SHIPPED, read_profile
from orchestrator.actions.upgrade.request import LATEST, Credentials, Installer, UpgradeRequest
from orchestrator.actions.upgrade.settings import Settings, for_target
from orchestrator.actions.upgrade.values import is_url
from orchestrator.errors import InputError, Position
from orchestrator.inventory.target import Target

_DEFAULT_PROFILE = SHIPPED / "puppet.yaml"
_AS_GIVEN = (
    "allow_downgrade",
    "verify_run",
    "lock_timeout",
    "run_timeout",
    "install_timeout",
    "gpg_check",
    "override_holds",
    "allow_remove",
    "allow_server",
    "account_password",
)


class Plan(NamedTuple):
    """A target's system is known only once it has answered, so there is a request for each."""

    linux: UpgradeRequest
    windows: UpgradeRequest


def plan_upgrades(
    targets: Iterable[Target], flags: Settings, folder: Path, *, noop: bool
) -> tuple[dict[str, Plan], dict[str, list[str]]]:
    """Plans by target name, and each warning with the names that it is about."""
    plans = {}
    # For this call alone: the files that a plan names may change before the next.
    plan_for = functools.cache(_plan)
    warned = defaultdict(list)
    for target in targets:
        settings, warnings = for_target(target, flags, folder)
        plans[target.name] = plan_for(frozenset(settings.items()), noop)
        for warning in warnings:
            warned[warning].append(target.name)
    return plans, warned


def _plan(items: frozenset[tuple[str, Any]], noop: bool) -> Plan:
    settings = dict(items)
    path = settings.get("agent", _DEFAULT_PROFILE)
    profile, shipped = read_profile(path), path.parent == SHIPPED
    private = profile.authenticated if "repo_password" in settings else None
    credentials = _credentials(settings, profile)
    common = {name: settings[name] for name in _AS_GIVEN if name in settings}
    common |= {
        "profile": profile,
        "version": settings.get("version", profile.version),
        "noop": noop,
    }

    def credentials_for(own_source: str) -> Credentials | None:
        """A mirror's password never goes to a vendor's public site."""
        mirrored = "repo_url" in settings or "msi" in settings
        return (
            credentials
            if own_source in settings or not shipped or (private and not mirrored)
            else None
        )

    linux, windows = credentials_for("repo_url"), credentials_for("msi")
    return Plan(
        UpgradeRequest(
            **common,
            credentials=linux,
            **_repositories(settings, profile, private if linux else None, shipped),
        ),
        UpgradeRequest(
            **common,
            credentials=windows,
            installer=_installer(settings, profile, private if windows else None, shipped),
            fallback=_fallback(settings),
            signer=settings.get("signer", profile.windows and profile.windows.signer),
            signature_check=settings.get("gpg_check", True),
            install_options=dict(settings.get("install_options", ())),
        ),
    )


def _credentials(settings: Settings, profile: Profile) -> Credentials | None:
    if "repo_password" not in settings:
        return None
    default = profile.authenticated.username if profile.authenticated else None
    if not (username := settings.get("repo_username", default)):
        raise InputError(
            "the repository's password needs a user name",
            hint="Set ORCH_REPO_USERNAME, or upgrade_repo_username in the inventory.",
        )
    return Credentials(username, settings["repo_password"])


def _repositories(
    settings: Settings, profile: Profile, private: Authenticated | None, shipped: bool
) -> dict[str, Any]:
    if not profile.linux:
        return {}
    mirror, checked = settings.get("repo_url"), settings.get("gpg_check", True)
    changes: dict[str, Any] = {}
    if not checked:
        changes |= {"keys": (), "signed_metadata": False}
    elif "gpg_key" in settings:
        changes["keys"] = tuple(Key(source=str(key)) for key in settings["gpg_key"])
    elif mirror and shipped:
        raise InputError(
            "a mirror (--repo-url) needs the key that its packages are signed with",
            hint="Give --gpg-key FILE or --gpg-key URL, or else --no-gpg-check.",
        )
    if mirror:
        # A mirror that was made with createrepo has no signature on its metadata.
        changes |= {"url": mirror, "signed_metadata": False}

    def resolve(repository: Repository | None) -> Repository | None:
        repository = repository or (Repository(url=mirror) if mirror else None)
        return repository and replace(repository, **changes)

    rpm = resolve((private and private.rpm) or profile.linux.rpm)
    apt = resolve((private and private.apt) or profile.linux.apt)
    if apt:
        suite = settings.get("repo_suite", apt.suite or "{codename}")
        component = settings.get("repo_component", apt.component or "main")
        apt = replace(apt, suite=suite, component=None if suite.endswith("/") else component)
    sources = {key.source for repository in (rpm, apt) if repository for key in repository.keys}
    return {
        "rpm": rpm,
        "apt": apt,
        "guess_layout": bool(mirror) and not settings.keys() & {"repo_suite", "repo_component"},
        "keys": {source: _key(source) for source in sources if not is_url(source)},
    }


def _installer(
    settings: Settings, profile: Profile, private: Authenticated | None, shipped: bool
) -> Installer | None:
    source = settings.get("msi")
    # Someone who names a mirror does not expect a visit to the vendor.
    if not source and profile.windows and not (shipped and "repo_url" in settings):
        latest = settings.get("version", profile.version) == LATEST
        source = (
            (private and private.windows_url)
            or (latest and profile.windows.latest_url)
            or profile.windows.url
        )
    return _checked(source, settings.get("sha256")) if source else None


def _fallback(settings: Settings) -> Installer | None:
    if source := settings.get("fallback_msi"):
        return _checked(source, settings.get("fallback_sha256"))
    if "fallback_sha256" in settings:
        raise InputError("--fallback-sha256 needs --fallback-msi")
    return None


def _checked(source: Path | str, sha256: str | None) -> Installer:
    if isinstance(source, str):
        return Installer(source, sha256)
    found = _sha256(source)
    if sha256 not in (None, found):
        raise InputError(f"its SHA-256 is {found}, not {sha256}", Position(str(source)))
    return Installer(source, found)


def _sha256(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}", Position(str(path))) from None


def _key(path: str) -> bytes:
    try:
        content = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}", Position(path)) from None
    # A binary key starts with the tag of a public key packet, in the old or the new format.
    binary = content[:1] in (b"\x98", b"\x99", b"\x9a", b"\xc6")
    if b"PRIVATE KEY" in content or not (binary or b"BEGIN PGP PUBLIC KEY BLOCK" in content):
        raise InputError("this is not an OpenPGP public key", Position(path))
    return content

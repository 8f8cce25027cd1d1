"""A first look at a Linux host: its system, its package manager, and the keys that it can fetch."""

import base64
import binascii
from dataclasses import dataclass
from fnmatch import fnmatchcase
from urllib.parse import quote, urlsplit

from orchestrator.actions.upgrade.linux_scripts import BACKENDS, Messages, Setting, probe_script
from orchestrator.actions.upgrade.openpgp import PublicKey, read_keys
from orchestrator.actions.upgrade.profile import Key, Linux, Repository
from orchestrator.actions.upgrade.request import UpgradeRequest
from orchestrator.errors import OrchError
from transports.base import Shell


@dataclass(frozen=True)
class LinuxHost:
    manager: str
    # Values for a profile's templates.
    placeholders: dict[str, str]
    repository: Repository
    keys: list[PublicKey]


async def examine(shell: Shell, request: UpgradeRequest, linux: Linux) -> LinuxHost:
    facts: dict[str, str] = {}
    async with shell.start(probe_script(_probe_settings(request))) as process:
        await process.close_stdin()
        messages = Messages(process)
        async for kind, text in messages:
            if kind in ("key", "no-key"):
                url, _, text = text.partition(" ")
                kind = f"{kind} {url}"
            facts[kind] = text
        await process.wait()
    if "user" not in facts:
        raise OrchError(
            f"Could not examine the host: {messages.stderr}", kind="orch/upgrade-failed"
        )
    manager = facts.get("manager", "")
    if manager not in BACKENDS:
        raise OrchError(
            "The host has none of yum, dnf, apt and zypper", kind="orch/upgrade-unsupported"
        )
    if facts["user"] != "0" and not request.noop:
        raise OrchError("An upgrade needs root. Pass --run-as root", kind="orch/upgrade-not-root")
    repository = request.apt if manager == "apt" else request.rpm
    if repository is None:
        raise OrchError(
            f"The profile {request.profile.name} has no repository for {manager}. Pass --repo-url",
            kind="orch/upgrade-no-source",
        )
    keys = [
        found
        for key in _keys_in_use(repository, request)
        for found in _checked(key, _content(key, request, facts))
    ]
    placeholders = _as_the_vendor_says(_placeholders(manager, facts), request, linux)
    return LinuxHost(manager, placeholders, repository, keys)


def _keys_in_use(repository: Repository | None, request: UpgradeRequest) -> tuple[Key, ...]:
    return repository.keys if repository and request.gpg_check else ()


def _as_word(url: str) -> str:
    return quote(url, safe="%/:=&?~#+!$,;'@()*[]")


def _probe_settings(request: UpgradeRequest) -> dict[str, Setting]:
    settings: dict[str, Setting] = {"curl_login": "", "wget_login": ""}
    if login := request.credentials:
        pair = f"{login.username}:{login.password}".replace("\\", "\\\\").replace('"', '\\"')
        settings["curl_login"] = f'user = "{pair}"'
        settings["wget_login"] = [f"user={login.username}", f"password={login.password}"]
    for kind, repository in (("rpm", request.rpm), ("apt", request.apt)):
        sources = (key.source for key in _keys_in_use(repository, request))
        settings[f"{kind}_keys"] = [_as_word(url) for url in sources if url not in request.keys]
        server = urlsplit(repository.url if repository else "")
        settings[f"{kind}_server"] = f"{server.scheme}://{server.netloc}"
    return settings


def _content(key: Key, request: UpgradeRequest, facts: dict[str, str]) -> bytes:
    if key.source in request.keys:
        return request.keys[key.source]
    url = _as_word(key.source)
    try:
        return base64.b64decode(facts[f"key {url}"])
    except (KeyError, binascii.Error):
        cause = facts.get(f"no-key {url}", "no answer")
        raise OrchError(
            f"Could not fetch the key {key.source}: {cause}", kind="orch/upgrade-key"
        ) from None


def _checked(key: Key, content: bytes) -> list[PublicKey]:
    try:
        found = read_keys(content)
    except ValueError:
        raise OrchError(
            f"{key.source} is not an OpenPGP public key", kind="orch/upgrade-key"
        ) from None
    if key.fingerprint is None:
        return found
    expected = key.fingerprint.replace(" ", "").upper()
    # Other keys in the same file are not vouched for.
    if pinned := [one for one in found if one.fingerprint == expected]:
        return pinned
    raise OrchError(
        f"The key {key.source} has the fingerprint {found[0].fingerprint}, not {expected}",
        kind="orch/upgrade-key",
    )


def _placeholders(manager: str, facts: dict[str, str]) -> dict[str, str]:
    system, release = facts.get("id", ""), facts.get("release", "")
    if manager == "apt":
        system = "ubuntu" if "ubuntu" in (system, *facts.get("like", "").split()) else "debian"
    else:
        release = release.partition(".")[0]
        if manager == "zypper":
            system = "sles"
        elif system == "amzn" and (release, facts.get("arch")) == ("2", "x86_64"):
            system, release = "el", "7"
        else:
            system = {"amzn": "amazon", "fedora": "fedora"}.get(system, "el")
    return {
        "os": system,
        "release": release,
        "full_release": facts.get("release", ""),
        "fips": "true" if facts.get("fips") == "1" else "false",
        **{name: facts.get(name, "") for name in ("id", "codename", "arch")},
    }


def _as_the_vendor_says(
    usual: dict[str, str], request: UpgradeRequest, linux: Linux
) -> dict[str, str]:
    for platform in linux.platforms:
        if all(fnmatchcase(usual[name], pattern) for name, pattern in platform.when.items()):
            names = {"os": platform.os, "release": platform.release}
            return usual | {name: request.fill(own, **usual) for name, own in names.items() if own}
    return usual

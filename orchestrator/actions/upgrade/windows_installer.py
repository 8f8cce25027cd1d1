"""Getting an installer onto a Windows target, and refusing one that is not what was asked for."""

import re
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from urllib.parse import quote, urlsplit

import trio

from orchestrator.actions.upgrade.profile import Windows
from orchestrator.actions.upgrade.request import LATEST, Installer, UpgradeRequest
from orchestrator.actions.upgrade.windows_session import Package, Survey, failure
from transports.base import Shell
from transports.content import Content
from transports.powershell.uploads import upload

# One hashing of a file serves every target.
_content = cache(Content.of_file)

# The properties of Puppet's MSI that write a setting. Of two for one setting, the later counts.
_SETTINGS = {
    "PUPPET_MASTER_SERVER": "server",
    "PUPPET_SERVER": "server",
    "PUPPET_CA_SERVER": "ca_server",
    "PUPPET_AGENT_CERTNAME": "certname",
    "PUPPET_MASTER_PORT": "masterport",
    "PUPPET_SERVER_PORT": "serverport",
}
_START_MODES = {"automatic": "true", "manual": "manual", "disabled": "false"}


async def deliver(
    shell: Shell, request: UpgradeRequest, survey: Survey, installer: Installer, path: str
) -> dict[str, str | None]:
    """Upload a file to `path`, or say how to download it. The target then checks this source."""
    source = {"path": path, "sha256": installer.sha256}
    if isinstance(installer.source, Path):
        await upload(shell, await trio.to_thread.run_sync(_content, installer.source), path)
        return source | {"label": installer.source.name}
    url = urlsplit(
        request.fill(
            installer.source,
            arch="x64" if survey.is_64_bit else "x86",
            goarch="amd64" if survey.is_64_bit else "386",
            release=str(survey.release),
            fips=str(survey.fips).lower(),
        )
    )
    label = f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}"
    signer = request.signer if request.signature_check else None
    if request.signature_check and not (installer.sha256 or signer):
        raise failure(
            "bad-installer",
            f"Nothing vouches for {label}. Give its --sha256 or its --signer, or turn the check "
            "off with --no-gpg-check.",
        )
    if (login := request.credentials) and "@" not in url.netloc:
        user, password = (quote(part, safe="") for part in (login.username, login.password))
        url = url._replace(netloc=f"{user}:{password}@{url.netloc}")
    return source | {"label": label, "url": url.geturl(), "signer": signer}


def check_package(package: Package, request: UpgradeRequest, windows: Windows) -> None:
    if windows.installer == "msi" and not _is_of_this_agent(package, windows):
        raise failure(
            "bad-installer", f"The MSI installs {package.name}, not {request.profile.name}."
        )
    if request.version != LATEST and not satisfies(package.version, request.version):
        raise failure(
            "bad-installer",
            f"The installer holds version {package.version}, not {request.version}.",
        )


def asked_state(request: UpgradeRequest) -> dict[str, object]:
    """What the install options change on purpose, so that it is not undone afterwards."""
    options = request.install_options if request.profile.family == "puppet" else {}
    return {
        "settings": {name: options[key] for key, name in _SETTINGS.items() if options.get(key)},
        "mode": _START_MODES.get(options.get("PUPPET_AGENT_STARTUP_MODE", "").lower()),
        "account": bool(options.get("PUPPET_AGENT_ACCOUNT_USER")),
    }


def product_patterns(windows: Windows) -> list[str]:
    return [name for name in (windows.display_name, *windows.replaces) if name]


def is_named(name: str, pattern: str | None) -> bool:
    return pattern is None or fnmatchcase(name.lower(), pattern.lower())


def numbers(version: str) -> tuple[int, ...]:
    """Windows Installer compares three fields, and knows no package revision."""
    leading = re.match(r"\d{1,18}(\.\d{1,18}){0,2}", version.rpartition(":")[2])
    return tuple(map(int, leading[0].split("."))) if leading else ()


def is_exact(version: str) -> bool:
    return version.count(".") >= 2


def satisfies(version: str, asked: str) -> bool:
    wanted = numbers(asked)
    return bool(wanted) and numbers(version)[: len(wanted)] == wanted


def _is_of_this_agent(package: Package, windows: Windows) -> bool:
    codes = [
        (code or "").strip("{}").upper() for code in (windows.upgrade_code, package.upgrade_code)
    ]
    if codes[0] and codes[0] == codes[1]:
        return True
    return any(is_named(package.name, pattern) for pattern in product_patterns(windows))

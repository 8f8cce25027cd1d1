"""Which schedulers and workers orch will work with."""

import hashlib
import ipaddress
import sys
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import orchestrator
import transports
from orchestrator.errors import InputError, OrchError
from orchestrator.shipped import TASKS

DEFAULT_POOL = "default"
_POOL_PREFIX = "orch-"
_USE_TLS = "Passwords would travel in clear. Start the scheduler and the workers with tls://."


class ClusterError(OrchError):
    kind = "orch/cluster-error"


class Profile(NamedTuple):
    """What a worker says of itself."""

    name: str
    build: str
    # Where it listens, and where it has reached the scheduler.
    addresses: tuple[str, ...]
    pools: frozenset[str]


def build() -> str:
    """Two checkouts can have the same version number, so the code itself is compared."""
    digest = hashlib.sha256()
    package = Path(orchestrator.__file__).parent
    for folder in (package, Path(transports.__file__).parent, TASKS):
        for path in sorted(folder.rglob("*.*")):
            is_code = path.suffix in (".py", ".rb", ".ps1", ".sh")
            if is_code and (folder == TASKS or not path.is_relative_to(TASKS)):
                digest.update(path.read_bytes())
    python = "{}.{}".format(*sys.version_info)
    return f"orch {metadata.version('orch-fleet')} ({digest.hexdigest()[:8]}) on Python {python}"


def describe(dask_worker: Any) -> tuple[Any, ...]:
    """Runs on a worker, perhaps of another version, so it gives the fields of a `Profile`."""
    named = (name for name in dask_worker.state.total_resources if name.startswith(_POOL_PREFIX))
    pools = frozenset(name.removeprefix(_POOL_PREFIX) for name in named)
    listening = (listener.listen_address for listener in dask_worker.listeners)
    addresses = (dask_worker.address, dask_worker.scheduler.address, *listening)
    return str(dask_worker.name), build(), addresses, pools or frozenset([DEFAULT_POOL])


def scheduler_address(given: str) -> str:
    address = given if "://" in given else f"tcp://{given}"
    try:
        parts = urlsplit(address)
        is_whole = parts.scheme in ("tcp", "tls") and parts.hostname and parts.port
    except ValueError:
        is_whole = False
    if not is_whole or "@" in address:
        raise InputError("--cluster takes a Dask scheduler's address, such as tls://HOST:8786")
    refuse_plain("the scheduler", address)
    return address


def refuse_plain(who: str, address: str) -> None:
    parts = urlsplit(address)
    if parts.scheme != "tls" and not _is_loopback(parts.hostname or ""):
        raise InputError(
            f"{who} uses {address}, which is neither TLS nor loopback",
            hint=_USE_TLS,
            kind=ClusterError.kind,
        )


def admitted(answers: Mapping[str, Any], own_build: str) -> dict[str, Profile]:
    """By address. One unfit worker refuses the run: its pool might be left without any."""
    profiles = {}
    for address, answer in answers.items():
        if isinstance(answer, OSError):
            raise ClusterError(f"The scheduler cannot reach its worker {address}: {answer}")
        if isinstance(answer, BaseException) or answer[1] != own_build:
            has = f"no such orch ({answer})" if isinstance(answer, BaseException) else answer[1]
            raise ClusterError(
                f"The worker {address} has {has}, and the controller has {own_build}. "
                "Install the same on both, and restart the worker."
            )
        profiles[address] = profile = Profile(*answer)
        for each in profile.addresses:
            refuse_plain(f"the worker {profile.name}", each)
    return profiles


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"

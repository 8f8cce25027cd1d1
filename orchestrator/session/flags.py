"""The flags that all commands share, as keyword arguments. None means that one is not given."""

import math
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, TypedDict, cast, get_type_hints

import msgspec

from orchestrator.errors import InputError, suggest
from orchestrator.fleet.result import Result
from orchestrator.fleet.rollout import Share
from orchestrator.inventory.target import Target

PathLike = str | os.PathLike[str]
# A selector, as for `--targets`, or any mix of selectors, targets and results.
Targets = str | Target | Result | Iterable[str | Target | Result]

_Positive = Annotated[int, msgspec.Meta(gt=0)]
_SHARE = re.compile(r"[0-9]{1,9}|(100|[0-9]{1,2}(\.[0-9]+)?)%")


class ConnectionFlags(TypedDict, total=False):
    transport: str | None
    user: str | None
    password: str | None
    private_key: PathLike | None
    host_key_check: bool | None
    accept_new_host_keys: bool | None
    native_ssh: bool | None
    ssh_command: str | None
    copy_command: str | None
    ssl: bool | None
    ssl_verify: bool | None
    connect_timeout: int | None
    run_as: str | None
    sudo_password: str | None
    tty: bool | None
    cleanup: bool | None
    tmpdir: str | None


class Flags(ConnectionFlags, total=False):
    targets: Targets | None
    rerun: Literal["all", "failure", "success", "changed", "drifted"] | None
    from_run: Annotated[int, msgspec.Meta(gt=0, lt=1 << 62)] | None
    query: Annotated[str, msgspec.Meta(pattern=r"\S")] | None
    puppetdb: str | None
    partial_answers: bool | None
    shard: str | None
    cluster: Annotated[str, msgspec.Meta(pattern=r"\S")] | None
    environment: Annotated[str, msgspec.Meta(pattern=r"\S")] | None
    puppet_version: Literal[7, 8] | None
    enc: PathLike | None
    concurrency: _Positive | None
    compile_concurrency: _Positive | None
    timeout: Annotated[float, msgspec.Meta(gt=0)] | None
    stream: bool | None
    canary: Annotated[int, msgspec.Meta(ge=0)] | None
    batch_size: int | str | None
    max_failures: int | str | None
    health_check: Annotated[str, msgspec.Meta(pattern=r"\S")] | None
    health_check_wait: Annotated[float, msgspec.Meta(ge=0)] | None


class RunFlags(Flags, total=False):
    noop: bool | None
    diff: bool | None
    tags: str | Sequence[str] | None
    skip_tags: str | Sequence[str] | None
    lock_timeout: Annotated[float, msgspec.Meta(ge=0)] | None
    backup_limit: Annotated[int, msgspec.Meta(ge=0)] | None
    allow_lockout: bool | None
    allow_reboot: bool | None
    show_sensitive: bool | None
    assume_no_exports: bool | None
    cloud_facts: bool | None
    ruby_timeout: Annotated[float, msgspec.Meta(gt=0)] | None


class UpgradeFlags(Flags, total=False):
    agent: str | None
    version: str | None
    noop: bool | None
    allow_downgrade: bool | None
    gpg_check: bool | None
    verify_run: bool | None
    repo_url: str | None
    repo_suite: str | None
    repo_component: str | None
    gpg_key: str | Sequence[str] | None
    override_holds: bool | None
    allow_remove: str | Sequence[str] | None
    allow_server: bool | None
    msi: str | None
    sha256: str | None
    signer: str | None
    fallback_msi: str | None
    fallback_sha256: str | None
    install_options: str | Sequence[str] | None
    lock_timeout: float | None
    run_timeout: float | None
    install_timeout: float | None


SELECTING = ("targets", "query", "rerun")
_TYPES = get_type_hints(Flags, include_extras=True)


def selects_targets(flags: Flags) -> bool:
    return any(name in flags for name in SELECTING)


def checked_flags(given: Mapping[str, Any]) -> Flags:
    """Those that are given. Raises InputError for an unknown name or a wrong value."""
    for name in given.keys() - _TYPES.keys():
        raise InputError(f"there is no option '{name}'", hint=suggest(name, _TYPES))
    flags = {name: value for name, value in given.items() if value is not None}
    for name in flags.keys() - {"targets", "private_key", "enc"}:
        checked(name, flags[name], _TYPES[name])
    if not isinstance(flags.get("private_key", ""), str | os.PathLike):
        raise InputError("private_key is wrong: it must be a path")
    if flags.get("timeout") == math.inf:
        del flags["timeout"]
    share_of("max_failures", flags.get("max_failures"))
    if (size := share_of("batch_size", flags.get("batch_size"))) and not size.amount:
        raise InputError("batch_size must be above 0")
    if flags.get("accept_new_host_keys") and flags.get("host_key_check") is False:
        raise InputError("--accept-new-host-keys and --no-host-key-check exclude each other")
    return cast(Flags, flags)


def split_flags(given: Mapping[str, Any], kind: type) -> tuple[Flags, dict[str, Any]]:
    """The shared flags, and those of `kind` that are the command's own and are given."""
    types = get_type_hints(kind, include_extras=True)
    for name in given.keys() - types.keys():
        raise InputError(f"there is no option '{name}'", hint=suggest(name, types))
    own = {
        name: checked(name, value, types[name])
        for name, value in given.items()
        if name not in _TYPES and value is not None
    }
    return checked_flags({name: given[name] for name in given.keys() & _TYPES.keys()}), own


def checked(name: str, value: Any, wanted: Any) -> Any:
    try:
        return msgspec.convert(value, wanted)
    except msgspec.ValidationError as error:
        # msgspec names a value's type and never the value, so a password cannot show.
        raise InputError(f"{name} is wrong: {error}") from None


def share_of(name: str, value: int | str | None) -> Share | None:
    if value is None:
        return None
    if not _SHARE.fullmatch(text := str(value)):
        raise InputError(f"{name} must be a whole number, or a percentage such as '10%'")
    return Share(float(text.removesuffix("%")), text.endswith("%"))


def connection_overrides(flags: Flags) -> dict[str, Any]:
    """The connection flags, under the names that the inventory has for them."""
    given: dict[str, Any] = {
        name.replace("_", "-"): value
        for name, value in flags.items()
        if name in ConnectionFlags.__annotations__
    }
    if given.pop("accept-new-host-keys", False):
        given["host-key-check"] = "accept-new"
    if "private-key" in given:
        given["private-key"] = str(absolute_path(given["private-key"]))
    return given


def absolute_path(path: PathLike) -> Path:
    return Path(os.path.abspath(os.path.expanduser(path)))


class FromText(str):
    """A parameter as typed in `NAME=VALUE`: JSON if that fits its declared type, else text."""

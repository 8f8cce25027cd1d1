"""Each transport's options, under the names that Bolt's inventories give them.

This module is imported to read an inventory, so it loads neither asyncssh nor trio.
"""

import difflib
import re
from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any, Literal

import msgspec

SECRET_KEYS = frozenset({"password", "sudo-password", "key-data"})
"""Keys, at any depth, whose values are never shown."""

PATH_KEYS = frozenset({"private-key", "cacert"})
"""Keys whose string values name a file on the controller."""

Port = Annotated[int, msgspec.Meta(ge=1, le=65535)]
Seconds = Annotated[float, msgspec.Meta(gt=0)]
Word = Annotated[str, msgspec.Meta(min_length=1)]
Words = Annotated[tuple[str, ...], msgspec.Meta(min_length=1)]


class OptionError(ValueError):
    """A transport's option is wrong. `key` is None if it is the transport itself."""

    def __init__(self, message: str, key: str | None = None) -> None:
        super().__init__(message)
        self.key = key


class _Options(msgspec.Struct, frozen=True, rename="kebab", forbid_unknown_fields=True):
    def __repr__(self) -> str:
        shown = (
            f"{field.name}={'<hidden>' if field.encode_name in SECRET_KEYS else repr(value)}"
            for field in msgspec.structs.fields(self)
            if (value := getattr(self, field.name)) not in (field.default, {})
        )
        return f"{type(self).__name__}({', '.join(shown)})"

    def __rich_repr__(self) -> list[tuple[Any, ...]]:
        # The inherited method would show secrets in rich's tracebacks.
        return [(repr(self),)]


class KeyData(_Options, frozen=True):
    key_data: Word


class _CommonOptions(_Options, frozen=True):
    cleanup: bool = True
    tmpdir: Word | None = None
    interpreters: dict[str, str | tuple[str, ...]] = {}
    extensions: str | tuple[str, ...] = ()


class PosixOptions(_CommonOptions, frozen=True):
    run_as: Word | None = None
    run_as_command: Words | None = None
    sudo_executable: Word = "sudo"
    sudo_password: str | None = None


class LocalOptions(PosixOptions, frozen=True):
    pass


class SshOptions(PosixOptions, frozen=True):
    """None leaves a setting to the ssh config, and then to its default."""

    host: Word | None = None
    port: Port | None = None
    user: Word | None = None
    password: str | None = None
    private_key: Word | KeyData | None = None
    host_key_check: bool | Literal["accept-new"] | None = None
    proxyjump: Word | None = None
    load_config: bool = True
    connect_timeout: Seconds | None = None
    disconnect_timeout: Seconds = 5
    tty: bool = False
    script_dir: Word | None = None
    login_shell: Literal[
        "bash", "sh", "zsh", "dash", "ksh", "csh", "tcsh", "fish", "powershell"
    ] = "bash"
    encryption_algorithms: Words | None = None
    host_key_algorithms: Words | None = None
    kex_algorithms: Words | None = None
    mac_algorithms: Words | None = None


class WinrmOptions(_CommonOptions, frozen=True):
    host: Word | None = None
    port: Port | None = None
    user: Word | None = None
    password: str | None = None
    ssl: bool = True
    ssl_verify: bool = True
    cacert: Word | None = None
    realm: Word | None = None
    basic_auth_only: bool = False
    credssp: bool = False
    connect_timeout: Seconds = 10


Options = SshOptions | WinrmOptions | LocalOptions

TRANSPORTS: Mapping[str, type[Options]] = {
    "ssh": SshOptions,
    "winrm": WinrmOptions,
    "local": LocalOptions,
}

_OTHER_BOLT_TRANSPORTS = frozenset({"docker", "podman", "lxd", "jail", "pcp", "remote"})
_OWN_CLIENT = "orch has its own SSH client, which reads ~/.ssh/config"
# Bolt's options that orch lacks: the value that asks for what orch does anyway, and why.
_UNSUPPORTED: Mapping[tuple[str, str], tuple[object, str]] = {
    ("ssh", "native-ssh"): (False, _OWN_CLIENT),
    ("ssh", "ssh-command"): (None, _OWN_CLIENT),
    ("ssh", "copy-command"): (None, _OWN_CLIENT),
    ("ssh", "batch-mode"): (True, _OWN_CLIENT),
    ("winrm", "file-protocol"): ("winrm", "files travel over WinRM"),
    ("winrm", "smb-port"): (None, "files travel over WinRM"),
    ("local", "bundled-ruby"): (False, "orch bundles no Ruby"),
}
_EXPECTED = {
    "port": "a number from 1 to 65535",
    "connect-timeout": "a positive number of seconds",
    "disconnect-timeout": "a positive number of seconds",
    "host-key-check": "true, false or accept-new",
    "private-key": "a path, or a map with 'key-data'",
    "login-shell": "bash, sh, zsh, dash, ksh, csh, tcsh, fish or powershell",
    "password": "a string (put it in quotes)",
    "sudo-password": "a string (put it in quotes)",
    "interpreters": "a map from extensions to commands",
    "extensions": "a list of strings",
}
_NUMERIC_KEYS = ("port", "connect-timeout", "disconnect-timeout")


def parse_options(transport: str, options: Mapping[str, Any]) -> Options:
    """Check one transport's map from an inventory. Nulls count as unset."""
    if transport not in TRANSPORTS:
        problem = "is not supported" if transport in _OTHER_BOLT_TRANSPORTS else "is unknown"
        raise OptionError(f"The transport '{transport}' {problem}; use ssh, winrm or local")
    given = {
        key: _unquote(key, value)
        for key, value in options.items()
        if value is not None and _applies(transport, key, value)
    }
    try:
        parsed: Options = msgspec.convert(given, TRANSPORTS[transport])
    except msgspec.ValidationError:
        raise _find_wrong_value(transport, given) from None
    _check_combination(parsed)
    return parsed


@cache
def _fields(transport: str) -> dict[str, msgspec.structs.FieldInfo]:
    return {field.encode_name: field for field in msgspec.structs.fields(TRANSPORTS[transport])}


def _applies(transport: str, key: str, value: object) -> bool:
    if key in _fields(transport):
        return True
    if (transport, key) in _UNSUPPORTED:
        harmless, reason = _UNSUPPORTED[transport, key]
        if value == harmless:
            return False
        raise OptionError(f"The {transport} option '{key}' is not supported: {reason}", key)
    near = difflib.get_close_matches(str(key), _fields(transport), n=1, cutoff=0.7)
    hint = f". Did you mean '{near[0]}'?" if near else ""
    raise OptionError(f"Unknown {transport} option '{key}'{hint}", key)


def _unquote(key: str, value: object) -> object:
    """Plugins and templates give numbers as strings."""
    if key in _NUMERIC_KEYS and isinstance(value, str) and re.fullmatch(r"[0-9]{1,9}", value):
        return int(value)
    return value


def _find_wrong_value(transport: str, given: Mapping[str, object]) -> OptionError:
    key = next(key for key, value in given.items() if not _fits(transport, key, value))
    if key in _EXPECTED:
        expected = _EXPECTED[key]
    elif key == "run-as-command" or key.endswith("-algorithms"):
        expected = "a list of strings that is not empty"
    elif _fields(transport)[key].type is bool:
        expected = "true or false"
    else:
        expected = "a string that is not empty"
    hidden = key in SECRET_KEYS or isinstance(given[key], Mapping | list) or key == "private-key"
    found = "" if hidden else f", not {given[key]!r}"
    return OptionError(f"The {transport} option '{key}' must be {expected}{found}", key)


def _fits(transport: str, key: str, value: object) -> bool:
    try:
        msgspec.convert({key: value}, TRANSPORTS[transport])
    except msgspec.ValidationError:
        return False
    return True


def _check_combination(options: Options) -> None:
    if isinstance(options, WinrmOptions):
        _check_winrm_login(options)
    if not isinstance(options, SshOptions):
        return
    if isinstance(options.private_key, str) and "PRIVATE KEY-----" in options.private_key:
        raise OptionError(
            "The ssh option 'private-key' takes a path; put the key itself under 'key-data'",
            "private-key",
        )
    if options.login_shell == "powershell":
        for key, value in (("tty", options.tty), ("run-as", options.run_as)):
            if value:
                raise OptionError(
                    f"The ssh option '{key}' does not work with 'login-shell: powershell'", key
                )


def _check_winrm_login(options: WinrmOptions) -> None:
    if options.basic_auth_only and not options.ssl:
        raise OptionError(
            "The winrm option 'basic-auth-only' needs 'ssl', or the password would travel in clear",
            "basic-auth-only",
        )
    methods = {
        "realm": options.realm,
        "basic-auth-only": options.basic_auth_only,
        "credssp": options.credssp,
    }
    chosen = [key for key, value in methods.items() if value]
    if len(chosen) > 1:
        raise OptionError(
            f"The winrm options '{chosen[0]}' and '{chosen[1]}' choose different logins; set one",
            chosen[1],
        )

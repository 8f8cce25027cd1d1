"""Each transport's options, under the names that Bolt's inventories give them.

This module is imported to read an inventory, so it loads neither asyncssh nor trio.
"""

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


def is_system(user: str) -> bool:
    """Whether this names the one account that orch can become on Windows."""
    return user.lower() in ("system", "nt authority\\system", "localsystem")


def _check_windows_run_as(transport: str, user: str | None) -> None:
    if user and not is_system(user):
        raise OptionError(
            f"The {transport} option 'run-as' takes only SYSTEM on Windows; log in as {user}",
            "run-as",
        )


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

    def check(self) -> None:
        """Raise OptionError for options that are valid alone and wrong together."""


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
    native_ssh: bool | None = None
    ssh_command: Word | Words | None = None
    copy_command: Word | Words | None = None
    """Bolt's `scp`. Files travel over the session here, so it is never run."""
    batch_mode: bool | None = None

    @property
    def chooses_openssh(self) -> bool:
        return self.ssh_command is not None if self.native_ssh is None else self.native_ssh

    def check(self) -> None:
        if isinstance(self.private_key, str) and "PRIVATE KEY-----" in self.private_key:
            raise OptionError(
                "The ssh option 'private-key' takes a path; put the key itself under 'key-data'",
                "private-key",
            )
        if self.login_shell == "powershell":
            _check_windows_run_as("ssh", self.run_as)
            if self.tty:
                raise OptionError(
                    "The ssh option 'tty' does not work with 'login-shell: powershell'", "tty"
                )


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
    kerberos_delegation: bool = False
    run_as: Word | None = None
    connect_timeout: Seconds = 10

    def check(self) -> None:
        _check_windows_run_as("winrm", self.run_as)
        if self.kerberos_delegation and not self.realm:
            raise OptionError(
                "The winrm option 'kerberos-delegation' needs 'realm'", "kerberos-delegation"
            )
        if self.basic_auth_only and not self.ssl:
            raise OptionError(
                "The winrm option 'basic-auth-only' needs 'ssl', "
                "or the password would travel in clear",
                "basic-auth-only",
            )
        methods = {
            "realm": self.realm,
            "basic-auth-only": self.basic_auth_only,
            "credssp": self.credssp,
        }
        chosen = [key for key, value in methods.items() if value]
        if len(chosen) > 1:
            raise OptionError(
                f"The winrm options '{chosen[0]}' and '{chosen[1]}' "
                "choose different logins; set one",
                chosen[1],
            )


Options = SshOptions | WinrmOptions | LocalOptions

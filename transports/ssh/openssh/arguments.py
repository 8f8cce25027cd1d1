"""The command line of a master. What is not said here comes from the user's config."""

import math
import os
import shlex
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from transports.ssh.openssh.settings import Settings, account_home, program_of

# A master only holds the connection, in the foreground. Each is set if this ssh knows it.
_ONLY_CONNECT = {
    "ClearAllForwardings": "yes",
    "ControlMaster": "yes",
    "ControlPersist": "no",
    "FingerprintHash": "sha256",
    "ForkAfterAuthentication": "no",
    "ForwardX11": "no",
    "LogLevel": "DEBUG1",  # It tells which key got in, and who is asking a question.
    "NumberOfPasswordPrompts": "1",
    "PermitLocalCommand": "no",
    "RemoteCommand": "none",
    "Tunnel": "no",
    "UpdateHostKeys": "no",
}


def may_ask(settings: Settings) -> bool:
    batch_mode = settings.options.batch_mode
    return not (settings.is_set("batchmode") if batch_mode is None else batch_mode)


def may_ask_for_password(settings: Settings) -> bool:
    """A fleet's password is not asked host by host, unless the user wants that."""
    return may_ask(settings) and (settings.is_jump or settings.options.batch_mode is False)


def master_arguments(
    settings: Settings, folder: Path, jump_socket: str | None, *, password_first: bool
) -> list[str]:
    options = settings.options
    chosen = {key: value for key, value in _ONLY_CONNECT.items() if key.lower() in settings.values}
    chosen |= _login(settings, password_first) | _trust(settings) | _route(settings, jump_socket)
    lists = {
        "Ciphers": options.encryption_algorithms,
        "HostKeyAlgorithms": options.host_key_algorithms,
        "KexAlgorithms": options.kex_algorithms,
        "MACs": options.mac_algorithms,
    }
    chosen |= {key: value for key, names in lists.items() if (value := _algorithms(names or ()))}
    ours = [word for key, value in chosen.items() for word in ("-o", f"{key}={value}")]
    for key in _key_files(settings, folder):
        ours += ["-o", f"IdentityFile={_quoted(key)}"]
    program, *theirs = settings.command
    # The first value of an option counts, but a wrapper must see its own arguments first.
    middle = [*ours, *theirs] if os.path.basename(program) == "ssh" else [*theirs, *ours]
    files = ["-S", _escaped(f"{folder}/socket"), "-E", f"{folder}/log"]
    return [program, *middle, *files, "-T", "-N", str(options.host)]


def _login(settings: Settings, password_first: bool) -> dict[str, str]:
    if settings.options.password is None:
        return {"BatchMode": "no" if may_ask(settings) else "yes"}
    chosen = {"BatchMode": "no", "PasswordAuthentication": "yes"}
    if password_first:
        chosen["PreferredAuthentications"] = "password,keyboard-interactive,publickey"
    elif preferred := settings.get("preferredauthentications"):
        chosen["PreferredAuthentications"] = f"{preferred},password"
    return chosen


def _trust(settings: Settings) -> dict[str, str]:
    check = settings.options.host_key_check
    if check is False:
        unread = ("KnownHostsCommand", "RevokedHostKeys")
        return {
            "StrictHostKeyChecking": "no",
            "UserKnownHostsFile": os.devnull,
            "GlobalKnownHostsFile": os.devnull,
            **{key: "none" for key in unread if settings.is_set(key.lower())},
        }
    chosen = {}
    if check is None:
        # With `no`, ssh would go on although the key has changed.
        takes_new = settings.get("stricthostkeychecking") in ("accept-new", "false", "no", "off")
    else:
        takes_new = check == "accept-new"
        chosen["NoHostAuthenticationForLocalhost"] = "no"
    chosen["StrictHostKeyChecking"] = "accept-new" if takes_new else "yes"
    if home := account_home():
        files = settings.get("userknownhostsfile").split(" ")
        moved = [_in_our_home(file, home) for file in files]
        if moved != files and all(file.startswith(("/", "~/")) for file in files):
            chosen["UserKnownHostsFile"] = " ".join(map(_quoted, moved))
            if takes_new:
                # ssh makes only the account's own folder, and would record nothing.
                with suppress(OSError):
                    os.mkdir(os.path.expanduser("~/.ssh"), 0o700)
    return chosen


def _route(settings: Settings, jump_socket: str | None) -> dict[str, str]:
    chosen = {"ConnectTimeout": str(math.ceil(settings.connect_timeout))}
    if not settings.is_set("serveraliveinterval"):
        chosen["ServerAliveInterval"] = "15"
    if jump_socket:
        # Should the jump host's master be gone, `false` keeps ssh from connecting by itself.
        program = program_of(settings.options)[0]
        words = [program, "-F", os.devnull, "-S", _escaped(jump_socket), "-oProxyCommand=false"]
        chosen["ProxyCommand"] = f"{_escaped(shlex.join(words))} -W '[%h]:%p' jump-host"
        chosen["ProxyUseFdpass"] = "no"
    elif settings.options.proxyjump:
        chosen["ProxyJump"] = settings.options.proxyjump.replace(" ", "")
    return chosen


def _key_files(settings: Settings, folder: Path) -> list[str]:
    key = settings.options.private_key
    files = []
    if key is not None:
        files.append(os.path.expanduser(key) if isinstance(key, str) else f"{folder}/key")
    if key is not None or account_home():
        # Once one key is named, ssh would leave out its default ones.
        named = [name for name in settings.values.get("identityfile", ()) if name[:2] == "~/"]
        files += filter(os.path.exists, map(os.path.expanduser, named))
    return files


def _in_our_home(path: str, account_home: str) -> str:
    return (
        os.path.expanduser(path.replace(f"{account_home}/.ssh/", "~/.ssh/", 1))
        if path.startswith((f"{account_home}/.ssh/", "~/"))
        else path
    )


def _algorithms(names: Sequence[str]) -> str:
    named = ",".join(name for name in names if name != "defaults")
    if not named or "defaults" not in names:
        return named
    return ("+" if names[0] == "defaults" else "^") + named


def _escaped(text: str) -> str:
    return text.replace("%", "%%")


def _quoted(path: str) -> str:
    return '"' + _escaped(path).replace("\\", "\\\\").replace('"', '\\"') + '"'

"""What ssh itself, asked with -G, says that it would do for a host."""

import os
import pwd
import re
import shlex
import subprocess
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from transports.errors import TransportError, UnreachableError
from transports.options import SshOptions

_LIMIT = 60  # `Match exec` may run anything.
# ssh hands both to a shell if the config has a ProxyCommand.
_PLAIN_HOST = re.compile(r"(?!-)[\w.:%+=/-]+")
_PLAIN_USER = re.compile(r"(?!-)(?!.* -)[\w.@%+=/\\ -]*[\w$]")
_PLAIN_CHAIN = re.compile(r"(?!-)[\w.:@%+=/,\[\]-]+")


@dataclass
class Settings:
    options: SshOptions
    command: list[str]
    """The program with the arguments that -G was given, but for the host."""
    values: dict[str, list[str]]
    """By keyword in lower case. One that this release of ssh lacks is absent."""
    is_jump: bool = False
    jump: "Settings | None" = None

    def get(self, keyword: str) -> str:
        return self.values.get(keyword, [""])[0]

    def is_set(self, keyword: str) -> bool:
        return self.get(keyword) not in ("", "no", "false", "none", "0")

    @property
    def address(self) -> str:
        host, port = self.get("hostname"), self.get("port")
        return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"

    @property
    def connect_timeout(self) -> float:
        configured = int(self.get("connecttimeout")) if self.is_set("connecttimeout") else 10
        return self.options.connect_timeout or configured

    @property
    def jump_chain(self) -> str:
        tokens = {"h": self.get("hostname"), "p": self.get("port"), "r": self.get("user")}
        tokens |= {"n": self.options.host or "", "%": "%"}
        return re.sub("%([hprn%])", lambda t: tokens[t[1]], self.get("proxyjump")) or "none"


def program_of(options: SshOptions) -> list[str]:
    given = options.ssh_command if options.chooses_openssh else None
    if not isinstance(given, str):
        words = list(given or ["ssh"])
    elif os.path.exists(os.path.expanduser(given)):
        words = [given]
    else:
        try:
            words = shlex.split(given) or ["ssh"]
        except ValueError:
            raise TransportError("The ssh option 'ssh-command' has an open quote") from None
    return [os.path.expanduser(words[0]), *words[1:]]


def is_plain(program: list[str]) -> bool:
    """Whether it is ssh with at most a config file, and so is as good for a jump host."""
    name, *arguments = program
    has_only_file = len(arguments) == 2 and arguments[0] == "-F"
    return os.path.basename(name) == "ssh" and (not arguments or has_only_file)


def account_home() -> str | None:
    """Where ssh looks for `~`, if that is not $HOME, where orch looks."""
    with suppress(KeyError):
        home = pwd.getpwuid(os.getuid()).pw_dir.rstrip("/")
        if home != os.path.expanduser("~").rstrip("/"):
            return home
    return None


def read_settings(options: SshOptions, config: Path | None, needed_for: str | None) -> Settings:
    """`config` is read in place of the usual files. This blocks."""
    if options.host is None:
        raise UnreachableError("The target has no host; give it a 'uri' or the ssh option 'host'")
    names = (
        (options.host, _PLAIN_HOST),
        (options.user, _PLAIN_USER),
        (options.proxyjump, _PLAIN_CHAIN),
    )
    for name, plain in names:
        if name is not None and not plain.fullmatch(name.replace(", ", ",")):
            raise TransportError(f"The name {name!r} is not safe to pass to the ssh program")
    command = program_of(options)
    if not options.load_config:
        command += ["-F", os.devnull, "-o", "IdentityAgent=none"]
    elif config and is_plain(command):
        command[1:1] = ["-F", str(config)]  # Of two, the later counts.
    if options.user:
        command += ["-l", options.user]
    if options.port:
        command += ["-o", f"Port={options.port}"]
    jump = ["-o", f"ProxyJump={options.proxyjump.replace(' ', '')}"] if options.proxyjump else []
    argv = [*command, *jump, "-T", "-G", options.host]
    try:
        done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=_LIMIT)
    except subprocess.TimeoutExpired:
        raise TransportError(f"`{command[0]} -G` did not end within {_LIMIT} s") from None
    except (OSError, ValueError) as error:
        cause = f"could not be run: {getattr(error, 'strerror', error)}"
        if needed_for:
            raise TransportError(f"{needed_for} needs the ssh program, which {cause}") from None
        raise TransportError(f"The ssh command '{command[0]}' {cause}") from None
    values = defaultdict(list)
    for line in os.fsdecode(done.stdout).splitlines():
        keyword, _, value = line.partition(" ")
        values[keyword.lower()].append(value)
    if done.returncode or not {"hostname", "port", "user"} <= values.keys():
        said = " ".join(done.stderr.decode(errors="replace").split())[-1000:]
        if done.returncode == 255:
            raise TransportError(f"{command[0]} refuses its configuration: {said}")
        raise TransportError(
            f"The ssh command '{command[0]}' must be OpenSSH's client, or pass its arguments on "
            f"to that, but -G gave no settings{said and ': '}{said}"
        )
    return Settings(options, command, dict(values))

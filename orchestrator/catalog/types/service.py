import re
import shlex
from typing import Any

from orchestrator.catalog import checks
from orchestrator.catalog.spec import Attribute, CheckedResource, ResourceType
from orchestrator.catalog.types.windows_accounts import ACCOUNT
from orchestrator.platforms import Platform


def _folders(value: Any) -> Any:
    entries = checks.list_of(checks.line).normalise(value)
    if entries is None:
        return None
    folders = [folder for entry in entries for folder in entry.split(":") if folder]
    return checks.list_of(checks.absolute_path).normalise(folders)


def _command(value: Any) -> str | None:
    words = checks.list_of(checks.text).normalise(value)
    if not words:
        return None
    return str(words[0]) if len(words) == 1 else shlex.join(words)


def _spelled_out(found: re.Match[str]) -> str:
    return _POSIX_CLASSES[found.group(1)]


# Ruby's patterns have these, and Python would silently read them as something else.
_POSIX_CLASSES = {
    "alnum": "a-zA-Z0-9",
    "alpha": "a-zA-Z",
    "blank": r" \t",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-/:-@\[-`{-~",
    "space": r"\s",
    "upper": "A-Z",
    "word": r"\w",
    "xdigit": "0-9a-fA-F",
}
_POSIX_CLASS = re.compile(rf"\[:({'|'.join(_POSIX_CLASSES)}):\]")
_COMMAND = checks.Check("a command line, or an array of a program and its arguments", _command)
_FOREIGN = Attribute("Ignored, as Puppet does on Linux and Windows.", checks.anything)
# Modules pass the same attributes on every system, and Puppet's providers take what they know.
_IGNORED = {
    "posix": ("control", "flags", "manifest", "timeout", "logonaccount", "logonpassword"),
    "windows": ("control", "flags", "manifest", "binary", "pattern", "path"),
}


class Service(ResourceType):
    """Keeps a service running or stopped, and enabled at boot or not.

    A refresh restarts it if it is running and was not started in this run. systemd is told to
    reload when the unit's files have changed. A service that should run but does not exist yet is
    waited for; one that should be stopped and does not exist is left alone.

    A restart that failed or was cut short is finished by the next run. Without `--allow-lockout`,
    orch does not stop, disable or mask the SSH server or socket that it came in by, or stop or
    mask a unit that these require. Nor does it restart an sshd that would not come back on the same
    port.

    On Windows, stopping a service first stops those that depend on it, and a refresh starts them
    again. A paused service is resumed. A disabled one is started only if `enable` is given. WinRM
    [is not restarted over WinRM](windows.md#the-way-in).

    ```puppet
    file { '/etc/nginx/conf.d/gzip.conf': content => "gzip on;\\n" }
    ~> service { 'nginx':
      ensure => running,
      enable => true,
    }
    ```
    """

    name = "service"
    auditable = ("ensure", "enable")
    platforms = ("posix", "windows")
    attributes = {
        "name": Attribute(
            "The unit or init script. On Windows the service's name or display name.",
            checks.matching("a service's name", r"[^-\s\0][^\n\r\0]*"),
        ),
        "ensure": Attribute(
            "Whether it runs now.",
            checks.one_of("running", "stopped", true="running", false="stopped"),
        ),
        "enable": Attribute(
            "Whether it starts at boot. A static or indirect unit can only be masked. On Windows "
            "`false` disables it, and `manual` lets it start on demand.",
            checks.one_of("true", "false", "mask"),
            on_windows=checks.one_of("true", "false", "manual", "delayed"),
        ),
        "provider": Attribute(
            "By default systemd where it runs, else an init script, else the commands given here, "
            "else a `systemctl` that answers. `base` uses only these commands and the processes.",
            checks.one_of("systemd", "init", "debian", "redhat", "service", "base"),
            on_windows=checks.one_of("windows"),
        ),
        "start": Attribute("A shell command that starts it.", _COMMAND, platforms=("posix",)),
        "stop": Attribute("A shell command that stops it.", _COMMAND, platforms=("posix",)),
        "restart": Attribute(
            "A shell command that restarts it on a refresh.", _COMMAND, platforms=("posix",)
        ),
        "status": Attribute(
            "A shell command that exits with 0 if it is running.", _COMMAND, platforms=("posix",)
        ),
        "binary": Attribute(
            "The daemon to start if there is no unit, script or `start`. It must detach itself.",
            checks.text,
        ),
        "pattern": Attribute(
            "A regular expression for its process's command line, used if nothing else tells its "
            "status. By default `binary`, or else the name.",
            checks.text,
        ),
        "hasstatus": Attribute(
            "Whether the init script has a `status` action.", checks.boolean, default=True
        ),
        "hasrestart": Attribute(
            "Whether the init script has a `restart` action. If not, it is stopped and started.",
            checks.boolean,
        ),
        "path": Attribute(
            "Where to look for the init script.",
            checks.Check("absolute paths, in an array or joined by colons", _folders),
        ),
        "timeout": Attribute(
            "How many seconds it may take to start or stop on Windows. Ignored elsewhere.",
            checks.matching("a whole number above 0", r"[1-9][0-9]{0,5}"),
            default="30",
        ),
        **dict.fromkeys(["control", "flags", "manifest"], _FOREIGN),
        "logonaccount": Attribute(
            "The account that it runs as on Windows, such as `LocalSystem`, `NT AUTHORITY\\"
            "NetworkService` or `EXAMPLE\\app`. A user needs the right `SeServiceLogonRight`. With "
            "`ensure => running`, a change restarts the service. Ignored elsewhere.",
            checks.text,
            on_windows=ACCOUNT,
        ),
        "logonpassword": Attribute(
            "That account's password, which is tried before it is stored. Windows does not give it "
            "back, so orch [remembers what it has set](windows.md#what-stays-on-a-target).",
            checks.text,
        ),
    }

    def canonical_name(self, name: str, platform: Platform) -> str:
        return name.lower() if platform == "windows" else name

    def validate(self, resource: CheckedResource) -> None:
        params = resource.params
        if params.get("logonpassword"):
            resource.secrets.add(params["logonpassword"])
        for name in _IGNORED[resource.platform]:
            params.pop(name, None)
        if "logonpassword" in params and "logonaccount" not in params:
            raise resource.error("'logonpassword' needs 'logonaccount'", "logonpassword")
        if "pattern" in params:
            params["pattern"] = _POSIX_CLASS.sub(_spelled_out, params["pattern"])
        if params.get("enable") == "mask" and params.get("ensure") == "running":
            raise resource.error("a masked service cannot be started", "enable")
        try:
            re.compile(params.get("pattern", ""))
        except re.error as error:
            raise resource.error(
                f"pattern is not a regular expression: {error}", "pattern"
            ) from None

    def is_refreshable(self, resource: CheckedResource) -> bool:
        return True


TYPES = [Service()]

import re
from typing import Any

from orchestrator.catalog import checks
from orchestrator.catalog.spec import Attribute, Declared, Platform, ResourceType


def _folders(value: Any) -> Any:
    entries = checks.list_of(checks.line).normalise(value)
    if entries is None:
        return None
    folders = [folder for entry in entries for folder in entry.split(":") if folder]
    return checks.list_of(checks.absolute_path).normalise(folders)


class Service(ResourceType):
    """Keeps a service running or stopped, and enabled at boot or not.

    A refresh restarts it if it is running and was not started in this run. systemd is told to
    reload when the unit's files have changed. A service that should run but does not exist yet is
    waited for; one that should be stopped and does not exist is left alone.

    On Windows, stopping a service first stops those that depend on it, and a refresh starts them
    again. A paused service is resumed. A disabled one is started only if `enable` is given.

    ```puppet
    file { '/etc/nginx/conf.d/gzip.conf': content => "gzip on;\\n" }
    ~> service { 'nginx':
      ensure => running,
      enable => true,
    }
    ```
    """

    name = "service"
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
        "start": Attribute("A shell command that starts it.", checks.text, platforms=("posix",)),
        "stop": Attribute("A shell command that stops it.", checks.text, platforms=("posix",)),
        "restart": Attribute(
            "A shell command that restarts it on a refresh.", checks.text, platforms=("posix",)
        ),
        "status": Attribute(
            "A shell command that exits with 0 if it is running.", checks.text, platforms=("posix",)
        ),
        "binary": Attribute(
            "The daemon to start if there is no unit, script or `start`. It must detach itself.",
            checks.text,
            platforms=("posix",),
        ),
        "pattern": Attribute(
            "A regular expression for its process's command line, used if nothing else tells its "
            "status. By default `binary`, or else the name.",
            checks.text,
            platforms=("posix",),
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
            platforms=("posix",),
        ),
        "timeout": Attribute(
            "How many seconds it may take to start or stop.",
            checks.matching("a whole number above 0", r"[1-9][0-9]{0,5}"),
            default="30",
            platforms=("windows",),
        ),
    }
    unsupported = {
        **dict.fromkeys(
            ["control", "flags", "manifest"],
            "It belongs to a service manager that orch does not drive.",
        ),
        **dict.fromkeys(
            ["logonaccount", "logonpassword"],
            "Set the account through the package's `install_options`, or with an exec.",
        ),
    }

    def canonical_name(self, name: str, platform: Platform) -> str:
        return name.lower() if platform == "windows" else name

    def validate(self, resource: Declared) -> None:
        params = resource.params
        if params.get("enable") == "mask" and params.get("ensure") == "running":
            raise resource.error("a masked service cannot be started", "enable")
        try:
            re.compile(params.get("pattern", ""))
        except re.error as error:
            raise resource.error(
                f"pattern is not a regular expression: {error}", "pattern"
            ) from None

    def is_refreshable(self, resource: Declared) -> bool:
        return True


TYPES = [Service()]

import re
from collections.abc import Iterator
from typing import Any

from orchestrator.catalog import checks
from orchestrator.catalog.checks import Check
from orchestrator.catalog.index import ResourceIndex
from orchestrator.catalog.spec import Attribute, Declared, ResourceType

_PROGRAM = re.compile(r"""\s*(?:"([^"]+)"|'([^']+)'|(\S+))""")
_ABSOLUTE_PROGRAMS = re.compile(
    r'^(?:"((?:/|[A-Za-z]:[/\\])[^"]+)"|((?:/|[A-Za-z]:[/\\])\S+))', re.M
)
_PROVIDERS = {"posix": ("posix", "shell"), "windows": ("windows", "powershell", "pwsh")}


def _command(value: Any) -> str | list[str] | None:
    if isinstance(value, list):
        words = [checks.text.normalise(word) for word in value]
        return words if words and None not in words and "\0" not in "".join(words) else None
    return value if isinstance(value, str) and value.strip() and "\0" not in value else None


def _guards(value: Any) -> list[Any] | None:
    guards = [_command(guard) for guard in (value if isinstance(value, list) else [value])]
    return None if None in guards else guards


_COMMAND = Check("a command line, or an array of a program and its arguments", _command)
_GUARDS = Check("a command, or an array of commands", _guards)


def _program_of(command: str | list[str]) -> str:
    if isinstance(command, list):
        return command[0]
    match = _PROGRAM.match(command)
    return next(filter(None, match.groups())) if match else ""


class Exec(ResourceType):
    """Runs a command. Guards say when there is nothing to do, and they run under `--noop` too.

    A refresh runs the command again if its guards allow. A command whose program is missing is
    put aside until something has installed it.

    ```puppet
    exec { 'make a key':
      command => 'head -c 32 /dev/urandom > /etc/app.key',
      path    => ['/usr/bin', '/bin'],
      umask   => '077',
      creates => '/etc/app.key',
    }
    ```
    """

    name = "exec"
    namevars = ("command",)
    unique_names = False
    platforms = ("posix", "windows")
    attributes = {
        "command": Attribute("A string goes to the shell; an array does not.", _COMMAND),
        "creates": Attribute(
            "Do nothing if any of these exists.", checks.list_of(checks.absolute_path)
        ),
        "onlyif": Attribute("Run only if all of these succeed.", _GUARDS),
        "unless": Attribute("Run only if all of these fail.", _GUARDS),
        "refreshonly": Attribute("Run only when refreshed.", checks.boolean, False),
        "refresh": Attribute("What a refresh runs in place of `command`.", _COMMAND),
        "cwd": Attribute("Where commands run.", checks.absolute_path),
        "environment": Attribute(
            "Variables for the command and its guards.",
            checks.list_of(checks.matching("`NAME=value`", r"[^=\0]+=[^\0]*")),
        ),
        "path": Attribute(
            "Where programs are found. Without it, the default provider needs absolute paths.",
            checks.list_of(checks.line),
        ),
        "user": Attribute(
            "Run as this user, with their `HOME`.", checks.line, platforms=("posix",)
        ),
        "group": Attribute("Run as this group.", checks.line, platforms=("posix",)),
        "umask": Attribute(
            "The command's umask.",
            checks.matching("three or four octal digits", r"[0-7]{3,4}"),
            platforms=("posix",),
        ),
        "timeout": Attribute(
            "Seconds until a command and its children are ended; 0 for never.", checks.seconds, 300
        ),
        "tries": Attribute("How often to try.", checks.whole_number, 1),
        "try_sleep": Attribute("Seconds between tries.", checks.seconds, 0),
        "returns": Attribute("Exit codes that mean success.", checks.list_of(checks.integer), [0]),
        "logoutput": Attribute(
            "When to show the output. It is never shown if any attribute is `Sensitive`.",
            checks.one_of("true", "false", "on_failure"),
            "on_failure",
        ),
        "provider": Attribute(
            "`posix` and `windows` are the defaults. The others allow shell built-ins.",
            checks.one_of(*_PROVIDERS["posix"], *_PROVIDERS["windows"]),
        ),
    }

    def validate(self, resource: Declared) -> None:
        params = resource.params
        providers = _PROVIDERS[resource.platform]
        provider = params.setdefault("provider", providers[0])
        if provider not in providers:
            raise resource.error(f"the provider '{provider}' is not for this target", "provider")
        if params["tries"] < 1:
            raise resource.error("'tries' must be at least 1", "tries")
        if "path" in params:
            separator = ";" if resource.platform == "windows" else ":"
            params["path"] = [part for each in params["path"] for part in each.split(separator)]
        elif provider == providers[0]:
            for attribute, command in self._commands(resource):
                if checks.absolute_path.normalise(_program_of(command)) is None:
                    raise resource.error(
                        f"the program in '{attribute}' is not an absolute path, and no path is set",
                        attribute,
                        "Write its full path, or add: path => ['/usr/bin', '/bin']",
                    )

    def is_refreshable(self, resource: Declared) -> bool:
        return True

    def runs_after(self, resource: Declared, index: ResourceIndex) -> Iterator[Declared | None]:
        yield index.find("file", resource.params.get("cwd"))
        if not resource.params.get("user", "").isdigit():
            yield index.find("user", resource.params.get("user"))
        for attribute, command in self._commands(resource):
            if attribute == "refresh":
                continue
            if isinstance(command, list):
                yield index.find("file", command[0])
            else:
                for quoted, bare in _ABSOLUTE_PROGRAMS.findall(command):
                    yield index.find("file", quoted or bare)

    def _commands(self, resource: Declared) -> Iterator[tuple[str, str | list[str]]]:
        for attribute in ("command", "refresh"):
            if attribute in resource.params:
                yield attribute, resource.params[attribute]
        for attribute in ("onlyif", "unless"):
            for guard in resource.params.get(attribute, ()):
                yield attribute, guard


TYPES = [Exec()]

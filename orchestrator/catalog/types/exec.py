import re
from collections.abc import Iterator
from typing import Any

from orchestrator.catalog import checks
from orchestrator.catalog.checks import Check
from orchestrator.catalog.index import ResourceIndex
from orchestrator.catalog.spec import Attribute, CheckedResource, ResourceType

_PROGRAM = re.compile(r"""\s*(?:"([^"]+)"|'([^']+)'|(\S+))""")
_ABSOLUTE_PROGRAMS = re.compile(
    r'^(?:"((?:/|[A-Za-z]:[/\\])[^"]+)"|((?:/|[A-Za-z]:[/\\])\S+))', re.M
)
_PROVIDERS = {"posix": ("posix", "shell"), "windows": ("windows", "powershell", "pwsh")}


def _command(value: Any) -> str | list[str] | None:
    if isinstance(value, list):
        words = [checks.text.normalise(word) for word in value]
        return words if words and None not in words and "\0" not in "".join(words) else None
    return value if isinstance(value, str) and "\0" not in value else None


def _guards(value: Any) -> list[Any] | None:
    guards = [_command(guard) for guard in (value if isinstance(value, list) else [value])]
    return None if None in guards else guards


def _umask(value: Any) -> str | None:
    # A number has lost its base: 027 arrives as 23.
    return value if isinstance(value, str) and re.fullmatch("0?[0-7]{1,4}", value) else None


def _timeout(value: Any) -> float | None:
    first = value[0] if isinstance(value, list) and value else value
    written = _SIGNED_NUMBER.normalise(first)
    return None if written is None else max(float(written), 0.0)


def _for_shell(command: str | list[str]) -> str | list[str]:
    """Puppet hands `sh -c` an array's first string as the script, and the rest as $0, $1, ..."""
    if isinstance(command, str) or len(command) == 1:
        return command if isinstance(command, str) else command[0]
    return command if re.fullmatch(r"[\w./+@-]+", command[0]) else ["/bin/sh", "-c", *command]


_SIGNED_NUMBER = checks.matching("a number", r"-?[0-9]*\.?[0-9]+")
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

    A guard that cannot be run is not an answer, and fails the resource: one that exits with 126 or
    127, is killed, times out or cannot be parsed. As in Puppet, a pipeline's status is that of its
    last program. If a run was cut short in a command whose guards then say that it is done, the
    next run warns and does not repeat it. On Windows, a guard has given no answer if it names a
    command that is missing, or if its script cannot be parsed or its program crashes.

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
            Check("a string of octal digits, such as `'022'`", _umask),
            platforms=("posix",),
        ),
        "timeout": Attribute(
            "Seconds until a command and its children are ended; 0 for never.",
            Check("a number of seconds", _timeout),
            300,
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

    def validate(self, resource: CheckedResource) -> None:
        params = resource.params
        providers = _PROVIDERS[resource.platform]
        provider = params.setdefault("provider", providers[0])
        if provider not in providers:
            raise resource.error(f"the provider '{provider}' is not for this target", "provider")
        if params["tries"] < 1:
            raise resource.error("'tries' must be at least 1", "tries")
        if provider == "shell":
            for name in params.keys() & {"command", "refresh"}:
                params[name] = _for_shell(params[name])
            for name in params.keys() & {"onlyif", "unless"}:
                params[name] = [_for_shell(guard) for guard in params[name]]
        elif provider == providers[0]:
            for attribute, command in self._commands(resource):
                if not _program_of(command):
                    raise resource.error(f"'{attribute}' names no program", attribute)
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

    def is_refreshable(self, resource: CheckedResource) -> bool:
        return True

    def runs_after(
        self, resource: CheckedResource, index: ResourceIndex
    ) -> Iterator[CheckedResource | None]:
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

    def _commands(self, resource: CheckedResource) -> Iterator[tuple[str, str | list[str]]]:
        for attribute in ("command", "refresh"):
            if attribute in resource.params:
                yield attribute, resource.params[attribute]
        for attribute in ("onlyif", "unless"):
            for guard in resource.params.get(attribute, ()):
                yield attribute, guard


TYPES = [Exec()]

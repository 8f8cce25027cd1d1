"""The options that commands share, declared once.

A command under `@with_options` names one of these classes as a parameter's type, and gets every
field of it as a flag:

    @with_options
    def facts(options: FleetOptions, legacy: bool = False) -> int: ...

Its return value is orch's exit status.
"""

import enum
import functools
import inspect
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer


class Format(enum.StrEnum):
    HUMAN = "human"
    JSON = "json"


class Rerun(enum.StrEnum):
    ALL = "all"
    FAILURE = "failure"
    SUCCESS = "success"
    CHANGED = "changed"
    DRIFTED = "drifted"


def _in_panel(panel: str) -> Callable[..., Any]:
    return functools.partial(typer.Option, rich_help_panel=panel, show_default=False)


_project = _in_panel("Project")
_output = _in_panel("Output")
_targets = _in_panel("Targets")
_rolling = _in_panel("Rolling")
_connection = _in_panel("Connection (the inventory's settings win)")
_EncOption = Annotated[str | None, _project(metavar="PROGRAM", help="An external node classifier.")]


class ProjectOptions:
    """For commands that only read the project. None means that a flag was not given."""

    project: Annotated[
        Path | None, _project(metavar="DIR", help="The project; by default the nearest one.")
    ] = None
    modulepath: Annotated[
        str | None,
        _project("--modulepath", "-m", metavar="DIR:DIR", help="Where to look for modules."),
    ] = None
    hiera_config: Annotated[
        Path | None, _project(metavar="FILE", help="Instead of the project's hiera.yaml.")
    ] = None
    environment: Annotated[
        str | None, _project(metavar="NAME", help="A folder under environments/, or a Git branch.")
    ] = None
    puppet_version: Annotated[
        int | None,
        _project(metavar="7|8", min=7, max=8, help="Whose language to follow; 8 by default."),
    ] = None
    format: Annotated[Format | None, _output(help="json prints one document on stdout.")] = None
    color: Annotated[
        bool | None, _output("--color/--no-color", help="By default, only on a terminal.")
    ] = None
    verbose: Annotated[
        bool,
        _output(
            "--verbose/--no-verbose", "-v", help="Tell on stderr what connects, runs and ends."
        ),
    ] = False
    log_file: Annotated[Path | None, _output(metavar="FILE", help="Add the same to FILE.")] = None

    # Not dataclasses: with so many fields, making them would add 20 ms to every start.
    def __init__(self, given: dict[str, Any]) -> None:
        vars(self).update(given)


class InventoryOptions(ProjectOptions):
    inventoryfile: Annotated[
        Path | None,
        _targets(
            "--inventoryfile",
            "--inventory",
            "-i",
            metavar="FILE",
            help="Instead of the project's inventory.yaml.",
        ),
    ] = None
    puppetdb: Annotated[
        str | None, _targets(metavar="NAME", help="Which of puppetdb-instances answers queries.")
    ] = None
    partial_answers: Annotated[
        bool | None,
        _targets("--partial-answers", help="Act on queries though the store lacks some hosts."),
    ] = None


class TargetOptions(InventoryOptions):
    """For commands that select targets."""

    targets: Annotated[
        list[str] | None,
        _targets(
            "--targets",
            "-t",
            metavar="SELECTOR",
            help="Names, groups, URIs, 'web*,!web3', 'web[01:40]', @FILE or -. Repeatable.",
        ),
    ] = None
    query: Annotated[
        str | None, _targets("--query", "-q", metavar="PQL", help="Select by a query instead.")
    ] = None
    rerun: Annotated[Rerun | None, _targets(help="Select from the last run instead.")] = None
    from_run: Annotated[
        int | None, _targets(metavar="RUN", min=1, help="With --rerun: that run, not the last.")
    ] = None
    shard: Annotated[
        str | None, _targets(metavar="I/N", help="Only the I-th of N stable parts, from 1.")
    ] = None
    transport: Annotated[
        str | None, _connection(metavar="NAME", help="ssh, winrm or local; ssh by default.")
    ] = None
    user: Annotated[str | None, _connection("--user", "-u", metavar="USER", help="Log in as.")] = (
        None
    )
    password: Annotated[
        str | None,
        _connection("--password", "-p", metavar="TEXT", help="Shows in process listings."),
    ] = None
    password_prompt: Annotated[
        bool, _connection("--password-prompt", help="Ask for the login password.")
    ] = False
    private_key: Annotated[Path | None, _connection(metavar="FILE", help="The SSH key.")] = None
    host_key_check: Annotated[
        bool | None,
        _connection(
            "--host-key-check/--no-host-key-check", help="Refuse unknown and changed host keys."
        ),
    ] = None
    accept_new_host_keys: Annotated[
        bool,
        _connection(
            "--accept-new-host-keys", help="Record unknown host keys; refuse changed ones."
        ),
    ] = False
    native_ssh: Annotated[
        bool | None, _connection("--native-ssh/--no-native-ssh", help="Connect with ssh itself.")
    ] = None
    ssh_command: Annotated[
        str | None, _connection(metavar="COMMAND", help="Connect with this in place of ssh.")
    ] = None
    copy_command: Annotated[str | None, _connection(hidden=True)] = None
    ssl: Annotated[bool | None, _connection("--ssl/--no-ssl", help="WinRM over HTTPS.")] = None
    ssl_verify: Annotated[
        bool | None, _connection("--ssl-verify/--no-ssl-verify", help="Check WinRM certificates.")
    ] = None
    connect_timeout: Annotated[
        int | None, _connection(metavar="SECONDS", help="Time to connect; 10 by default.")
    ] = None
    run_as: Annotated[
        str | None, _connection(metavar="USER", help="Become USER by sudo, or SYSTEM.")
    ] = None
    sudo_password: Annotated[
        str | None, _connection(metavar="TEXT", help="Shows in process listings.")
    ] = None
    sudo_password_prompt: Annotated[
        bool, _connection("--sudo-password-prompt", help="Ask for the sudo password.")
    ] = False
    tty: Annotated[
        bool | None, _connection("--tty/--no-tty", help="Give commands a terminal over SSH.")
    ] = None
    cleanup: Annotated[
        bool | None, _connection("--cleanup/--no-cleanup", help="Remove temporary files.")
    ] = None
    tmpdir: Annotated[
        str | None, _connection(metavar="DIR", help="For temporary files on targets.")
    ] = None

    @property
    def selects_targets(self) -> bool:
        return bool(self.targets or self.query or self.rerun)


def _positive(number: float | None) -> float | None:
    if number is not None and not 0 < number < float("inf"):
        raise typer.BadParameter("it must be a number above 0.")
    return number


def _share(text: str | None) -> str | None:
    if text is not None and not re.fullmatch(r"[0-9]{1,9}|(100|[0-9]{1,2}(\.[0-9]+)?)%", text):
        raise typer.BadParameter("it must be a whole number, or a percentage such as 10%.")
    return text


def _positive_share(text: str | None) -> str | None:
    _positive(None if (share := _share(text)) is None else float(share.removesuffix("%")))
    return text


def _not_blank(text: str | None) -> str | None:
    if text is not None and not text.strip():
        raise typer.BadParameter("it is empty.")
    return text


class FleetOptions(TargetOptions):
    """For commands that act on targets."""

    concurrency: Annotated[
        int | None,
        _targets(
            "--concurrency",
            "-c",
            metavar="N",
            callback=_positive,
            help="Targets in flight at once; 100 by default.",
        ),
    ] = None
    cluster: Annotated[
        str | None, _targets(metavar="ADDRESS", help="A Dask scheduler, whose workers do the work.")
    ] = None
    timeout: Annotated[
        float | None,
        _targets(metavar="SECONDS", callback=_positive, help="Time allowed for each target."),
    ] = None
    stream: Annotated[
        bool | None, _output("--stream/--no-stream", help="Print output lines as they come.")
    ] = None
    canary: Annotated[
        int | None, _rolling(metavar="N", min=0, help="Try N targets first; stop if any fails.")
    ] = None
    batch_size: Annotated[
        str | None,
        _rolling(metavar="N|P%", callback=_positive_share, help="Finish so many before the next."),
    ] = None
    max_failures: Annotated[
        str | None,
        _rolling(metavar="N|P%", callback=_share, help="Start no more once more have failed."),
    ] = None
    health_check: Annotated[
        str | None,
        _rolling(
            metavar="COMMAND", callback=_not_blank, help="Must pass afterwards on each target."
        ),
    ] = None
    health_check_wait: Annotated[
        float, _rolling(metavar="SECONDS", min=0, help="Repeat a failing check for this long.")
    ] = 0


class ApplyingOptions(FleetOptions):
    """For commands that apply Puppet code."""

    enc: _EncOption = None
    compile_concurrency: Annotated[
        int | None,
        _targets(metavar="N", callback=_positive, help="Compiles at once; the cores by default."),
    ] = None
    allow_lockout: Annotated[
        bool, typer.Option("--allow-lockout", help="Make changes that end orch's own access.")
    ] = False
    allow_reboot: Annotated[
        bool, typer.Option("--allow-reboot", help="Let a reboot resource reboot its host.")
    ] = False
    show_sensitive: Annotated[
        bool, typer.Option("--show-sensitive", help="Show secrets, and private files' old content.")
    ] = False


class SubjectOptions(FleetOptions):
    """For commands that look at one host's catalog or data."""

    enc: _EncOption = None
    facts: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Facts as JSON or YAML, in place of -t.")
    ] = None
    node: Annotated[
        str | None, typer.Option(metavar="NAME", help="The node's name; by default its fqdn.")
    ] = None


class DiffFormat(enum.StrEnum):
    HUMAN = "human"
    JSON = "json"
    MARKDOWN = "markdown"


class DiffOptions(TargetOptions):
    format: Annotated[
        DiffFormat | None, _output(help="json prints one document; markdown suits a merge request.")
    ] = None  # type: ignore[assignment]
    enc: _EncOption = None
    compile_concurrency: Annotated[
        int | None,
        _targets(metavar="N", callback=_positive, help="Compiles at once; the cores by default."),
    ] = None


CloudFactsOption = Annotated[
    bool, typer.Option("--cloud-facts", help="Let facts ask a cloud's metadata service.")
]


def with_options(command: Callable[..., int | None]) -> Callable[..., int | None]:
    """Show typer each field of the command's options class as a parameter of its own."""
    parameters = inspect.signature(command, eval_str=True).parameters.values()
    (group,) = (
        parameter
        for parameter in parameters
        if isinstance(parameter.annotation, type)
        and issubclass(parameter.annotation, ProjectOptions)
    )
    fields = {
        name: annotation
        for base in reversed(group.annotation.__mro__)
        for name, annotation in inspect.get_annotations(base).items()
    }
    keyword = inspect.Parameter.KEYWORD_ONLY
    flat = [parameter.replace(kind=keyword) for parameter in parameters if parameter is not group]
    flat += [
        inspect.Parameter(name, keyword, default=getattr(group.annotation, name), annotation=kind)
        for name, kind in fields.items()
    ]

    @functools.wraps(command)
    def call(**arguments: Any) -> int | None:
        options = group.annotation({name: arguments.pop(name) for name in fields})
        return command(**arguments, **{group.name: options})

    call.__dict__["__signature__"] = inspect.Signature(flat)
    call.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return call

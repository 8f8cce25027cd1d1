"""A command's session, and the screen that shows it. Import this late: it loads YAML."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Generic, TypeVar, cast

from orchestrator import Event, InputError, Message, OrchError, Question, Target
from orchestrator.cli.arguments.options import Format, ProjectOptions, TargetOptions
from orchestrator.cli.output import prompts
from orchestrator.cli.output.logs import start_logging
from orchestrator.cli.output.screen import Line, Screen
from orchestrator.session.flags import Flags
from orchestrator.session.workspace import Workspace

_Session = TypeVar("_Session", bound=Workspace)
_LOGGED_LEVELS = ("info", "debug", "trace")


class Console(Generic[_Session]):
    def __init__(self, options: ProjectOptions, open_session: Callable[..., _Session]) -> None:
        early: list[Event] = []
        # The live display takes these two over while it lasts.
        self.on_event: Callable[[Event], None] = early.append
        self.ask: Callable[[str, prompts.Read], str | None] = lambda prompt, read: read(prompt)
        self._options = options
        self.session = open_session(
            options.project,
            inventory=getattr(options, "inventoryfile", None),
            modulepath=options.modulepath,
            hiera_config=options.hiera_config,
            on_event=lambda event: self.on_event(event),
            ask=self._answer,
            **_shared_flags(options),
        )
        project = self.session.project
        self.json = (options.format or project.format) == Format.JSON
        stream = getattr(options, "stream", None)
        self.stream: bool = project.stream if stream is None else stream
        self.spinner = project.spinner and not options.verbose
        self.screen = Screen(options.color if project.color or options.color else False)
        if options.verbose or options.log_file:
            start_logging(self.screen, verbose=options.verbose, file=options.log_file)
        self.on_event = self.show_plainly
        for event in early:
            self.show_plainly(event)

    def select(self, stray_arguments: Sequence[str] = ()) -> list[Target]:
        """`stray_arguments` are positional arguments that the command has no use for."""
        return self.session.select_from_words(stray_arguments, {})

    @contextmanager
    def errors_in_json(self, *, among_items: bool = False) -> Iterator[None]:
        """Where Bolt has a kind for an error, programs expect it on stdout too."""
        try:
            yield
        except OrchError as error:
            if self.json and error.kind.startswith("bolt"):
                position = getattr(error, "position", None)
                details = (position._asdict() if position else {}) | error.details
                data = {"kind": error.kind, "msg": str(error), "details": details}
                self.screen.print_json({"items": [], "_error": data} if among_items else data)
            raise

    def select_if_given(
        self, stray_arguments: Sequence[str] = (), *, for_plan: bool = False
    ) -> list[Target] | None:
        if isinstance(self._options, TargetOptions) and self._options.selects_targets:
            return self.session.select_from_words(stray_arguments, {}, for_plan=for_plan)
        if stray_arguments:
            raise InputError(f"unexpected argument '{stray_arguments[0]}'")
        return None

    def show_plainly(self, event: Event) -> None:
        if isinstance(event, Message) and (line := line_for(event)):
            self.screen.err.print(line)

    def _answer(self, question: Question) -> str | None:
        if question.asker == "inventory":
            return self.ask(question.prompt, prompts.read_secret)
        if not prompts.has_terminal():
            return None
        return self.ask(
            question.prompt, prompts.ask_secret if question.secret else prompts.ask_aloud
        )


def open_workspace(options: ProjectOptions) -> Console[Workspace]:
    """For a command that contacts no host, and so is spared loading the event loop."""
    return Console(options, Workspace)


def line_for(message: Message) -> Line | None:
    """What goes to stderr for a message. The levels below `notice` go to the log."""
    level, text = message.level, message.text
    if level in _LOGGED_LEVELS:
        logging.getLogger("orch").info("%s: %s", level, text)
        return None
    if level == "warn":
        return Line(f"Warning: {text}", "yellow")
    return Line(f"{level.capitalize()}: {text}", "red" if level in ("error", "fatal") else "")


def _shared_flags(options: ProjectOptions) -> Flags:
    given: dict[str, Any] = {
        name: value for name, value in vars(options).items() if name in Flags.__annotations__
    }
    if isinstance(options, TargetOptions):
        given["targets"] = options.targets or None
        given["rerun"] = options.rerun and options.rerun.value
        given["password"] = _password("password", options.password, options.password_prompt)
        given["sudo_password"] = _password(
            "sudo-password", options.sudo_password, options.sudo_password_prompt
        )
    return cast(Flags, given)


def _password(flag: str, given: str | None, prompt: bool) -> str | None:
    if not prompt:
        return given
    if given is not None:
        raise InputError(f"--{flag} and --{flag}-prompt exclude each other")
    answer = prompts.read_secret(f"{flag.replace('-', ' ').capitalize()}: ")
    if answer is None:
        raise InputError(f"--{flag}-prompt got no password from the terminal or stdin")
    return answer

"""The one place where errors become messages and exit statuses."""

from collections.abc import Callable, Sequence

import typer

from orchestrator.cli.output.screen import Line, Screen
from orchestrator.errors import InputError, OrchError

SUCCESS = 0
FAILURE = 1
WRONG_USAGE = 2
INTERRUPTED = 130


def exit_status(command: Callable[[], int | None], arguments: Sequence[str]) -> int:
    """Run a command, and report the error that ends it, if one does."""
    # Read from the raw arguments, because the error may be that they cannot be parsed.
    flags = arguments[: arguments.index("--")] if "--" in arguments else arguments
    # Among Puppet's detailed exit codes, 2 means "succeeded, with changes".
    wrong_usage = FAILURE if "--detailed-exitcodes" in flags else WRONG_USAGE
    stderr = Screen(color=False if "--no-color" in flags else None).err

    def report(text: str) -> None:
        message, *hints = text.split("\n")
        stderr.print(Line(f"Error: {message}", "red"), *map(Line, hints))

    try:
        return command() or SUCCESS
    except typer.TyperException as error:
        context = getattr(error, "ctx", None)
        hint = f"\nSee '{context.command_path} --help'." if context else ""
        report(error.format_message() + hint)
        return wrong_usage
    except OrchError as error:
        report(str(error))
        return wrong_usage if isinstance(error, InputError) else FAILURE
    except (KeyboardInterrupt, typer.Abort):
        return INTERRUPTED

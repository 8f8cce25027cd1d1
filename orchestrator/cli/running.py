"""Making a session's call with a live display and Ctrl-C. Import this late: it loads trio."""

import os
import signal
from collections.abc import Awaitable, Callable, Iterable
from functools import partial
from typing import Any, TypeVar

import trio

from orchestrator import AsyncSession, Event, Message, OrchError, Results, TargetFinished
from orchestrator.cli import exits
from orchestrator.cli.arguments.options import ProjectOptions
from orchestrator.cli.console import Console, line_for
from orchestrator.cli.output.alike import AlikeEntries
from orchestrator.cli.output.held import HeldOutput
from orchestrator.cli.output.live import LiveDisplay
from orchestrator.cli.output.results import Describe, json_document, summary
from orchestrator.cli.output.screen import Line
from orchestrator.cli.stopping import Stopper

_Value = TypeVar("_Value")
Watch = Callable[[Event, LiveDisplay], bool]
_LOOK_EVERY_SECONDS = 0.5


def open_session(options: ProjectOptions) -> Console[AsyncSession]:
    # One call follows, so a connection that is kept would only take memory.
    return Console(options, partial(AsyncSession, keep_connections=False))


def plain_status(results: Results[Any]) -> int:
    return exits.SUCCESS if results.ok else exits.FAILURE


def show_results(
    console: Console[AsyncSession],
    call: Callable[[], Awaitable[Results[Any]]],
    describe: Describe,
    *,
    status: Callable[[Results[Any]], int] = plain_status,
    overview: Callable[[Results[Any]], list[Line]] | None = None,
    document: Callable[[Results[Any]], Iterable[str]] = json_document,
    applies: bool = False,
    preview: bool = False,
) -> int:
    """Make the call, print its results and give the exit status.

    `status` decides that for a run that was not interrupted. `overview` precedes the summary.
    A call that `applies` Puppet code has its changes grouped, in a pipe too.
    """
    out = console.screen.out

    def present(results: Results[Any]) -> int:
        if console.json:
            for piece in document(results):
                out.write(piece)
        else:
            if overview:
                out.print(*overview(results))
            out.print(*summary(results, fold=out.is_terminal))
        return status(results)

    show = partial(supervise, console, call, present, alike=AlikeEntries() if applies else None)
    if console.json:
        return show()
    groups = applies and not console.stream
    if not (groups or out.is_terminal):
        return show(owns_stdout=True, describe=describe)
    held = HeldOutput(describe, changes=groups, preview=preview, is_terminal=out.is_terminal)
    return show(owns_stdout=True, held=held)


def value_of(console: Console[AsyncSession], call: Callable[[], Awaitable[_Value]]) -> _Value:
    """For a call whose value is the command's whole output."""
    values: list[_Value] = []

    def keep(value: _Value) -> int:
        values.append(value)
        return exits.SUCCESS

    if status := supervise(console, call, keep):
        raise SystemExit(status)
    return values[0]


def supervise(
    console: Console[AsyncSession],
    call: Callable[[], Awaitable[_Value]],
    present: Callable[[_Value], int],
    *,
    owns_stdout: bool = False,
    describe: Describe | None = None,
    watch: Watch = lambda *_: False,
    held: HeldOutput | None = None,
    alike: AlikeEntries | None = None,
) -> int:
    """Make the call, which a signal interrupts. `watch` returns True for an event it has shown."""
    returned: list[_Value] = []
    raised: list[OrchError] = []

    async def main() -> int:
        stopper, has_returned = Stopper(), trio.Event()
        display = LiveDisplay(
            console.screen,
            owns_stdout=owns_stdout,
            stream=console.stream,
            spinner=console.spinner,
            describe=describe,
            on_reader_gone=lambda: stopper.stop(signal.SIGPIPE),
        )

        def show(event: Event) -> None:
            if alike and isinstance(event, TargetFinished):
                alike.share(event.result)
            if (held and held.take(event, display)) or watch(event, display):
                return
            if not isinstance(event, Message):
                display.follow(event)
            elif line := line_for(event):
                display.say(line)

        def finish() -> int:
            stopped_by = stopper.cause
            display.close()
            status = present(returned[0]) if returned else exits.FAILURE
            error = console.screen.out.error
            if error and not isinstance(error, BrokenPipeError):
                text = f"Error: cannot write the results: {error.strerror}"
                console.screen.err.print(Line(text, "red"))
                return exits.FAILURE
            if stopped_by:
                raised.clear()
                return 128 + stopped_by
            return status

        async def stop_when_asked() -> None:
            await stopper.asked.wait()
            console.session.interrupt()
            if stopper.cause is signal.SIGINT:
                display.say(Line("Stopping the targets. Press Ctrl-C again not to wait.", "yellow"))
            await stopper.insisted.wait()
            text = "Not waiting. Processes may still be running on the targets."
            display.say(Line(text, "yellow"))
            console.session.interrupt(wait=False)
            await has_returned.wait()
            # Connections shield their clean-up from cancellation, so there is no orderly way out.
            os._exit(finish())

        async def show_overdue(held: HeldOutput) -> None:
            while True:
                await trio.sleep(_LOOK_EVERY_SECONDS)
                held.show_overdue(display)

        console.on_event, console.ask = show, display.ask
        # The report is written in here too, so that a late Ctrl-C cannot cut it short.
        with display, stopper.catching_signals():
            async with trio.open_nursery() as nursery:
                nursery.start_soon(stop_when_asked)
                if held:
                    nursery.start_soon(show_overdue, held)
                async with console.session:
                    try:
                        if not stopper.cause:
                            returned.append(await call())
                    except OrchError as error:
                        raised.append(error)
                    has_returned.set()
                nursery.cancel_scope.cancel()
            return finish()

    status = trio.run(main)
    if raised:
        raise raised[0]
    return status

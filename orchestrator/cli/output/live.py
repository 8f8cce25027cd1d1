"""What the user sees while targets are at work: events, results and a progress bar.

A thread does the writing. Otherwise a pager or Ctrl-S would halt the event loop, and targets that
had long finished would time out.
"""

import contextlib
import itertools
import os
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Self

from orchestrator import (
    Event,
    OutputKind,
    Result,
    StepStarted,
    Target,
    TargetFinished,
    TargetOutput,
    TargetProgress,
    TargetStarted,
)
from orchestrator.cli.output.prompts import Read, restoring_terminal
from orchestrator.cli.output.results import Describe, block
from orchestrator.cli.output.screen import Line, Outlet, Screen, printable
from orchestrator.folding import fold_names

_REDRAW_SECONDS = 0.1
# With this many characters unwritten, targets wait for the reader.
_BACKLOG = 4 * 1024 * 1024
_STYLES = {
    OutputKind.STDERR: "yellow",
    OutputKind.CHANGE: "cyan",
    OutputKind.WARNING: "yellow",
    OutputKind.FAILURE: "red",
}


class LiveDisplay:
    """Shows a fan-out while its `with` block lasts."""

    def __init__(
        self,
        screen: Screen,
        *,
        owns_stdout: bool,
        stream: bool,
        spinner: bool,
        describe: Describe | None,
        on_reader_gone: Callable[[], None],
    ) -> None:
        """With `describe`, each result is printed as it comes."""
        self._out, self._err = screen.out, screen.err
        self._owns_stdout = owns_stdout
        self._stream = stream
        self._describe = describe
        self._first_with: dict[str, str] = {}
        self._on_reader_gone = on_reader_gone
        self._name_width = 0
        # A program that reads stdout may be writing to the same terminal, across the bar.
        alone = self._out.is_terminal or not owns_stdout or os.path.isfile("/dev/stdout")
        wants_bar = spinner and self._err.can_redraw and alone
        self._progress = _Progress() if wants_bar else None
        self._changed = threading.Condition()
        self._pending: list[tuple[Outlet, str]] = []
        self._backlog = 0
        self._unwritten = 0
        self._closing = False
        self._bar = ""
        self._drawing = threading.Lock()
        self._prompting = threading.Lock()
        self._after_prompt = contextlib.ExitStack()
        self._writer = threading.Thread(target=self._write_until_closed, daemon=True)

    def __enter__(self) -> Self:
        self._writer.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._changed:
            self._closing = True
            self._changed.notify_all()
        self._writer.join()
        self._after_prompt.close()

    def ask(self, prompt: str, read: Read) -> str | None:
        """Ask with the bar out of the way. This blocks, so call it in a thread."""
        with self._prompting, self._after_prompt:
            with self._changed:  # What leads up to the question is shown first.
                self._changed.wait_for(lambda: not self._unwritten or self._closing)
            with self._drawing:
                self._erase_bar()
            self._after_prompt.enter_context(restoring_terminal())
            return read(prompt)

    def say(self, line: Line) -> None:
        self._queue(self._err, self._err.format([line]))

    def show(self, *lines: Line) -> None:
        """On stdout, unless that is kept for a document."""
        outlet = self._out if self._owns_stdout else self._err
        self._queue(outlet, outlet.format(lines))

    def follow(self, event: Event) -> None:
        match event:
            case TargetOutput():
                self._show_output(event.target, event.kind, event.text)
            case TargetFinished():
                self._finished(event.result)
            case StepStarted(targets=targets):
                self._name_width = max([self._name_width, *(len(each.name) for each in targets)])
                if self._progress:
                    self._progress.expect(len(targets))
            case TargetStarted() if self._progress:
                self._progress.running.add(event.target.name)
            case TargetProgress() if self._progress:
                self._progress.transfers[event.target.name] = event.done, event.total

    def _show_output(self, target: Target, kind: OutputKind, text: str) -> None:
        if kind is OutputKind.WARNING:
            outlet, text = self._err, f"Warning: {text}"
        elif self._stream or (
            self._owns_stdout and kind not in (OutputKind.STDOUT, OutputKind.STDERR)
        ):
            outlet = self._out if self._owns_stdout else self._err
        else:
            return
        mark = "!" if kind is OutputKind.STDERR else "|"
        name = target.name.ljust(self._name_width) if outlet.is_terminal else target.name
        prefix = outlet.paint(f"{name} {mark} ", "dim")
        style = _STYLES.get(kind, "")
        lines = printable(text).split("\n")
        if style and outlet.color:
            lines = [outlet.paint(line, style) for line in lines]
        self._queue(outlet, prefix + f"\n{prefix}".join(lines) + "\n")

    def _finished(self, result: Result) -> None:
        if self._progress:
            self._progress.count(result)
        if self._describe:
            lines = block(self._without_repetition(result), self._describe)
            self._queue(self._out, self._out.format(lines))

    def _without_repetition(self, result: Result) -> Result:
        """An error in the user's code is spelled out for the first target that meets it."""
        failure = result.error
        if failure is None or "file" not in failure.details:
            return result
        first = self._first_with.setdefault(failure.message, result.target.name)
        if first == result.target.name:
            return result
        return replace(result, error=replace(failure, message=f"The same error as on {first}."))

    def _queue(self, outlet: Outlet, text: str) -> None:
        with self._changed:
            if self._stream:
                self._changed.wait_for(lambda: self._backlog < _BACKLOG)
            self._pending.append((outlet, text))
            self._backlog += len(text)
            self._unwritten += 1
            self._changed.notify_all()

    def _write_until_closed(self) -> None:
        closing = False
        while not closing:
            with self._changed:
                self._changed.wait_for(lambda: self._pending or self._closing, _REDRAW_SECONDS)
                pending, closing = self._pending, self._closing
                self._pending, self._backlog = [], 0
                self._changed.notify_all()
            with self._drawing:
                if pending or closing:
                    self._erase_bar()
                for outlet, pieces in itertools.groupby(pending, key=lambda piece: piece[0]):
                    outlet.write("".join(text for _, text in pieces))
                if not closing and not self._prompting.locked():
                    self._draw_bar()
            with self._changed:
                self._unwritten -= len(pending)
                self._changed.notify_all()
            # If stdout closes, work goes on. A streamed command is stopped: it may never end.
            if pending and self._stream and self._out.error:
                self._on_reader_gone()

    def _draw_bar(self) -> None:
        if self._progress and (bar := self._progress.render(self._err)) != self._bar:
            self._err.write(f"\r{bar}\x1b[K")
            self._bar = bar

    def _erase_bar(self) -> None:
        if self._bar:
            self._err.write("\r\x1b[K")
            self._bar = ""


class _Progress:
    """Counted on the event loop and drawn on the writer's thread."""

    def __init__(self) -> None:
        self.running: set[str] = set()
        self.transfers: dict[str, tuple[int, int]] = {}
        self._total = 0
        self._done = 0
        self._failed = 0
        self._began = time.monotonic()

    def expect(self, more: int) -> None:
        if self._done == self._total:
            self._total, self._done, self._failed = more, 0, 0
        else:
            self._total += more

    def count(self, result: Result) -> None:
        self.running.discard(result.target.name)
        self.transfers.pop(result.target.name, None)
        self._done += 1
        self._failed += not result.ok

    def render(self, outlet: Outlet) -> str:
        from rich.cells import cell_len, set_cell_size
        from rich.filesize import decimal

        try:
            room = (os.get_terminal_size(outlet.descriptor).columns or 80) - 1
        except OSError:
            return ""
        if not self._total:
            return ""
        width = min(30, room // 4)
        transfers = self.transfers.copy().values()
        under_way = sum(done / total for done, total in transfers)
        filled = int(width * (self._done + under_way) / self._total)
        copied = " of ".join(decimal(sum(sizes)) for sizes in zip(*transfers, strict=True))
        minutes, seconds = divmod(int(time.monotonic() - self._began), 60)
        running = ", ".join(fold_names(sorted(self.running.copy())))
        parts = [
            Line("━" * filled, "green"),
            Line("─" * (width - filled), "dim"),
            Line(f" {self._done}/{self._total}"),
            Line(f"  {self._failed} failed" if self._failed else "", "red"),
            Line(f"  {copied}" if copied else ""),
            Line(f"  {minutes}:{seconds:02}"),
            Line(f"  running: {printable(running)}" if running else "", "dim"),
        ]
        # A bar that wraps could not be erased.
        bar = ""
        for text, style in parts:
            fitting = set_cell_size(text, min(room, cell_len(text)))
            room -= cell_len(fitting)
            bar += outlet.paint(fitting, style)
        return bar

"""What the user sees while a runtime is built or modules are fetched: the stages, and a bar."""

import threading
from collections.abc import Callable
from typing import Self

from orchestrator import BuildProgress, Event, ModuleProgress
from orchestrator.cli.output.screen import Line, Outlet

_WIDTH = 30


class BuildDisplay:
    def __init__(self, outlet: Outlet, otherwise: Callable[[Event], None], *, bar: bool) -> None:
        self._outlet = outlet
        self._otherwise = otherwise
        self._wants_bar = bar and outlet.can_redraw
        self._stage = self._bar = ""
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._draw("")

    def follow(self, event: Event) -> None:
        if not isinstance(event, BuildProgress | ModuleProgress):
            self._draw("")
            return self._otherwise(event)
        with self._lock:
            if event.stage != self._stage:
                self._stage = event.stage
                self._draw("")
                self._outlet.print(Line(event.stage, "dim"))
            if self._wants_bar and event.total:
                filled = "#" * (_WIDTH * event.done // event.total)
                amount = f"{event.done / 1e6:.1f}/{event.total / 1e6:.1f} MB"
                if isinstance(event, ModuleProgress):
                    amount = f"{event.done}/{event.total}"
                self._draw(f"[{filled:{_WIDTH}}] {amount}")
        return None

    def _draw(self, bar: str) -> None:
        if bar != self._bar:
            self._bar = bar
            self._outlet.write(f"\r{bar}\x1b[K")

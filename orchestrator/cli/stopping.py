"""Ctrl-C and its kin. The first stops the targets, the second gives up waiting, the third kills."""

import contextlib
import signal
from collections.abc import Iterator
from types import FrameType

import trio

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Stopper:
    def __init__(self) -> None:
        self.cause: signal.Signals | None = None
        self.asked = trio.Event()
        self.insisted = trio.Event()
        self._token = trio.lowlevel.current_trio_token()

    def stop(self, cause: signal.Signals) -> None:
        """Safe in any thread and in a signal handler."""
        self.cause = self.cause or cause
        with contextlib.suppress(trio.RunFinishedError):
            self._token.run_sync_soon(self.asked.set)

    @contextlib.contextmanager
    def catching_signals(self) -> Iterator[None]:
        # What is ignored, as under nohup, stays ignored.
        previous = {
            number: signal.signal(number, self._handle)
            for number in _SIGNALS
            if signal.getsignal(number) is not signal.SIG_IGN
        }
        try:
            yield
        finally:
            for number, handler in previous.items():
                # After one Ctrl-C, another is likely; while Python ends, it would be a traceback.
                is_pressed = number == self.cause == signal.SIGINT
                signal.signal(number, signal.SIG_DFL if is_pressed else handler)

    def _handle(self, number: int, _frame: FrameType | None) -> None:
        if self.cause is None:
            self.stop(signal.Signals(number))
        # A closing terminal and `timeout` each send their signal twice, which is not impatience.
        elif number == signal.SIGINT:
            # The kernel acts on the next one, even if the event loop is stuck.
            signal.signal(number, signal.SIG_DFL)
            self._token.run_sync_soon(self.insisted.set)

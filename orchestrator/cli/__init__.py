"""The command line: the only place that prints."""

import sys
from types import TracebackType

_print_exception = sys.excepthook


def _unless_interrupted(
    kind: type[BaseException], error: BaseException, traceback: TracebackType | None
) -> None:
    if not issubclass(kind, KeyboardInterrupt):
        _print_exception(kind, error, traceback)


# Here, because Ctrl-C can come while `main` is still being imported.
sys.excepthook = _unless_interrupted

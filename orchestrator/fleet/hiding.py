"""Keeping secrets out of what a fan-out's observers see. Its own results keep the real values."""

from dataclasses import replace

from orchestrator.fleet.events import Observer, Output, OutputKind
from orchestrator.fleet.result import Result
from orchestrator.inventory.target import Target
from orchestrator.secrecy import Secrets


def hidden_result(result: Result, secrets: Secrets) -> Result:
    if not secrets or result.is_redacted:
        return result
    error = result.error and replace(result.error, message=secrets.text(result.error.message))
    return replace(result, data=secrets.data(result.data), error=error)


class HidingObserver(Observer):
    def __init__(self, observer: Observer, secrets: Secrets) -> None:
        self._observer = observer
        self._secrets = secrets

    def started(self, target: Target) -> None:
        self._observer.started(target)

    def happened(self, target: Target, output: Output) -> None:
        if output.kind in (OutputKind.STDOUT, OutputKind.STDERR):
            output = output._replace(text=self._secrets.text(output.text))
        self._observer.happened(target, output)

    def progressed(self, target: Target, done: int, total: int) -> None:
        self._observer.progressed(target, done, total)

    def finished(self, result: Result) -> None:
        self._observer.finished(hidden_result(result, self._secrets))

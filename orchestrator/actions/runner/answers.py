"""Waiting for the answer to a request for which the runner may first need contents."""

from orchestrator.actions.runner.protocol import Need, Notice
from orchestrator.actions.runner.session import RunnerSession
from orchestrator.catalog.payload import Payload
from orchestrator.fleet.action import Visit
from orchestrator.fleet.events import OutputKind


async def receive_answer(
    runner: RunnerSession, visit: Visit, payload: Payload, most_messages: int
) -> object:
    """The first message that is neither a need nor a warning, or None after too many of those."""
    for _ in range(most_messages):
        match message := await runner.receive():
            case Need(contents=digests):
                await runner.send_from(payload, digests)
            case Notice(message=text):
                visit.emit(OutputKind.WARNING, text)
            case _:
                return message
    return None

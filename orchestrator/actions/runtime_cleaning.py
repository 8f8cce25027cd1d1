"""Removing portable runtimes and modules' Ruby code from a target."""

from orchestrator.actions.runner.protocol import Cleaned, ProtocolError
from orchestrator.actions.runner.session import open_runner
from orchestrator.fleet.action import Action, Visit


class CleanRuntime(Action):
    name = "runtime_clean"

    async def perform(self, visit: Visit) -> None:
        async with open_runner(visit) as runner:
            await runner.greet()
            visit.may_change()
            await runner.send_with_code({"op": "clean"}, frozenset(["ruby.cleaning"]))
            reply = await runner.receive()
        if not isinstance(reply, Cleaned):
            raise ProtocolError("the target sent a message out of turn")
        visit.value.update(removed_bytes=reply.removed_bytes, in_use=reply.in_use)

"""Reading resources as a target has them now. Puppet's own types do that, in the Ruby helper."""

from collections.abc import Sequence

from orchestrator.actions.facts import ask_for_facts
from orchestrator.actions.ruby_facts import RubySettings
from orchestrator.actions.runner.protocol import Listed, Need, Notice, ProtocolError
from orchestrator.actions.runner.session import open_runner
from orchestrator.bundled import with_advice_on_type
from orchestrator.catalog.libraries import Libraries
from orchestrator.catalog.payload import Payload
from orchestrator.errors import OrchError
from orchestrator.facts.external import read_module_facts
from orchestrator.fleet.action import Action, Visit
from orchestrator.fleet.events import OutputKind
from orchestrator.language.modules import Modules

_MOST_MESSAGES = 1000


class ListResources(Action):
    name = "get_resources"
    is_preview = True
    only_prepares = True

    def __init__(
        self, wanted: Sequence[tuple[str, str | None]], modules: Modules, settings: RubySettings
    ) -> None:
        """Each of `wanted` is a type and a title, or None for all resources of that type."""
        self._wanted = wanted
        self._settings = settings
        self._module_facts = read_module_facts(modules.paths.values())
        self._payload, libraries = Payload(), Libraries(modules)
        owners = {module for name, _ in wanted for module in libraries.of_type(name)}
        self._installed = modules.paths
        self._offer = libraries.offer(owners, self._payload)

    async def perform(self, visit: Visit) -> None:
        try:
            await self._list(visit)
        except OrchError as error:
            message = with_advice_on_type(error.message, self._installed)
            raise OrchError(message, kind=error.kind, details=error.details) from None

    async def _list(self, visit: Visit) -> None:
        async with open_runner(visit) as runner:
            facts = await ask_for_facts(runner, visit, self._module_facts)
            if not runner.serves("resources"):
                raise OrchError("On Windows, get_resources needs Puppet or OpenVox on the host")
            ruby = self._offer | self._settings.for_runner(facts)
            request = {"op": "resources", "wanted": self._wanted, "ruby": ruby}
            await runner.send_with_code(request, frozenset({"ruby.listing"}))
            for _ in range(_MOST_MESSAGES):
                match await runner.receive():
                    case Need(contents=digests):
                        await runner.send_from(self._payload, digests)
                    case Notice(message=message):
                        visit.emit(OutputKind.WARNING, message)
                    case Listed(resources=resources):
                        visit.value["resources"] = resources
                        return
                    case _:
                        break
            raise ProtocolError("the target did not answer with its resources")

from typing import Any

from orchestrator.catalog import checks
from orchestrator.catalog.spec import Attribute, CheckedResource, ResourceType
from orchestrator.language.formats.text import to_string


def _message(value: Any) -> str:
    return to_string(value)


class Notify(ResourceType):
    """Shows a message. As in Puppet, it counts as a change on every run.

    ```puppet
    notify { 'greeting': message => "This is ${facts['networking']['fqdn']}" }
    ```
    """

    name = "notify"
    platforms = ("posix", "windows")
    attributes = {
        "name": Attribute("The message, unless `message` is set.", checks.text),
        "message": Attribute("What to show.", checks.Check("any value", _message)),
        "withpath": Attribute(
            "Accepted either way: orch always names the resource.", checks.boolean
        ),
    }

    def validate(self, resource: CheckedResource) -> None:
        resource.params.setdefault("message", resource.params["name"])


TYPES = [Notify()]

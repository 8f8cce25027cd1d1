from typing import Any

from orchestrator.catalog import checks
from orchestrator.catalog.spec import Attribute, CheckedResource, ResourceType
from orchestrator.catalog.types.ssh_authorized_key import KEY_TYPE

_HOST = checks.matching("a host name without whitespace or commas", r"[^\s,#@\0][^\s,\0]*")

_KEY = checks.matching(
    "one line that neither starts nor ends with a space", r"(?!\s)[^\n\r\0]*(?<!\s)"
)
_ALIAS = checks.Check(_HOST.accepts, lambda value: value if value == "" else _HOST.normalise(value))


class Sshkey(ResourceType):
    """A host's public key in a `known_hosts` file. The title may be `NAME@TYPE`.

    A line is known by its first host name and its type. Other lines stay as they are.

    ```puppet
    sshkey { 'git.example.com':
      type         => 'ssh-ed25519',
      key          => 'AAAAC3NzaC1lZDI1NTE5AAAAIGb0bW1YQ0d1cXh3Wk5rT2p5VnJ0c0FlSGlMbVBv',
      host_aliases => ['git', '192.0.2.9'],
    }
    ```
    """

    name = "sshkey"
    namevars = ("name", "type")
    attributes = {
        "name": Attribute("The host's name.", _HOST),
        "type": Attribute("The kind of key. Without it, `absent` removes every kind.", KEY_TYPE),
        "ensure": Attribute("Whether it is there.", checks.one_of("present", "absent"), "present"),
        "key": Attribute("The public key, in Base64, and perhaps a comment.", _KEY),
        "host_aliases": Attribute("All of the host's other names.", checks.list_of(_ALIAS)),
        "target": Attribute("The file.", checks.absolute_path, "/etc/ssh/ssh_known_hosts"),
        "provider": Attribute("There is only one.", checks.one_of("parsed")),
    }

    def from_title(self, title: str) -> dict[str, Any]:
        name, _, kind = title.partition("@")
        return {"name": name, "type": kind} if kind else {"name": name}

    def validate(self, resource: CheckedResource) -> None:
        if "host_aliases" in resource.params:
            resource.params["host_aliases"] = list(filter(None, resource.params["host_aliases"]))
        if resource.params["ensure"] == "present" and "type" not in resource.params:
            raise resource.error("it needs a 'type'")


TYPES = [Sshkey()]

from orchestrator.catalog import checks
from orchestrator.catalog.spec import Attribute, CheckedResource, ResourceType
from orchestrator.catalog.types import records

_RECIPIENT = checks.matching("one line that does not end in a backslash", r"[^\n\r\0]*(?<!\\)")


class Mailalias(ResourceType):
    """An entry of the mail system's aliases file.

    The mail system sees a change once `newaliases` has run, so notify an exec.

    ```puppet
    mailalias { 'postmaster':
      recipient => ['root', 'ops@example.com'],
    }
    ```
    """

    name = "mailalias"
    auditable = ("ensure", "recipient", "file")
    attributes = {
        "name": Attribute(
            "The alias.", checks.matching("one line without double quotes", r'[^\n\r\0"]+')
        ),
        "ensure": records.ENSURE,
        "recipient": Attribute(
            "Where its mail goes. Commands and paths are quoted as needed.",
            checks.list_of(_RECIPIENT),
        ),
        "file": Attribute("A file that lists the recipients instead.", records.POSIX_PATH),
        "target": Attribute("The aliases file.", records.POSIX_PATH, default="/etc/aliases"),
        "provider": records.only_provider("aliases"),
    }

    def validate(self, resource: CheckedResource) -> None:
        params = resource.params
        records.settle_ensure(resource, ("recipient", "file"))
        if "recipient" in params and "file" in params:
            raise resource.error("give either 'recipient' or 'file', not both", "file")
        if "recipient" in params:
            params["recipient"] = [one for one in params["recipient"] if one.strip()]
        if params.get("recipient") == [] and params["ensure"] == "present":
            raise resource.error(
                "'recipient' is empty", "recipient", "Use ensure => absent to remove the alias."
            )
        if "file" in params:
            params["file"] = params["file"].strip()


TYPES = [Mailalias()]

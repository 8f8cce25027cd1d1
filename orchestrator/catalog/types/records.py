"""What the types that manage one record of a shared file have in common."""

from collections.abc import Iterable

from orchestrator.catalog import checks
from orchestrator.catalog.spec import Attribute, CheckedResource

ENSURE = Attribute(
    "`present` if anything about the record is given.", checks.one_of("present", "absent")
)
POSIX_PATH = checks.matching("an absolute path", r"/[^\n\r\0]*")
TRIMMED_LINE = checks.matching(
    "one line that neither starts nor ends with a space", r"[^\s\0]([^\n\r\0]*[^\s\0])?"
)


def only_provider(name: str) -> Attribute:
    return Attribute("There is only one.", checks.one_of(name))


def settle_ensure(resource: CheckedResource, properties: Iterable[str]) -> None:
    if any(name in resource.source.parameters for name in (*properties, "target")):
        resource.params.setdefault("ensure", "present")

from typing import Any

from orchestrator.catalog import checks
from orchestrator.catalog.index import ResourceIndex
from orchestrator.catalog.spec import Attribute, CheckedResource, ResourceType
from orchestrator.catalog.types import records

_NO_PATH = checks.one_of(false=False)
_UNUSED = "Without effect: no server is contacted."


class Filebucket(ResourceType):
    """A name for `file`'s `backup`. No server is contacted: old content goes to the target's
    [own backups](run.md#what-stays-on-a-target).

    ```puppet
    filebucket { 'main': server => 'puppet.example.com', path => false }
    file { '/etc/motd': content => "Welcome\\n", backup => 'main' }
    ```
    """

    name = "filebucket"
    platforms = ("posix", "windows")
    attributes = {
        "name": Attribute("What `backup` calls it.", checks.text),
        "path": Attribute(
            "A directory on the target that gets a copy too, laid out as `puppet filebucket "
            "--local` reads it.",
            checks.either(records.POSIX_PATH, _NO_PATH),
            on_windows=_NO_PATH,
        ),
        "server": Attribute(_UNUSED, checks.text),
        "port": Attribute(_UNUSED, checks.text),
    }

    def provider(self, resource: CheckedResource) -> str:
        return "inert"


def local_bucket(resource: CheckedResource, index: ResourceIndex) -> dict[str, Any]:
    """What a file's step needs if its `backup` names a filebucket with a path."""
    names = checks.flatten(resource.source.parameters.get("backup"))
    bucket = index.find("filebucket", names[0]) if names else None
    return {"bucket": bucket.params["path"]} if bucket and bucket.params.get("path") else {}


TYPES = [Filebucket()]

"""The `concat_fragment` type. Its step is empty, or has a `warning` to report."""

import re
from collections import defaultdict
from typing import Any

from orchestrator.catalog import checks
from orchestrator.catalog.index import ResourceIndex
from orchestrator.catalog.payload import Payload
from orchestrator.catalog.spec import Attribute, CheckedResource, ResourceType
from orchestrator.catalog.types.file_attributes import ATTRIBUTES
from orchestrator.catalog.types.file_sources import check_sources

_NOT_IN_TAG = re.compile(r"[\\/:~\s+*()@]")


def _tags(resource: CheckedResource) -> tuple[str, ...]:
    return tuple(map(str, checks.flatten(resource.source.parameters.get("tag"))))


def _files_by_tags(index: ResourceIndex) -> dict[tuple[str, ...], list[CheckedResource]]:
    files = defaultdict(list)
    for file in index.of_type("concat_file"):
        if tags := _tags(file):
            for key in {tags, *((tag,) for tag in tags)}:
                files[key].append(file)
    return files


def _own_tag(name: str) -> tuple[str]:
    """The tag that the concat module makes of a file's title or a fragment's target."""
    return (_NOT_IN_TAG.sub("_", name),)


def _files_of(fragment: CheckedResource, index: ResourceIndex) -> list[CheckedResource]:
    tags, target = _tags(fragment), fragment.params.get("target")
    tagged = [*index.derived(_files_by_tags).get(tags, ())]
    named = index.find("concat_file", target)
    if named is None:
        return tagged
    if tags == _own_tag(str(target)):
        # These tags are lossy: /etc/a_b and /etc/a/b share one, and nobody means both files.
        tagged = [file for file in tagged if tags != _own_tag(file.source.title)]
    return [named, *(file for file in tagged if file is not named)]


def fragments_by_file(index: ResourceIndex) -> dict[CheckedResource, list[CheckedResource]]:
    fragments = defaultdict(list)
    for fragment in index.of_type("concat_fragment"):
        for file in _files_of(fragment, index):
            fragments[file].append(fragment)
    return fragments


class ConcatFragment(ResourceType):
    """A part of a `concat_file`: the one that `target` names, and those that have its `tag`.

    A fragment without a file gives a warning. It is the file that changes, so put relationships on
    the file.

    ```puppet
    concat_file { '/etc/motd': }
    concat_fragment { 'greeting':
      target  => '/etc/motd',
      content => "Welcome\\n",
      order   => '01',
    }
    ```
    """

    name = "concat_fragment"
    platforms = ("posix", "windows")
    attributes = {
        "name": Attribute("Sorts fragments of equal `order`.", checks.text),
        "target": Attribute("The title or path of the `concat_file`.", checks.text),
        "content": Attribute("The fragment's content.", ATTRIBUTES["content"].check),
        "source": ATTRIBUTES["source"],
        "order": Attribute(
            "Its place in the file.",
            checks.matching("a string or an integer without `/`, `:` or a newline", r"[^/:\n]*"),
            "10",
        ),
    }

    def validate(self, resource: CheckedResource) -> None:
        params = resource.params
        if "target" not in params and not _tags(resource):
            raise resource.error("'target' or 'tag' is required")
        if ("content" in params) == bool(params.get("source")):
            raise resource.error("exactly one of 'content' and 'source' must be set")
        check_sources(resource)

    def claimed_paths(self, resource: CheckedResource) -> list[str]:
        return []

    def to_step(
        self, resource: CheckedResource, index: ResourceIndex, payload: Payload
    ) -> dict[str, Any]:
        if _files_of(resource, index):
            return {}
        sought = [f"tag '{', '.join(_tags(resource))}'"] if _tags(resource) else []
        if "target" in resource.params:
            sought.insert(0, f"path or title '{resource.params['target']}'")
        return {
            "warning": f"Target Concat_file with {' or '.join(sought)} not found in the catalog"
        }


TYPES = [ConcatFragment()]

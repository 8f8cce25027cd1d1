"""What the Ruby helper on a target is told of a catalog.

It hears of every resource, since types look at their neighbours and a purge must spare them.
"""

import functools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from orchestrator.catalog import deferred
from orchestrator.catalog.checked import CheckedCatalog
from orchestrator.catalog.checks import BadValueError, flatten
from orchestrator.catalog.graph import is_container
from orchestrator.catalog.libraries import Libraries, files_below, pack
from orchestrator.catalog.payload import Payload
from orchestrator.catalog.ruby_type import PURGING_TYPES, RubyType
from orchestrator.catalog.spec import CheckedResource, error_at
from orchestrator.catalog.validation import METAPARAMETERS
from orchestrator.language.catalog_json import value_to_data
from orchestrator.language.compiled import Resource
from orchestrator.language.secret_flow import leaves
from orchestrator.language.values import Sensitive
from orchestrator.language.values.marks import unmarked

_MODULE_URL = "puppet:///modules/"
# The engine sees to the others. Types use `tag` for their own ends, as concat does.
_SENT_METAPARAMETERS = ("alias", "tag")


def ruby_request(
    checked: CheckedCatalog, order: Sequence[Resource], libraries: Libraries, payload: Payload
) -> dict[str, Any]:
    """`order` has each step's resource. A container is there twice, for its start and its end."""
    step_of = {resource: step for step, resource in enumerate(order)}
    start_of = {each: step for step, each in reversed([*enumerate(order)]) if is_container(each)}
    container_of = {member: container for container, member in checked.catalog.edges}
    modules: set[str] = set()
    files: dict[str, Path] = {}
    entries = []
    in_ruby = _made_in_ruby(checked, libraries)
    for resource, declared in checked.declared.items():
        is_in_ruby = resource in in_ruby
        entries.append({"step": step_of[resource], **_entry(declared, is_in_ruby)})
        if is_in_ruby or checked.tags.selects(resource):
            for name in deferred.functions_called(list(resource.parameters.values())):
                if is_in_ruby or not deferred.is_ported(name):
                    modules |= libraries.of_function(name)
        if declared.type.name == "reboot":  # DSC's types look for one, to signal to.
            modules |= libraries.of_type("reboot")
        if is_in_ruby:
            entries[-1]["module"] = in_ruby[resource]
            if resource in container_of:
                entries[-1]["container"] = start_of.get(container_of[resource])
            if isinstance(declared.type, RubyType) and declared.platform == "windows":
                entries[-1]["why"] = declared.type.reason
            modules |= _modules_of(declared, libraries)
            files.update(_module_files(resource, payload))
    containers = [
        [each.type, unmarked(each.title), start, step_of[each]] for each, start in start_of.items()
    ]
    request = {"resources": entries, "containers": containers, **libraries.offer(modules, payload)}
    return request | ({"files": payload.add(pack(files))} if files else {})


def _made_in_ruby(checked: CheckedCatalog, libraries: Libraries) -> dict[Resource, str | None]:
    """Those that the helper needs whole, each with the module of its type.

    A fragment that tags leave out is still part of its file, so a module's resources go together.
    """
    owner_of = functools.cache(libraries.owner_of_type)
    owners = {
        resource: owner_of(declared.type.name)
        for resource, declared in checked.declared.items()
        if isinstance(declared.type, RubyType)
    }
    at_work = {owner for each, owner in owners.items() if owner and checked.tags.selects(each)}
    return {
        each: owner
        for each, owner in owners.items()
        if owner in at_work or checked.tags.selects(each)
    }


def _entry(declared: CheckedResource, is_in_ruby: bool) -> dict[str, Any]:
    resource, kind = declared.source, declared.type
    given = {
        name: value
        for name, value in resource.parameters.items()
        if name in _SENT_METAPARAMETERS or name not in METAPARAMETERS
    }
    if not is_in_ruby:
        # It is only looked at, so what may be large or secret stays behind.
        left_out = {"content", *declared.sensitive} - {*kind.namevars}
        given = {
            name: value
            for name, value in given.items()
            if name not in left_out and not deferred.holds_call(value)
        }
    names = [resource.title, *flatten(given.get("alias")), *(kind.identity(declared) or ())[:1]]
    entry = {
        "type": kind.name,
        "title": unmarked(resource.title),
        "names": list(dict.fromkeys(unmarked(str(name)) for name in names)),
        "tags": value_to_data(resource.tags, reveal=True),
        "parameters": {
            name: value_to_data(value.value if isinstance(value, Sensitive) else value, reveal=True)
            for name, value in given.items()
        },
        "sensitive": [name for name, value in given.items() if isinstance(value, Sensitive)],
        "in_ruby": is_in_ruby,
    }
    if kind.name == "concat_file":
        # Under Puppet it generates a File, which purges spare and automatic relationships find.
        entry["writes"] = unmarked(declared.params["path"])
    if is_in_ruby and declared.sensitive:
        entry["secret"] = sorted(declared.sensitive)  # Also those that were computed from one.
    if is_in_ruby and resource.position:
        entry["place"] = f"{resource.position.file}:{resource.position.line}"
    return entry


def _modules_of(declared: CheckedResource, libraries: Libraries) -> set[str]:
    name, parameters = declared.type.name, declared.source.parameters
    modules = libraries.of_type(name, parameters.get("provider"))
    if name in PURGING_TYPES:
        purged = parameters.get("resource_type", parameters.get("name", declared.source.title))
        modules |= libraries.of_type(str(purged).lower())
    return modules


def _module_files(resource: Resource, payload: Payload) -> Iterator[tuple[str, Path]]:
    """What its `puppet:///` URLs name. One that is missing is for the type to judge."""
    for url in leaves(list(resource.parameters.values())):
        if isinstance(url, str) and url.startswith(_MODULE_URL):
            try:
                path = payload.module_file(url)
            except BadValueError as bad:
                raise error_at(resource, f"a puppet:/// URL {bad}") from None
            if path:
                name = payload.name_on_module_path(path)
                yield from files_below(path, name) if path.is_dir() else [(name, path)]

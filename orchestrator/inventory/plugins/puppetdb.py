"""The plugin `puppetdb`: the targets that a query finds."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from orchestrator.errors import OrchError
from orchestrator.inventory.plugins.call import WRONG_KEYS, Call, FoundNode
from orchestrator.secrecy import REDACTED

_OF_TARGETS = ("alias", "config", "facts", "features", "name", "uri", "vars")


def puppetdb(call: Call) -> list[dict[str, Any]]:
    call = replace(call, settings={})  # Those say where PuppetDB is.
    if misplaced := [key for key in _OF_TARGETS if key in call.arguments]:
        raise call.error(f"needs '{misplaced[0]}' under 'target_mapping'", kind=WRONG_KEYS)
    call.accept("query", "target_mapping", "instance")
    query = call.required("query", list if isinstance(call.arguments.get("query"), list) else str)
    mapping, instance = call.optional("target_mapping", dict, {}), call.optional("instance", str)
    lookups: list[str] = []
    _mapped(mapping, lookups.append)
    for lookup in lookups:
        if not isinstance(lookup, str) or not (lookup == "certname" or lookup.startswith("facts.")):
            problem = "takes only 'certname' and paths that begin with 'facts.' in 'target_mapping'"
            raise call.error(problem, kind="bolt.plugin/fact-lookup-error")
    facts = sorted({lookup.split(".")[1] for lookup in lookups if lookup != "certname"})
    controller = call.need_controller()
    try:
        nodes = controller.find_nodes(query, instance, facts)
    except OrchError as error:
        is_doubt = error.kind == "orch/missing-input"
        hint = "Every command loads the inventory, so 'orch facts' needs that flag too."
        raise call.error(f"failed: {error}", hint if is_doubt else None, error.kind) from None
    targets = []
    for node in nodes:
        target = _mapped(mapping, partial(_look_up, call, node))
        if not target.get("uri") and target.get("name") in (None, node.target):
            target |= {"uri": node.uri} if node.uri else {"name": node.target}
        targets.append(target)
    return targets


def _mapped(template: Any, look_up: Callable[[Any], Any]) -> Any:
    if isinstance(template, dict):
        return {key: _mapped(item, look_up) for key, item in template.items()}
    if isinstance(template, list):
        return [_mapped(item, look_up) for item in template]
    return look_up(template)


def _look_up(call: Call, node: FoundNode, lookup: str) -> Any:
    if lookup == "certname":
        return node.certname
    value: Any = node.facts
    for step in lookup.split(".")[1:]:
        if isinstance(value, list) and step.isdecimal() and int(step) < len(value):
            value = value[int(step)]
        elif value != REDACTED:
            value = value.get(step) if isinstance(value, dict) else None
    if REDACTED in str(value):
        raise call.error(f"needs {lookup} of {node.certname}, which the store withholds")
    if value is None:
        call.need_controller().warn(f"{call.position}: {node.certname} has no {lookup}")
    # A host must not be able to make the controller run a plugin.
    if "'_plugin':" in repr(value):
        raise call.error(f"refuses {lookup} of {node.certname}, which has the key '_plugin'")
    return value

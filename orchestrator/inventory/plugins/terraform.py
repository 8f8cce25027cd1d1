"""The plugin `terraform`: a target for each matching resource in a Terraform state."""

import json
import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from orchestrator.errors import suggest
from orchestrator.inventory.plugins.call import Call


def terraform(call: Call) -> list[Any]:
    call.accept("dir", "resource_type", "target_mapping", "state", "backend")
    mapping = call.required("target_mapping", dict)
    if "name" not in mapping and "uri" not in mapping:
        raise call.error("needs 'name' or 'uri' in 'target_mapping'")
    try:
        wanted = re.compile(call.required("resource_type", str))
    except re.error as error:
        raise call.error(f"needs a regular expression as 'resource_type': {error}") from None
    state = _read_state(call)
    try:
        resources = [] if state is None else list(_resources(json.loads(state)))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise call.error("was given something that is not a Terraform state") from None
    return [
        _fill(call, mapping, name, attributes)
        for name, attributes in resources
        if wanted.search(name)
    ]


def _read_state(call: Call) -> bytes | None:
    folder = call.project.directory / os.path.expanduser(call.required("dir", str))
    backend = call.optional("backend", str, "local")
    if backend not in ("local", "remote"):
        raise call.error("needs local or remote as 'backend'")
    if backend == "remote":
        return _pull_state(call, folder)
    path: Path = folder / call.optional("state", str, "terraform.tfstate")
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None  # Nothing has been provisioned yet.
    except OSError as error:
        raise call.error(f"cannot read {path}: {error.strerror}") from None


def _pull_state(call: Call, folder: Path) -> bytes:
    call.need_controller()  # Without one, no program is run.
    command = ["terraform", "state", "pull"]
    try:
        done = subprocess.run(
            command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, check=False
        )
    except OSError as error:
        raise call.error(f"cannot run terraform in {folder}: {error.strerror}") from None
    if done.returncode or not done.stdout.strip():
        said = done.stderr.decode(errors="replace").strip()
        raise call.error(f"got no state from 'terraform state pull' in {folder}", said or None)
    return done.stdout


def _resources(state: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    if state["version"] < 4:
        for module in state.get("modules", ()):
            for name, resource in module.get("resources", {}).items():
                yield name, dict(resource["primary"]["attributes"])
        return
    for resource in state.get("resources", ()):
        for instance in resource["instances"]:
            index = f".{instance['index_key']}" if "index_key" in instance else ""
            attributes = instance.get("attributes") or instance.get("attributes_flat") or {}
            yield f"{resource['type']}.{resource['name']}{index}", dict(attributes)


def _fill(call: Call, template: Any, resource: str, attributes: dict[str, Any]) -> Any:
    if isinstance(template, dict):
        return {key: _fill(call, item, resource, attributes) for key, item in template.items()}
    if isinstance(template, list):
        return [_fill(call, item, resource, attributes) for item in template]
    if not isinstance(template, str):
        return template
    # Old states are flat, with the whole path as the key.
    value = attributes[template] if template in attributes else _dig(attributes, template)
    if value is None:
        hint = None if template in attributes else suggest(template, attributes)
        raise call.error(f"finds no value for '{template}' in the resource {resource}", hint)
    return value


def _dig(value: Any, path: str) -> Any:
    for step in path.split("."):
        if isinstance(value, list) and step.isdecimal() and int(step) < len(value):
            value = value[int(step)]
        elif isinstance(value, dict):
            value = value.get(step)
        else:
            return None
    return value

"""Putting plugins' answers in the place of their references, as late as possible and only once.

An answer takes the form of parsed YAML, with the reference's position where it has none of its
own, so whatever reads the inventory checks it, and reports it, like a value that was written.
"""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from orchestrator.bundled import how_to_add
from orchestrator.errors import InputError, suggest
from orchestrator.inventory.plugins import pkcs7, puppetdb, simple, tasks, terraform, vault
from orchestrator.inventory.plugins.call import Call, Controller
from orchestrator.project.references import (
    FROM_PLUGIN,
    SECRET_FROM_PLUGIN,
    is_from_plugin,
    is_reference,
    with_secrets_marked,
)
from orchestrator.project.settings import Project
from orchestrator.project.shapes import as_map
from orchestrator.secrecy import SecretText
from orchestrator.yamlfiles import MAX_DEPTH, YamlList, YamlMap, YamlSource, expect_text, plain

_BUILT_IN: dict[str, Callable[[Call], Any]] = {
    "env_var": simple.env_var,
    "pkcs7": pkcs7.decrypt,
    "prompt": simple.prompt,
    "puppetdb": puppetdb.puppetdb,
    "task": tasks.task,
    "terraform": terraform.terraform,
    "vault": vault.vault,
    "yaml": simple.yaml,
}
_HOOKS: dict[str, dict[str, Callable[[Call], Any]]] = {
    "resolve_reference": _BUILT_IN,
    "secret_createkeys": {"pkcs7": pkcs7.create_keys},
    "secret_encrypt": {"pkcs7": pkcs7.encrypt},
    "secret_decrypt": {"pkcs7": pkcs7.decrypt},
}
# Their answers are secrets. Bolt has them as modules, and a project may bring its own release.
_OF_SECRETS = ("pkcs7", "vault")
_ONLY_IN_BOLT = {"aws_inventory", "azure_inventory", "gcloud_inventory", "puppet_connect_data"}
# How many times an answer may lead to a further reference.
_MAX_GENERATIONS = 20


class PluginsPausedError(Exception):
    """A plugin would have had to run."""


class Resolver:
    def __init__(self, project: Project, controller: Controller | None) -> None:
        self.warnings: list[str] = []
        self._project = project
        self._controller = controller
        # By the reference's id, which a YAML alias shares. Holding it keeps that id its own.
        self._answers: dict[int, tuple[YamlMap, Any, YamlSource]] = {}
        self._generations: dict[int, int] = {}
        self._being_configured: set[str] = set()
        self._paused = False

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """Leave the block at the first point where a plugin would run."""
        self._paused = True
        try:
            with contextlib.suppress(PluginsPausedError):
                yield
        finally:
            self._paused = False

    def run_hook(self, plugin: str, hook: str, arguments: dict[str, Any]) -> Any:
        """Use a plugin for something other than a reference, such as `secret_encrypt`."""
        settings = self._settings(plugin)
        return _run(Call(plugin, None, arguments, settings, self._project, self._controller), hook)

    def outermost(self, value: Any) -> Any:
        """`value`, or the answer if it is a reference. References inside that are left."""
        return self._answer(value)[0] if is_reference(value) else value

    def open(self, parent: YamlMap | YamlList, key: Any) -> Any:
        """As `outermost` for a member, which is replaced. None if there is no such key."""
        value = parent.get(key) if isinstance(parent, YamlMap) else parent[key]
        if is_reference(value):
            value, parent.sources[key] = self._answer(value)
            parent[key] = value
        return value

    def settle(self, parent: YamlMap | YamlList, key: Any) -> Any:
        """As `open`, and likewise for everything inside the member."""
        value = self.open(parent, key)
        if isinstance(value, YamlMap | YamlList):
            for inner in value if isinstance(value, YamlMap) else range(len(value)):
                self.settle(value, inner)
        return value

    def splice(self, parent: YamlMap, key: str) -> list[Any]:
        """Open a list and its items. An answer that is a list, or null, gives its items."""
        items = self.open(parent, key)
        if not isinstance(items, YamlList):
            return []
        if any(is_reference(item) or isinstance(item, list) for item in items):
            pairs = list(self._spliced(items))
            items[:] = [item for item, _ in pairs]
            items.sources = [source for _, source in pairs]
        return items

    def _spliced(self, items: YamlList) -> Iterator[tuple[Any, YamlSource]]:
        for index in range(len(items)):
            item, source = self.open(items, index), items.sources[index]
            if is_from_plugin(source) and isinstance(item, YamlList):
                yield from self._spliced(item)
            elif not is_from_plugin(source) or item is not None:
                yield item, source

    def _answer(self, reference: YamlMap) -> tuple[Any, YamlSource]:
        if id(reference) not in self._answers:
            if self._paused:
                raise PluginsPausedError
            call = self._call(reference)
            generation = self._generations.get(id(reference), 0) + 1
            if generation > _MAX_GENERATIONS:
                raise call.error("keeps leading to further references. Does it refer to itself?")
            value = _run(call, "resolve_reference")
            source = YamlSource(reference.key_sources["_plugin"].position)
            value, source = self._adopt(value, source, call, generation, 0)
            if is_reference(value):
                value, source = self._answer(value)
            self._answers[id(reference)] = (reference, value, source)
        return self._answers[id(reference)][1:]

    def _call(self, reference: YamlMap) -> Call:
        position = reference.key_sources["_plugin"].position
        given = {key: plain(self.settle(reference, key)) for key in reference}
        name = expect_text(given.pop("_plugin"), reference.sources["_plugin"], "'_plugin'")
        if name == "env_var" and "default" in given:  # It may become the answer.
            given["default"] = with_secrets_marked(
                reference["default"], reference.sources["default"]
            )
        if given.pop("_cache", None):
            self.warnings.append(
                f"{reference.key_sources['_cache'].position}: '_cache' is ignored. "
                "orch keeps no plugin's answer on disk, and asks once in each run."
            )
        return Call(name, position, given, self._settings(name), self._project, self._controller)

    def _settings(self, name: str) -> dict[str, Any]:
        settings: dict[str, Any] = {}
        for plugins in reversed(self._project.plugins):
            if name not in plugins:
                continue
            position = plugins.key_sources[name].position
            if name in self._being_configured:
                raise InputError(f"the settings of the plugin '{name}' need that plugin", position)
            self._being_configured.add(name)
            try:
                settings |= plain(as_map(self.settle(plugins, name), position, f"'{name}'"))
            finally:
                self._being_configured.remove(name)
        return settings

    def _adopt(
        self, value: Any, source: YamlSource, call: Call, generation: int, depth: int
    ) -> tuple[Any, YamlSource]:
        if depth > MAX_DEPTH:
            raise call.error(f"gave a value that is nested more than {MAX_DEPTH} levels deep")
        written = isinstance(value, YamlMap | YamlList)
        position = value.position if written else source.position

        def member(key: Any) -> tuple[Any, YamlSource]:
            origin = value.sources[key] if written else YamlSource(position)
            return self._adopt(value[key], origin, call, generation, depth + 1)

        adopted = value
        if isinstance(value, dict):
            adopted = YamlMap(position)
            for key in value:
                item, origin = member(key)
                own = value.key_sources[key] if isinstance(value, YamlMap) else None
                adopted.put(key, item, own or YamlSource(position, str(key)), origin)
            if is_reference(adopted):
                self._generations[id(adopted)] = generation
        elif isinstance(value, list):
            adopted = YamlList(position)
            for item, origin in map(member, range(len(value))):
                adopted.append(item)
                adopted.sources.append(origin)
        text = "" if value is None or value == "" else source.text
        if isinstance(value, SecretText) or (isinstance(value, str) and call.plugin in _OF_SECRETS):
            return str.__str__(value), YamlSource(position, text, SECRET_FROM_PLUGIN)
        return adopted, YamlSource(position, text, FROM_PLUGIN)


class ReadingResolver(Resolver):
    """Only reads files and the environment. Where that gives no answer, the answer is null."""

    def __init__(self, project: Project) -> None:
        super().__init__(project, None)

    def _answer(self, reference: YamlMap) -> tuple[Any, YamlSource]:
        try:
            return super()._answer(reference)
        except InputError:
            return None, YamlSource(reference.position, "", FROM_PLUGIN)


def _run(call: Call, hook: str) -> Any:
    module = tasks.find_module(call.project, call.plugin)
    if call.plugin in _OF_SECRETS and module and tasks.is_plugin(module):
        return tasks.module_plugin(call, module, hook)
    if call.plugin in _HOOKS[hook]:
        return _HOOKS[hook][call.plugin](call)
    if call.plugin in _BUILT_IN:
        raise call.error("only gives values, and cannot encrypt, decrypt or make keys")
    if module:
        return tasks.module_plugin(call, module, hook)
    if call.plugin in _ONLY_IN_BOLT:
        raise InputError(
            f"the plugin '{call.plugin}' comes with Bolt, and orch does not have it",
            call.position,
            hint=how_to_add("module", call.plugin, ())
            or "Get the value from a task of your own, with the plugin 'task'.",
            kind="orch/unsupported-plugin",
        )
    known = f"orch has {', '.join(_BUILT_IN)}, and modules with a bolt_plugin.json."
    raise call.error("is unknown", suggest(call.plugin, _BUILT_IN) or known, "bolt/unknown-plugin")

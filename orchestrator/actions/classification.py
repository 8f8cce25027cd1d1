"""What the controller's own programs say of a host, and the environment that follows from it."""

import os
import shlex
import shutil
import subprocess
import threading
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import trio

from orchestrator.errors import InputError, OrchError
from orchestrator.facts.documents import parse_facts
from orchestrator.fleet.action import Action, Visit
from orchestrator.fleet.events import OutputKind
from orchestrator.inventory.target import Target
from orchestrator.jsonfiles import parse_json
from orchestrator.project.settings import Project
from orchestrator.textfiles import decode_text

_SECONDS = 60
_MOST_AT_ONCE = 8
_MOST_BYTES = 16 << 20


class ClassificationError(OrchError):
    kind = "orch/classification-failed"


class Classifier:
    def __init__(
        self, project: Project, *, with_enc: bool = True, with_classes: bool = True
    ) -> None:
        self._folder = project.directory
        self._enc = _command(project.enc, project.directory) if project.enc and with_enc else None
        self._external = project.trusted_external_command
        self._with_classes = with_classes
        self._turns = trio.Semaphore(_MOST_AT_ONCE)

    @property
    def asks_anything(self) -> bool:
        return bool(self._enc or self._external)

    @property
    def has_enc(self) -> bool:
        return self._enc is not None

    async def classify(
        self, target: Target, certname: str | None = None
    ) -> tuple[Target, str | None]:
        """The target with what was said of it, and the environment that the classifier names."""
        name = certname or target.certname
        if self._external:
            target = replace(
                target, trusted_external=await self._external_data(self._external, name)
            )
        if self._enc is None:
            return target, None
        subject = f"The node classifier {self._enc[0]}"
        environment, parameters, classes = _node(subject, await self._run(subject, self._enc, name))
        classes = classes if self._with_classes else {}
        # The inventory is the operator's own word.
        return replace(target, vars=parameters | target.vars, classes=classes), environment

    async def _external_data(self, path: Path, name: str) -> dict[str, Any]:
        if (programs := _programs_in(path)) is not None:
            return {each.stem: await self._external_data(each, name) for each in programs}
        subject = f"The trusted-external-command {path}"
        try:
            data: dict[str, Any] = parse_json(
                await self._run(subject, [str(path)], name), "its output"
            )
        except InputError as error:
            raise ClassificationError(f"{subject} printed no JSON: {error}") from None
        return data

    async def _run(self, subject: str, command: list[str], name: str) -> str:
        if name.startswith("-"):
            raise ClassificationError(f"{subject} would take the name '{name}' for an option")
        try:
            async with self._turns:
                with trio.fail_after(_SECONDS):
                    done = await trio.run_process(
                        [*command, name],
                        stdin=subprocess.DEVNULL,
                        capture_stdout=True,
                        capture_stderr=True,
                        check=False,
                        cwd=self._folder,
                    )
        except trio.TooSlowError:
            raise ClassificationError(f"{subject} did not answer within {_SECONDS} s") from None
        except OSError as error:
            raise ClassificationError(f"{subject} cannot be run: {error.strerror}") from None
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip()[-500:]
            raise ClassificationError(
                f"{subject} exited with {done.returncode} for {name}. {said}".strip()
            )
        if len(done.stdout) > _MOST_BYTES:
            raise ClassificationError(f"{subject} printed over {_MOST_BYTES >> 20} MiB")
        return decode_text(done.stdout, "its output")


class Classified(Action):
    """Classifies each host, and leaves it to the action that was made for its environment."""

    def __init__(
        self,
        classifier: Classifier,
        make: Callable[[str | None], Action],
        expected: Iterable[str | None],
        *,
        chosen: str | None = None,
        node: str | None = None,
    ) -> None:
        """The actions of the `expected` environments are made now, so that their errors come first.

        `chosen` is the environment of all hosts, if the user has named one.
        """
        self._classifier = classifier
        self._make = make
        self._chosen = chosen
        self._node = node
        self._lock = threading.Lock()
        self._actions: dict[str | None, Action | OrchError] = {}
        self._overridden: set[str] = set()
        first, *_ = [self._action(name) for name in dict.fromkeys(expected)]
        self.name, self.object, self.result_type = first.name, first.object, first.result_type
        self.is_preview, self.only_prepares = first.is_preview, first.only_prepares
        self.watcher = first.watcher
        self._first = first

    def closing_warnings(self) -> list[str]:
        warnings = self._first.closing_warnings()
        if others := ", ".join(sorted(self._overridden)):
            warnings.append(
                f"--environment {self._chosen} was used for hosts that belong in {others}"
            )
        return warnings

    async def perform(self, visit: Visit) -> None:
        with visit.clock_stopped():
            warn = partial(visit.emit, OutputKind.WARNING)
            visit.target, action = await self.settled_for(visit.target, warn)
        await action.perform(visit)

    async def settled_for(
        self, target: Target, warn: Callable[[str], None]
    ) -> tuple[Target, Action]:
        named = None
        if self._classifier.asks_anything:
            target, named = await self._classifier.classify(target, self._node)
        own = target.vars.get("node_environment")
        if own and named and own != named and not self._chosen:
            warn(f"node_environment '{own}' wins over the node classifier's '{named}'")
        if self._chosen and (own or named or self._chosen) != self._chosen:
            self._overridden.add(str(own or named))
        name = self._chosen or own or named
        action = self._actions.get(name)
        if not isinstance(action, Action):
            action = await trio.to_thread.run_sync(self._action, name, abandon_on_cancel=True)
        return target, action

    def _action(self, name: str | None) -> Action:
        with self._lock:
            if name not in self._actions:
                try:
                    self._actions[name] = self._make(name)
                except OrchError as error:
                    self._actions[name] = error
        if isinstance(found := self._actions[name], OrchError):
            raise found
        return found


def _programs_in(path: Path) -> list[Path] | None:
    if not path.is_dir():
        return None
    return [each for each in sorted(path.iterdir()) if each.is_file() and os.access(each, os.X_OK)]


def _command(line: str, folder: Path) -> list[str]:
    if os.path.isfile(folder / line):  # A path may hold spaces.
        return [str(folder / line)]
    try:
        program, *arguments = shlex.split(line)
    except ValueError:
        raise InputError(f"the node classifier's command cannot be read: {line}") from None
    found = folder / program if (folder / program).is_file() else shutil.which(program)
    if found is None:
        raise InputError(f"the node classifier {program} was not found")
    return [str(found), *arguments]


def _node(subject: str, text: str) -> tuple[str | None, dict[str, Any], dict[str, dict[str, Any]]]:
    def wrong(problem: str) -> ClassificationError:
        return ClassificationError(f"{subject} {problem}")

    try:
        document = parse_facts(text, "its output", [])
    except InputError as error:
        raise wrong(f"printed no YAML: {error.position}: {error.message}") from None
    if not isinstance(document, dict):
        raise wrong("printed no map of classes, parameters and environment")
    # Ruby prints symbols with a colon.
    node = {str(key).removeprefix(":"): value for key, value in document.items()}
    environment, parameters = node.get("environment"), node.get("parameters") or {}
    listed = node.get("classes") or {}
    if isinstance(listed, list) and all(isinstance(name, str) for name in listed):
        listed = dict.fromkeys(listed)
    if not isinstance(listed, dict) or not all(
        isinstance(each or {}, dict) for each in listed.values()
    ):
        raise wrong("gave 'classes' that are neither a list of names nor a map to parameters")
    if not isinstance(parameters, dict):
        raise wrong("gave 'parameters' that are not a map")
    if isinstance(environment, dict | list):
        raise wrong("gave an 'environment' that is not a name")
    classes = {str(name): given or {} for name, given in listed.items()}
    variables = {str(name): value for name, value in parameters.items() if name != "environment"}
    return str(environment) if environment else None, variables, classes

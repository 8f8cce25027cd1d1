"""Running a task on a target."""

from collections.abc import Mapping
from typing import Any

from orchestrator.actions.capture import USUAL_LIMIT
from orchestrator.actions.program.launch import Ending, launch
from orchestrator.actions.program.program import Program, read_files
from orchestrator.actions.results import TaskResult
from orchestrator.actions.task import results
from orchestrator.actions.task.finding import Task
from orchestrator.actions.task.metadata import Implementation
from orchestrator.actions.task.parameters import check_parameters
from orchestrator.actions.task.ruby import run_with_ruby
from orchestrator.errors import InputError, OrchError
from orchestrator.fleet.action import Action, Findings, Visit
from orchestrator.fleet.events import OutputKind
from orchestrator.secrecy import Secrets

_RESULT_KEYS = {"_output", "_sensitive", "msg", "kind", "details", "issue_code"}
_AGENT = "puppet-agent"


class RunTask(Action):
    name = "task"
    result_type = TaskResult

    def __init__(
        self,
        task: Task,
        parameters: Mapping[str, Any],
        *,
        noop: bool = False,
        limit: int = USUAL_LIMIT,
        live: bool = False,
        added: Mapping[str, Any] | None = None,
        is_shown: bool = True,
        hidden_later_by: Secrets | None = None,
    ) -> None:
        """Checks the parameters and reads the task's files, or raises InputError.

        `added` are unchecked parameters of orch's own, such as `_boltdir`.
        Unless it `is_shown`, a result keeps the secrets that it repeats, outside `_error`.
        A plan needs the real texts too, so it passes its own secrets, which gain the task's.
        The result's `_sensitive` is a `results.SensitiveResult`.
        """
        if noop and not task.metadata.supports_noop:
            raise InputError(
                f"The task {task.name} does not support noop", kind="bolt/task-no-noop"
            )
        usable = [
            each
            for each in task.implementations
            if not (task.metadata.remote if each.remote is None else each.remote)
        ]
        if not usable:
            raise InputError(f"{task.name} is a remote task, and orch has no 'remote' transport")
        arguments = check_parameters(task, parameters)
        self.object = task.name
        self.is_preview = noop
        self.only_prepares = task.name == "facts"
        self._task = task
        self._values = arguments.values | {"_task": task.name} | ({"_noop": True} if noop else {})
        self._values |= added or {}
        self._secrets = Secrets(arguments.secrets)
        self._is_shown = is_shown
        self._keeps_texts = hidden_later_by is not None
        if hidden_later_by is not None:
            hidden_later_by.update(self._secrets)
        self._limit = limit
        self._live = live
        self._files = {}
        for each in usable:
            own = {self._path(each): task.folder / each.name}
            self._files[each] = read_files(task.shared_files(each) | own)

    def _path(self, implementation: Implementation) -> str:
        return f"{self._task.module}/tasks/{implementation.name}"

    async def perform(self, visit: Visit) -> None:
        if self._task.is_built_in and self._task.name == "facts" and await _runner_facts(visit):
            return
        chosen = self._choose(visit)
        program = self._program(chosen, visit)
        private = _PrivateVisit(visit, self._secrets)

        async def run(program: Program) -> Ending:
            if not self.is_preview:
                visit.may_change()
            return await launch(program, private, limit=self._limit, live=self._live)

        wants_agent = _AGENT in chosen.requirements and _AGENT not in visit.target.features
        try:
            ending = await run_with_ruby(
                program, visit, run, wants_agent=wants_agent, keep=not self.is_preview
            )
        except BaseException:
            # Half an object cannot be parsed, so its `_sensitive` could not be hidden.
            if (stdout := private.value.get("stdout")) and not _is_like_object(stdout):
                visit.value["_output"] = self._secrets.text(stdout)
            raise
        try:
            self._conclude(visit, private.value, ending)
        finally:
            if private.is_withholding and isinstance(text := visit.value.get("_output"), str):
                visit.emit(OutputKind.STDOUT, text.removesuffix("\n"))

    def _choose(self, visit: Visit) -> Implementation:
        windows = visit.shell.dialect == "powershell"
        features = {*visit.target.features, "powershell" if windows else "shell"}
        chosen = next((each for each in self._files if features >= {*each.requirements}), None)
        if chosen is None and not windows:
            # orch can stand in for an agent's Ruby, but not for its commands.
            features.add(_AGENT)
            in_ruby = (each for each in self._files if each.name.lower().endswith(".rb"))
            chosen = next((each for each in in_ruby if features >= {*each.requirements}), None)
        if chosen is None:
            needs = " or ".join(" and ".join(each.requirements) for each in self._files)
            raise OrchError(
                f"No suitable implementation of {self._task.name} for {visit.target.name}: "
                f"it needs the features {needs}",
                kind="bolt/no-implementation",
            )
        return chosen

    def _program(self, chosen: Implementation, visit: Visit) -> Program:
        windows = visit.shell.dialect == "powershell"
        is_powershell = windows and chosen.name.lower().endswith(".ps1")
        method = chosen.input_method or self._task.metadata.input_method
        method = method or ("powershell" if is_powershell else "both")
        if method == "powershell" and not is_powershell:
            raise OrchError(
                f"The input method 'powershell' of {chosen.name} needs a .ps1 file on Windows",
                kind="bolt/no-implementation",
            )
        return Program(
            self._path(chosen),
            self._files[chosen],
            parameters=self._values,
            by_stdin=method in ("both", "stdin"),
            by_environment=method in ("both", "environment"),
            by_name=method == "powershell",
            tell_folder=bool(self._task.metadata.files or chosen.files),
        )

    def _conclude(self, visit: Visit, output: dict[str, Any], ending: Ending) -> None:
        stdout, code = output["stdout"], ending.exit_code
        if not ending.stdout_is_text:
            raise results.task_error("The task's stdout is not valid UTF-8", code)
        if "stdout" in output.get("truncated", ()) and _is_like_object(stdout):
            message = f"The task's result is over {self._limit} bytes. Raise --max-output."
            raise results.task_error(message, code)
        value = results.parse_output(stdout)
        error = value.pop("_error", None)
        visit.value.update(self._hidden(value, self._keeps_texts) if self._is_shown else value)
        if error is not None:
            raise results.reported_error(self._task.name, self._hidden(error))
        if code:
            raise results.exit_error(code, stdout, self._secrets.text(output["stderr"]))

    def _hidden(self, value: Any, keep_texts: bool = False) -> Any:
        """JSON data without the secrets in it, even as numbers or keys."""
        if not self._secrets or isinstance(value, results.SensitiveResult):
            return value
        if isinstance(value, list):
            return [self._hidden(item, keep_texts) for item in value]
        if isinstance(value, dict):
            return {
                key if key in _RESULT_KEYS else self._secrets.text(key): self._hidden(
                    item, keep_texts
                )
                for key, item in value.items()
            }
        if value is None or isinstance(value, bool) or (keep_texts and isinstance(value, str)):
            return value
        text = self._secrets.text(str(value))
        return value if text == str(value) else text


class _PrivateVisit(Visit):
    """Keeps a task's raw output out of the result, and its secrets out of `--stream`."""

    def __init__(self, visit: Visit, secrets: Secrets) -> None:
        self.target, self.shell = visit.target, visit.shell
        self._findings = Findings({})
        self._visit = visit
        self._secrets = secrets
        # Whether stdout starts like an object, which may hold `_sensitive`. None until it starts.
        self.is_withholding: bool | None = None

    def emit(self, kind: OutputKind, text: str) -> None:
        if kind is OutputKind.STDOUT and self.is_withholding is None and text.strip():
            self.is_withholding = _is_like_object(text)
        if kind is not OutputKind.STDOUT or not self.is_withholding:
            self._visit.emit(kind, self._secrets.text(text))

    def changed_nothing(self) -> None:
        self._visit.changed_nothing()


def _is_like_object(stdout: str) -> bool:
    return stdout.lstrip("\ufeff \t\r\n").startswith("{")


async def _runner_facts(visit: Visit) -> bool:
    """Gather all the facts that manifests get. A host without Python is left to the script."""
    from orchestrator.actions.facts import GatherFacts
    from orchestrator.facts.external import read_module_facts

    try:
        await GatherFacts(read_module_facts([])).perform(visit)
    except OrchError as error:
        if error.kind != "orch/no-python":
            raise
        return False
    return True

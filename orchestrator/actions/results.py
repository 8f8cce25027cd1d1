"""The kinds of result that actions give. A part that a target did not get as far as is empty."""

import re
from typing import Any

from orchestrator.fleet.result import Result

RESOURCE_FAILURE = "bolt/resource-failure"
_COUNTED = ("changed", "noop", "deferred", "failed", "skipped", "unscheduled")


class CommandResult(Result):
    """Of a command or a script."""

    @property
    def stdout(self) -> str:
        return str(self.data.get("stdout", ""))

    @property
    def stderr(self) -> str:
        return str(self.data.get("stderr", ""))

    @property
    def exit_code(self) -> int | None:
        return self.data.get("exit_code")

    @property
    def figures(self) -> str | None:
        return None if self.exit_code is None else f"exit code {self.exit_code}"


class TaskResult(Result):
    @property
    def output(self) -> str | None:
        """What the task printed, unless that was a JSON object."""
        output = self.data.get("_output")
        return output if isinstance(output, str) else None


class RunResult(Result):
    """Of applying Puppet code."""

    is_redacted = True

    @property
    def summary(self) -> dict[str, int]:
        """The `total`, how many resources have each status, and how many tags have `left_out`."""
        return dict(self.data.get("summary", {}))

    @property
    def resources(self) -> list[dict[str, Any]]:
        """Those that were not simply unchanged."""
        return list(self.data.get("resources", ()))

    @property
    def changed(self) -> bool:
        """Whether anything was changed, or in a preview would be."""
        return any(each["changes"] or each["status"] == "deferred" for each in self.resources)

    @property
    def ran(self) -> bool:
        """Whether the run was made, even if some of its resources failed."""
        return self.error is None or self.error.kind == RESOURCE_FAILURE

    @property
    def figures(self) -> str | None:
        counts = [f"{count} {name}" for name in _COUNTED if (count := self.summary.get(name))]
        counts = counts or ["no changes"]
        if left_out := self.summary.get("left_out"):
            counts.append(f"{left_out} left out by tags")
        return ", ".join(counts) if self.summary else None

    @property
    def state(self) -> str | None:
        """A host has drifted if a change is still to be made, as after a preview."""
        if self.summary.get("changed"):
            return "changed"
        if self.summary.get("noop") or self.summary.get("deferred"):
            return "drifted"
        return "unchanged" if self.summary and self.ok else None


class TransferResult(Result):
    """Of an upload or a download."""

    @property
    def path(self) -> str | None:
        return self.data.get("path")

    @property
    def changed(self) -> bool:
        return bool(self.data.get("changed"))


class UpgradeResult(Result):
    @property
    def before(self) -> dict[str, str] | None:
        """The agent's `name` and `version`, if there was one."""
        return self.data.get("before")

    @property
    def after(self) -> dict[str, str] | None:
        return self.data.get("after")

    @property
    def figures(self) -> str | None:
        if "before" not in self.data:
            return None
        before, after = _agent(self.before), _agent(self.after)
        return before if "after" not in self.data or after == before else f"{before} -> {after}"


def _agent(agent: dict[str, str] | None) -> str:
    text = f"{agent['name']} {agent['version']}" if agent else "no agent"
    return text if re.fullmatch(r"[\w .:~+()-]{1,120}", text) else "an unknown version"

import os
import re
import time
from typing import Dict, Iterable, List, Optional, Sequence, Union

from .. import accounts
from ..commands import Completed, TimedOut
from ..errors import Failure, Unusable
from ..provider import Change, Provider

Command = Union[str, List[str]]

_SHOWN_OUTPUT = 64 << 10
_LONGEST_ARGUMENT = 30000
# Keeps a command out of the process list, with nothing but the shell's built-ins.
_SCRIPT_FROM_STDIN = """eval "$(while IFS= read -r l; do printf '%s\\n' "$l"; done)" """
_PLAIN_PROGRAM = r"""\s*(?:"([^"$`]+)"|'([^']+)'|([\w./+@-]+))(?:\s|;|$)"""
_SHELL_WORDS = (
    r"\.|break|case|cd|command|continue|echo|eval|exec|exit|export|false|for|if|kill|printf|pwd"
    r"|read|return|set|shift|test|trap|true|type|ulimit|umask|unset|until|wait|while"
)


class Exec(Provider):
    def changes(self) -> Iterable[Change]:
        if self.resource["refreshonly"] or not self._guards_allow():
            return ()
        return [self._change("command", "executed")]

    def refresh(self, made: Sequence[Change]) -> Optional[Change]:
        # In a preview the first run has not happened, and would most likely have met its guards.
        guarded = any(self.resource.get(name) for name in ("creates", "onlyif", "unless"))
        if (made and guarded and self.resource.noop) or not self._guards_allow():
            return None
        attribute = "refresh" if self.resource.get("refresh") else "command"
        return self._change(attribute, "executed on refresh")

    def _change(self, attribute: str, note: str) -> Change:
        self._require(self.resource[attribute])
        return Change("exec", lambda: self._execute(attribute), note=note)

    def _guards_allow(self) -> bool:
        if any(os.path.exists(path) for path in self.resource.get("creates", ())):
            return False
        for attribute, wanted in (("unless", False), ("onlyif", True)):
            for guard in self.resource.get(attribute, ()):
                self._require(guard)
                # A guard is meant only to look, but nothing holds it to that.
                self.host.forget()
                if (self._run(guard).code == 0) != wanted:
                    return False
        return True

    def _require(self, command: Command) -> None:
        cwd = self.resource.get("cwd")
        if cwd is not None and not os.path.isdir(cwd):
            raise Unusable(f"the working directory {cwd} does not exist")
        if self.resource.get("user") is not None:
            accounts.user(self.resource["user"])
        if self.resource.get("group") is not None:
            accounts.gid_of(self.resource["group"])
        if isinstance(command, list):
            self._find(command[0])
        elif self.resource["provider"] == "posix":
            match = re.match(_PLAIN_PROGRAM, command)
            program = next(filter(None, match.groups())) if match else None
            if program is not None and not re.fullmatch(_SHELL_WORDS, program):
                self._find(program)

    def _find(self, program: str) -> str:
        path = self._environment().get("PATH")
        if "/" in program:
            program = os.path.join(self.resource.get("cwd", "/"), program)
        try:
            return self.host.commands.require(program, path.split(":") if path else None)
        except Unusable:
            if {"command", "onlyif", "unless", "refresh"}.isdisjoint(self.resource.sensitive):
                raise
            raise Unusable("its program was not found, or is not executable") from None

    def _environment(self) -> Dict[str, Optional[str]]:
        variables: Dict[str, Optional[str]] = {"LC_ALL": None}
        if self.resource.get("user") is not None:
            account = accounts.user(self.resource["user"])
            variables.update(HOME=account.pw_dir, USER=account.pw_name, LOGNAME=account.pw_name)
        if self.resource.get("path"):
            variables["PATH"] = ":".join(self.resource["path"])
        variables.update(entry.split("=", 1) for entry in self.resource.get("environment", ()))
        return variables

    def _execute(self, attribute: str) -> None:
        for tries_left in reversed(range(self.resource["tries"])):
            try:
                done = self._run(self.resource[attribute])
            except TimedOut as timeout:
                self._log_output(timeout.partial, failed=True)
                raise
            if done.code in self.resource["returns"]:
                self._log_output(done, failed=False)
                return
            if tries_left:
                time.sleep(self.resource["try_sleep"])
        self._log_output(done, failed=True)
        expected = " or ".join(map(str, self.resource["returns"]))
        problem = f"the {attribute} exited with {done.code}, not {expected}"
        if attribute == "command":
            raise Failure(problem)
        self.resource.log(problem, "warning")  # Puppet does not fail a resource for this.

    def _run(self, command: Command) -> Completed:
        umask = self.resource.get("umask")
        script = b""
        if isinstance(command, list):
            argv = [self._find(command[0]), *command[1:]]
        elif self.resource.sensitive or len(command) > _LONGEST_ARGUMENT:
            argv, script = ["/bin/sh", "-c", _SCRIPT_FROM_STDIN], os.fsencode(command) + b"\n"
        else:
            argv = ["/bin/sh", "-c", command]
        return self.host.commands.run(
            argv,
            check=False,
            stdin=script,
            env=self._environment(),
            cwd=self.resource.get("cwd", "/"),
            user=self.resource.get("user"),
            group=self.resource.get("group"),
            umask=None if umask is None else int(umask, 8),
            timeout=self.resource["timeout"],
            merge_stderr=True,
        )

    def _log_output(self, done: Completed, failed: bool) -> None:
        when = self.resource["logoutput"]
        if done.stdout.strip() and (when == "true" or (failed and when == "on_failure")):
            output = done.stdout[-_SHOWN_OUTPUT:].rstrip("\n")
            shown = "[output redacted]" if self.resource.sensitive else output
            self.resource.log(shown, "err" if failed else "notice")


provider = Exec

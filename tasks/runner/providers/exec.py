import contextlib
import errno
import os
import re
import signal
import time
from typing import Dict, Iterable, List, Optional, Sequence, Union

from .. import accounts
from ..commands import Completed, TimedOut
from ..errors import Failure, Unusable, describe
from ..provider import Change, Provider
from ..shell import shell_call

Command = Union[str, List[str]]

_SHOWN_OUTPUT = 64 << 10
_BEFORE_PROGRAM = r"(?:[\s(]|!\s|(?!PATH=)\w+=[\w./:,+@-]*\s)*"
_PLAIN_PROGRAM = _BEFORE_PROGRAM + r"""(?:"([^"$`]+)"|'([^']+)'|([\w./+@-]+))(?:[\s;|&<>)]|$)"""
_SHELL_WORDS = (
    r"\.|break|case|cd|command|continue|echo|eval|exec|exit|export|false|for|if|kill|printf|pwd"
    r"|read|return|set|shift|test|trap|true|type|ulimit|umask|unset|until|wait|while"
)
# What a shell, `env` or `sudo` exits with in the place of a program.
_NOT_STARTED = {126: "a program is not executable", 127: "a program was not found"}
_FATAL_SIGNALS = {
    128 + number: number.name
    for number in (
        *(signal.SIGABRT, signal.SIGBUS, signal.SIGFPE, signal.SIGILL, signal.SIGSEGV),
        *(signal.SIGKILL, signal.SIGTERM),
    )
}


class Exec(Provider):
    def changes(self) -> Iterable[Change]:
        if self.resource["refreshonly"] or not self._is_needed():
            return ()
        return [self._change("command", "executed")]

    def refresh(self, made: Sequence[Change]) -> Optional[Change]:
        # In a preview the first run has not happened, and would most likely have met its guards.
        if (made and self._is_guarded() and self.resource.noop) or not self._is_needed():
            return None
        attribute = "refresh" if self.resource.get("refresh") else "command"
        return self._change(attribute, "executed on refresh")

    def _change(self, attribute: str, note: str) -> Change:
        self._require(self.resource[attribute])
        return Change("exec", lambda: self._execute_noted(attribute), note=note)

    def _is_guarded(self) -> bool:
        return any(self.resource.get(name) for name in ("creates", "onlyif", "unless"))

    def _is_needed(self) -> bool:
        if self._guards_allow():
            return True
        # Only its author knows whether a command may run twice, so the guards have the last word.
        if self.host.unfinished.get(self._key()) is not None:
            self.resource.log(
                "an earlier run was cut short in this command, and its guards now keep it from "
                "running again: check that its work is whole",
                "warning",
            )
            if not self.resource.noop:
                self.host.unfinished.finish(self._key())
        return False

    def _key(self) -> str:
        """A title is often the command, and so may hold a secret."""
        import hashlib

        return f"Exec[{hashlib.sha256(os.fsencode(self.resource.title)).hexdigest()}]"

    def _guards_allow(self) -> bool:
        if self._is_created():
            return False
        if any(self._ask("unless", guard) for guard in self.resource.get("unless", ())):
            return False
        return all(self._ask("onlyif", guard) for guard in self.resource.get("onlyif", ()))

    def _is_created(self) -> bool:
        paths = self.resource.get("creates", ())
        if any(map(os.path.exists, paths)):
            return True
        for path in paths:
            try:
                os.stat(path)
            except OSError as error:
                if error.errno not in (errno.ENOENT, errno.ENOTDIR):
                    raise Unusable(f"'creates' cannot be checked: {describe(error)}") from None
        return False

    def _ask(self, attribute: str, guard: Command) -> bool:
        """Whether a guard succeeds. One that could not be run has not said no."""
        self._require(guard)
        # A guard is meant only to look, but nothing holds it to that.
        self.host.forget()
        done = self._run(guard)
        said = "" if self.resource.sensitive else done.stdout.strip()[-1000:]
        problem = f"the '{attribute}' command gave no answer, because {{}}"
        detail = f": {said}" if said else ""
        if done.code in _NOT_STARTED:
            raise Unusable(problem.format(_NOT_STARTED[done.code]) + detail)
        if done.code in _FATAL_SIGNALS:
            raise Failure(problem.format(f"it died of {_FATAL_SIGNALS[done.code]}") + detail)
        if done.code == 2 and isinstance(guard, str) and not self._parses(guard):
            raise Failure(problem.format("/bin/sh cannot parse it") + detail)
        return done.code == 0

    def _parses(self, script: str) -> bool:
        text = os.fsencode(script)
        return self.host.commands.run(["/bin/sh", "-n"], stdin=text, check=False).code == 0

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

    def _execute_noted(self, attribute: str) -> None:
        """Half of a command's work may satisfy its guards, so the next run is told of a cut."""
        if self._is_guarded():
            # The command may be the very one that frees a full disk.
            with contextlib.suppress(Failure):
                self.host.unfinished.begin(self._key(), {})
        try:
            self._execute(attribute)
        except TimedOut:
            raise
        except (Failure, OSError):
            self._forget_note()
            raise
        self._forget_note()

    def _forget_note(self) -> None:
        with contextlib.suppress(Failure):
            self.host.unfinished.finish(self._key())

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
        if attribute == "command" or done.code in _NOT_STARTED:
            raise Failure(problem)
        self.resource.log(problem, "warning")  # Puppet does not fail a resource for this.

    def _run(self, command: Command) -> Completed:
        if isinstance(command, list):
            argv = [self._find(command[0]), *command[1:]]
            try:
                return self._start(argv)
            except OSError as error:
                if error.errno != errno.ENOEXEC or _is_binary(argv[0]):
                    raise
            return self._start(["/bin/sh", *argv])  # a script without a #! line
        return self._start(*shell_call(command, bool(self.resource.sensitive)))

    def _start(self, argv: List[str], script: bytes = b"") -> Completed:
        umask = self.resource.get("umask")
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


def _is_binary(path: str) -> bool:
    with open(path, "rb") as file:
        return b"\0" in file.read(256)


provider = Exec

"""Becoming another user: the command for it, its prompts, and what its refusals mean."""

import re
import secrets

from transports.errors import EscalationError
from transports.options import PosixOptions

_PROMPT_LIKE = re.compile(r"[:?>\]\uff1a] *\Z")
_WANTS_PASSWORD = re.compile(r"password is required|authentication is required", re.IGNORECASE)
# With `pwfeedback`, sudo echoes a star for each character of the password and then rubs them out.
_FEEDBACK = re.compile(r"\*+(?=[\b\x1b])|\x1b\[[0-9;]*[A-Za-z]|[\b]")


class Escalation:
    """One attempt to become `user`."""

    def __init__(self, user: str, options: PosixOptions, password: str | None) -> None:
        self._user = user
        self._prompt = f"[orch-{secrets.token_hex(4)}]"
        self._answered = False
        self._password = None if options.run_as_command else password
        if self._password is not None and re.search(r"[\r\n]", self._password):
            raise self._error("the sudo password holds a line break", "BAD_PASSWORD")
        self._takes_password = not options.run_as_command
        self.may_prompt = bool(options.run_as_command) or password is not None
        if options.run_as_command:
            self.argv = [*options.run_as_command, user]
        else:
            asking = ["-S", "-p", self._prompt] if self.may_prompt else ["-n"]
            self.argv = [options.sudo_executable, *asking, "-H", "-u", user, "--"]

    def is_asking(self, said: str) -> bool:
        """Whether our own prompt is there. sudo-rs puts words around it."""
        return self._prompt in said

    @staticmethod
    def seems_to_ask(said: str) -> bool:
        """Whether output ends like a prompt that PAM or a wrapper has worded itself."""
        return bool(_PROMPT_LIKE.search(said))

    def answer(self, said: str) -> bytes:
        """The reply to the prompt that ends `said`. The password is tried only once."""
        question = said.rpartition("\n")[2].strip()
        if self._answered:
            detail = self._tidy(said.rpartition("\n")[0])
            cause = f"the password was not accepted ({detail})"
            if not detail:
                cause = "the password was followed by another prompt, which orch cannot answer"
            raise self._error(cause, "BAD_PASSWORD")
        if self._password is None or not (self.is_asking(said) or "passw" in question.lower()):
            cause = f"{self.argv[0]} asks '{self._tidy(question)}', which orch cannot answer"
            raise self._error(cause, "NO_PASSWORD")
        self._answered = True
        return self._password.encode(errors="surrogateescape") + b"\n"

    def refusal(self, said: str, fallback: str) -> EscalationError:
        """The error for an attempt that ended, or stalled, before the command began."""
        detail = self._tidy(said) or f"{self.argv[0]} {fallback}"
        if self._takes_password and not self._answered and _WANTS_PASSWORD.search(said):
            return self._error("sudo needs a password; set 'sudo-password'", "NO_PASSWORD")
        if re.search(r"must have a tty|terminal is required", said):
            return self._error(f"{detail}; set 'tty: true'", "SUDO_DENIED")
        if re.search(r"incorrect password|authentication fail", said, re.IGNORECASE):
            return self._error(detail, "BAD_PASSWORD")
        return self._error(detail, "SUDO_DENIED")

    def _tidy(self, said: str) -> str:
        if self._password:
            said = said.replace(self._password, "<hidden>")
        said = _FEEDBACK.sub("", said)
        # sudo quotes the command that it refuses, and the loader means nothing to a user.
        said = re.sub(
            r" -c printf .*done( sh [^\s']*)?", "", said.replace(self._prompt, ""), flags=re.DOTALL
        )
        return " ".join(said.split())

    def _error(self, cause: str, issue_code: str) -> EscalationError:
        return EscalationError(f"Could not run as {self._user}: {cause}", issue_code)

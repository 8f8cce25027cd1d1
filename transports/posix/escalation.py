"""Becoming another user: the command for it, its prompts, and what its refusals mean."""

import re
import secrets
import shlex
from collections.abc import Sequence
from pathlib import PurePosixPath

from transports.errors import EscalationError
from transports.options import PosixOptions

_PROMPT_LIKE = re.compile(r"[:?>\]\uff1a] *\Z")
_WANTS_PASSWORD = re.compile(r"password is required|authentication is required", re.IGNORECASE)
_NOT_ALLOWED = re.compile(r"is not allowed to execute")
_CONTROLS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x7f]")
# With `pwfeedback`, sudo echoes a star for each character of the password, and may leave them.
_FEEDBACK = re.compile(r"[*\u2022\u25cf]+")
# sudo quotes the command that it refuses, and the loader means nothing to a user.
_LOADER = re.compile(
    r" (-c )?(exec\\? sh|printf |eval\\? ).*done[^\s]*?( sh [^\s']*)?(?='? |'?\Z)", re.DOTALL
)
_LISTED_RULE = re.compile(r"^\s+(\(.*)", re.MULTILINE)
_RULES_SHOWN = 300


class Escalation:
    """One attempt to become `user`."""

    def __init__(self, login: str, user: str, options: PosixOptions, password: str | None) -> None:
        self._login = login
        self._user = user
        self._prompt = f"[orch-{secrets.token_hex(4)}]"
        self._answered = False
        self._password = None if options.run_as_command else password
        if self._password is not None and re.search(r"[\r\n]", self._password):
            raise self._error("the sudo password holds a line break", "BAD_PASSWORD")
        self.is_custom = bool(options.run_as_command)
        self.may_prompt = self.is_custom or password is not None
        self.takes_one_line = False
        """Whether the command follows `argv` as one line of shell, and not as words."""
        if options.run_as_command:
            self.argv = [*options.run_as_command, user]
            self._end_custom_command(options.run_as_command)
        else:
            asking = ["-S", "-p", self._prompt] if self.may_prompt else ["-n"]
            self.argv = [options.sudo_executable, *asking, "-H", "-u", user, "--"]

    def _end_custom_command(self, words: Sequence[str]) -> None:
        """su and runuser would take the `-c` of `sh -c` for their own."""
        programs = {PurePosixPath(word).name for word in words}
        if "runuser" in programs and words[-1] in ("-u", "--user"):
            self.argv.append("--")
        elif programs & {"su", "runuser"}:
            self.argv.append("-c")
            self.takes_one_line = True

    @property
    def listing_script(self) -> str | None:
        """Prints the login's sudo rules and succeeds, if they can be read and leave out `sh`.

        sudo asks for a password before it says that a command is not allowed.
        """
        if self.is_custom and (self.takes_one_line or not self.argv[0].endswith("sudo")):
            return None
        sudo = f"LC_ALL=C {shlex.quote(self.argv[0])} -n -l"
        return f"{sudo} && ! {sudo} -u {shlex.quote(self._user)} -- sh -c : >/dev/null"

    def restriction(self, listing: str = "") -> EscalationError:
        """The error for a login that may run some commands, and not a shell."""
        rules = self._tidy("; ".join(_LISTED_RULE.findall(listing)))[:_RULES_SHOWN]
        return self._error(
            f"sudoers allows {self._login} only certain commands{f' [{rules}]' if rules else ''}. "
            f"orch needs to run `sh`, as with '{self._login} ALL=({self._user}) /bin/sh'",
            "SUDO_DENIED",
        )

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
        if _NOT_ALLOWED.search(said) and not self.takes_one_line:
            return self.restriction()
        if not self.is_custom and not self._answered and _WANTS_PASSWORD.search(said):
            return self._error("sudo needs a password; set 'sudo-password'", "NO_PASSWORD")
        if re.search(r"must have a tty|terminal is required", said):
            return self._error(f"{detail}; set 'tty: true'", "SUDO_DENIED")
        if re.search(r"incorrect password|authentication fail", said, re.IGNORECASE):
            return self._error(detail, "BAD_PASSWORD")
        return self._error(detail, "SUDO_DENIED")

    def _tidy(self, said: str) -> str:
        if self._password:
            said = said.replace(self._password, "<hidden>")
        said = _LOADER.sub("", _CONTROLS.sub("", said).replace(self._prompt, ""))
        if self._answered:
            said = _FEEDBACK.sub("", said)
        return " ".join(said.split())

    def _error(self, cause: str, issue_code: str) -> EscalationError:
        return EscalationError(f"Could not run as {self._user}: {cause}", issue_code)

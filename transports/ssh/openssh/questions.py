"""Answers what ssh asks during one login. No answer touches a command line or a file."""

import asyncio
import os
import re
import shutil
from contextlib import ExitStack, suppress
from pathlib import Path

from transports.errors import AuthenticationError
from transports.ssh.openssh.arguments import may_ask, may_ask_for_password
from transports.ssh.openssh.log import Log
from transports.ssh.openssh.settings import Settings, is_plain, program_of
from transports.ssh.person import Person, asks_for_code

_ASKPASS = Path(__file__).with_name("askpass.sh")
_ABOUT_A_KEY = ("Enter passphrase for ", "Enter PIN for ")


class KeySecrets:
    """Passphrases and PINs, by prompt. Others get one only after it has worked.

    Were a mistyped PIN sent for every target, the token would lock.
    """

    def __init__(self) -> None:
        self.known: dict[str, str] = {}
        self.trying = asyncio.Lock()


class Questions:
    def __init__(
        self, settings: Settings, folder: Path, person: Person, secrets: KeySecrets
    ) -> None:
        self._settings = settings
        self._folder = folder
        self._person = person
        self._secrets = secrets
        self._untested: dict[str, str] = {}
        self._has_turn = False
        self._heard = b""
        self.password_was_sent = False
        self._opened = ExitStack()

    def listen(self) -> dict[str, str]:
        """Returns the environment that has ssh put its questions to us."""
        self._question, self._answer = map(self._open_fifo, ("question", "answer"))
        environment = dict(os.environ)
        has_password = self._settings.options.password is not None
        if environment.get("SSH_ASKPASS_REQUIRE") in ("force", "prefer") and not has_password:
            return environment
        program = str(_ASKPASS)
        if not os.access(program, os.X_OK):
            os.chmod(program := shutil.copy(program, str(self._folder)), 0o700)
        environment |= {"SSH_ASKPASS": program, "ORCH_ASKPASS": str(self._folder)}
        environment.pop("SSH_ASKPASS_REQUIRE", None)
        # A wrapper such as sshpass gives ssh a terminal, and answers there.
        is_forced = has_password or is_plain(program_of(self._settings.options))
        if is_forced:
            environment["SSH_ASKPASS_REQUIRE"] = "force"
        # That came with OpenSSH 8.4, and SessionType soon after. Otherwise ssh wants a display.
        if not is_forced or "sessiontype" not in self._settings.values:
            environment["DISPLAY"] = environment.get("DISPLAY") or "none"
        return environment

    async def answer_any(self) -> bool:
        """Whether there was a question. One from the host that has no answer ends the login."""
        with suppress(BlockingIOError):
            self._heard += os.read(self._question, 65536)
        if not self._heard.endswith(b"\0"):
            return False
        prompt, self._heard = self._heard[:-1].decode(errors="replace"), b""
        is_from_host = Log(self._folder).host_may_be_asking
        answer: str | None
        if not is_from_host and prompt.startswith(_ABOUT_A_KEY):
            answer = await self._for_key(prompt)
        else:
            answer = await (self._for_host(prompt) if is_from_host else self._ask(prompt))
        if answer is None:
            # ssh would send an empty answer, which counts toward locking the account.
            who = f"{self._settings.get('user')}@{self._settings.address}"
            if self.password_was_sent and not asks_for_code(_without_host(prompt)):
                raise AuthenticationError(f"Authentication failed for {who}: tried the password")
            raise AuthenticationError(
                f"Authentication failed for {who}: ssh asks {prompt.strip()!r}, and nobody "
                "answered. Give it a key with --private-key, or a password with --password-prompt"
            )
        os.write(self._answer, os.fsencode(answer.partition("\n")[0][:1023]) + b"\n")
        return True

    def close(self, *, logged_in: bool) -> None:
        # That nobody answers is worth remembering in any case.
        self._secrets.known |= {k: v for k, v in self._untested.items() if logged_in or not v}
        if self._has_turn:
            self._secrets.trying.release()
        self._opened.close()

    async def _for_key(self, prompt: str) -> str:
        """An empty answer has ssh go on to the next key."""
        if not may_ask(self._settings):
            return ""
        if prompt not in self._secrets.known and not self._has_turn:
            await self._secrets.trying.acquire()
            self._has_turn = prompt not in self._secrets.known
            if not self._has_turn:
                self._secrets.trying.release()
        if prompt in self._secrets.known:
            return self._secrets.known[prompt]
        self._untested[prompt] = await self._ask(prompt) or ""
        return self._untested[prompt]

    async def _for_host(self, prompt: str) -> str | None:
        question, password = _without_host(prompt), self._settings.options.password
        if prompt.startswith(_ABOUT_A_KEY):
            # The host may have written this, so it gets nothing that we remember.
            return await self._ask(prompt) or ""
        is_password = "password" in question.lower() or password is not None
        is_for_a_person = asks_for_code(question) or not is_password
        if is_for_a_person and (answer := await self._ask(prompt)) is not None:
            return answer
        if self.password_was_sent:
            return None
        may_type = may_ask_for_password(self._settings) or Log(self._folder).has_first_factor
        if password is None and is_password and may_type and not asks_for_code(question):
            password = await self._ask(prompt)
        self.password_was_sent = password is not None
        return password

    async def _ask(self, prompt: str) -> str | None:
        with suppress(ValueError):
            return await self._person.ask(prompt) if may_ask(self._settings) else None
        return None

    def _open_fifo(self, name: str) -> int:
        os.mkfifo(path := self._folder / name, 0o600)
        # For reading and writing, so that neither side waits for the other to open it.
        descriptor = os.open(path, os.O_RDWR | os.O_NONBLOCK)
        self._opened.callback(os.close, descriptor)
        self._opened.callback(path.unlink, missing_ok=True)
        return descriptor


def _without_host(prompt: str) -> str:
    """A host named `code1` must not make its password prompt look like one for a code."""
    return re.sub(r"^\(.*?@\S*\) |^.*@\S*'s (?=password)", "", prompt)

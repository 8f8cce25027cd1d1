"""Finds the user's masters and starts orch's own."""

import asyncio
import os
import resource
import subprocess
import tempfile
import weakref
from collections.abc import Hashable
from contextlib import suppress
from pathlib import Path

from transports.errors import AuthenticationError, TransportError, UnreachableError
from transports.options import KeyData, SshOptions
from transports.ssh import config
from transports.ssh.hops import last_hop, sharing_key
from transports.ssh.login import AUTHENTICATION_LIMIT
from transports.ssh.openssh.arguments import master_arguments
from transports.ssh.openssh.log import Log
from transports.ssh.openssh.mux import Master
from transports.ssh.openssh.own_master import OwnMaster
from transports.ssh.openssh.questions import KeySecrets, Questions
from transports.ssh.openssh.settings import (
    Settings,
    account_home,
    is_plain,
    program_of,
    read_settings,
)
from transports.ssh.person import Person

# A socket's path has about 100 bytes, and ssh adds 17 to it for a moment.
_LONGEST_TMPDIR = 55
_FILES_PER_MASTER = 9
_SPARE_FILES = 256


class _OutOfTriesError(AuthenticationError):
    """The keys used up the host's patience before the password's turn."""


class _OwnConfig:
    """ssh ignores $HOME, but both connections must follow the same config."""

    def __init__(self, lifeline: int) -> None:
        files = os.path.expanduser("~/.ssh/config"), config.SYSTEM_CONFIG
        with tempfile.NamedTemporaryFile("w", prefix="orch-", delete=False) as written:
            written.writelines(f'Include "{file}"\n' for file in files)
        self.path = Path(written.name)
        self._remover = subprocess.Popen(
            ["/bin/sh", "-c", 'read -r _; command -p rm -f -- "$0"', self.path],
            stdin=lifeline,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)
        self._remover.kill()
        self._remover.wait()


class Masters:
    def __init__(self, person: Person) -> None:
        self._person = person
        self._secrets = KeySecrets()
        self._hops: dict[tuple[Hashable, int], asyncio.Task[Settings]] = {}
        self._open: weakref.WeakSet[Master] = weakref.WeakSet()
        self._lifeline, self._lifeline_holder = os.pipe()
        self._config = _OwnConfig(self._lifeline) if account_home() else None

    async def settings(
        self, options: SshOptions, needed_for: str | None = None, *, is_jump: bool = False
    ) -> Settings:
        """`needed_for` is the line of the config for which ssh is used, if the user did not ask."""
        return await self._settings(options, needed_for, int(is_jump))

    async def borrow(self, settings: Settings) -> Master | None:
        """The user's master for this host, if one is open."""
        if not settings.is_set("controlpath"):
            return None
        path = settings.get("controlpath")
        self._make_room()
        master = Master(path, settings.get("user"), forward_agent=settings.is_set("forwardagent"))
        try:
            async with asyncio.timeout(settings.connect_timeout):
                await master.attach()
        except BaseException as error:
            master.close()
            if isinstance(error, OSError):
                return None
            raise
        self._open.add(master)
        return master

    async def start(self, settings: Settings, jump: Master | None) -> Master:
        try:
            try:
                return await self._start(settings, jump, password_first=False)
            except _OutOfTriesError:
                return await self._start(settings, jump, password_first=True)
        except OSError as error:
            raise TransportError(f"Could not start ssh: {error.strerror or error}") from None

    def close(self) -> None:
        for master in self._open:
            if isinstance(master, OwnMaster):
                master.kill()
        os.close(self._lifeline)
        os.close(self._lifeline_holder)
        if self._config:
            self._config.remove()

    async def _settings(self, options: SshOptions, needed_for: str | None, depth: int) -> Settings:
        file = self._config.path if self._config else None
        settings = await asyncio.to_thread(read_settings, options, file, needed_for)
        settings.is_jump = depth > 0
        # Left to ssh, each target would log in to the jump host anew, or leave a master behind.
        if is_plain(program_of(options)) and (hop := last_hop(settings.jump_chain, options, depth)):
            key = sharing_key(hop), depth
            if key not in self._hops:
                self._hops[key] = asyncio.create_task(self._settings(hop, needed_for, depth + 1))
            settings.jump = await asyncio.shield(self._hops[key])
        return settings

    async def _start(
        self, settings: Settings, jump: Master | None, *, password_first: bool
    ) -> Master:
        key, user = settings.options.private_key, settings.get("user")
        if isinstance(key, str):
            _check_readable(key)
        self._make_room()
        folder = Path(tempfile.mkdtemp(prefix="orch-", dir=_short_tmpdir()))
        master = OwnMaster(folder, user, forward_agent=settings.is_set("forwardagent"))
        self._open.add(master)
        questions = Questions(settings, folder, self._person, self._secrets)
        logged_in = False
        try:
            via = jump.path if jump else None
            argv = master_arguments(settings, folder, via, password_first=password_first)
            environment = questions.listen()
            if isinstance(key, KeyData):
                # ssh reads keys from files only. This one goes when the login is over.
                (folder / "key").touch(0o600)
                (folder / "key").write_text(key.key_data.strip() + "\n")
            master.launch(argv, environment, self._lifeline)
            logged_in = await _log_in(master, settings, questions)
            log = Log(folder)
            if not logged_in:
                failure = log.failure(user, settings.address)
                is_left = settings.options.password is not None and not questions.password_was_sent
                raise _OutOfTriesError(failure) if log.ran_out_of_tries and is_left else failure
            master.admission = log.admission(user, password_was_sent=questions.password_was_sent)
            (folder / "key").unlink(missing_ok=True)
        except BaseException:
            master.kill()
            raise
        finally:
            questions.close(logged_in=logged_in)
        return master

    def _make_room(self) -> None:
        """The fan-out has raised the limit on open files only as far as asyncssh needs."""
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        needed = _SPARE_FILES + _FILES_PER_MASTER * (len(self._open) + 1)
        if 0 <= soft < needed:
            with suppress(OSError, ValueError):
                wanted = 2 * needed if hard < 0 else min(2 * needed, hard)
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


async def _log_in(master: OwnMaster, settings: Settings, questions: Questions) -> bool:
    """ssh gives no sign that it is in, except that its socket appears."""
    clock = asyncio.get_running_loop().time
    attempts = int(settings.get("connectionattempts") or 1)
    patience = attempts * (settings.connect_timeout + 1) + AUTHENTICATION_LIMIT
    began = clock()
    while not master.is_listening:
        if master.has_ended:
            return False
        if await questions.answer_any():
            began = clock()
        if clock() > began + patience:
            raise UnreachableError(f"The login to {settings.address} stalled for {patience:g} s")
        await asyncio.sleep(min(0.05, 0.005 + (clock() - began) / 20))
    try:
        await master.attach()
    except OSError:
        await master.last_words()
        return False
    return True


def _check_readable(key: str) -> None:
    """ssh would pass over it without a word."""
    try:
        open(path := os.path.expanduser(key), "rb").close()
    except OSError as error:
        raise AuthenticationError(f"Could not read the key {path}: {error.strerror}") from None


def _short_tmpdir() -> str:
    folder = tempfile.gettempdir()
    return folder if len(os.fsencode(folder)) <= _LONGEST_TMPDIR else "/tmp"

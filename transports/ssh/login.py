"""One attempt to log in: answers asyncssh's questions, and remembers enough to explain failure."""

import asyncio
from collections.abc import Sequence

import asyncssh

from transports.base import Admission
from transports.errors import (
    AuthenticationError,
    HostIdentityError,
    TransportError,
    UnreachableError,
)
from transports.ssh.answers import Answers
from transports.ssh.host_keys import HostKeyJudge
from transports.ssh.identity import Identity, public_key_of
from transports.ssh.keys import Keyring, agent_refused
from transports.ssh.person import Person
from transports.ssh.route import Route
from transports.ssh.unreached import explain_unreached

# Once a host has answered it is known to be there, and PAM may be waiting for DNS or LDAP.
AUTHENTICATION_LIMIT = 60


class Login(asyncssh.SSHClient):
    def __init__(
        self,
        route: Route,
        keyring: Keyring,
        person: Person,
        judge: HostKeyJudge,
        deadline: asyncio.Timeout,
        offered: set[bytes],
    ) -> None:
        """Keys in `offered` are passed over, and those that this attempt offers are added."""
        self._route = route
        self._person = person
        self._offered = offered
        self._pairs: list[asyncssh.SSHKeyPair] = []
        self._answers = Answers(route, self._ask, has_person=person.may_be_there)
        self._keyring = keyring
        self._judge = judge
        self._deadline = deadline
        self._notes: list[str] = []
        self._tried: list[str] = []
        # What was sent last is what got in.
        self._last_key: asyncssh.SSHKeyPair | None = None
        self._by_password = False
        self._identities = keyring.identities(route.credentials, self._notes)
        self._has_unread_key = bool(self._notes)
        self._offers = keyring.offers(route.credentials, self._identities, self._unlock)
        self._refusal: HostIdentityError | None = None
        self._authenticating = False
        self._over = False

    def connection_made(self, conn: asyncssh.SSHClientConnection) -> None:
        self._connection = conn

    def validate_host_public_key(
        self, host: str, addr: str, port: int, key: asyncssh.SSHKey
    ) -> bool:
        try:
            self._judge.check(key)
        except HostIdentityError as refusal:
            self._refusal = refusal
            return False
        return True

    def begin_auth(self, username: str) -> None:
        self._authenticating = True
        self._allow(AUTHENTICATION_LIMIT)

    async def public_key_auth_requested(self) -> list[asyncssh.SSHKeyPair] | None:
        self._note_methods()
        async for label, pair in self._offers:
            if pair.public_data not in self._offered:
                self._offered.add(pair.public_data)
                self._pairs.append(pair)
                self._tried.append(label)
                self._last_key, self._by_password = pair, False
                return [pair]
        return None

    async def password_auth_requested(self) -> str | None:
        self._note_methods()
        password = await self._answers.password()
        if password is not None:
            self._note_password()
        return password

    def password_change_requested(self, prompt: str, lang: str) -> tuple[str, str]:
        self._notes.append("The password has expired")
        return NotImplemented  # type: ignore[no-any-return]

    def kbdint_auth_requested(self) -> str | None:
        self._note_methods()
        return "" if self._answers.begin_round() else None

    async def kbdint_challenge_received(
        self, name: str, instructions: str, lang: str, prompts: Sequence[tuple[str, bool]]
    ) -> list[str] | None:
        answers = []
        for question, echoed in prompts:
            codes_before = self._answers.codes_sent
            answer = await self._answers.to(question, instructions, echoed=echoed)
            if answer is None:
                self._notes.append(f"The host asks {question.strip()!r}, and nobody answered")
                return None
            if self._answers.codes_sent > codes_before:
                self._tried.append("an answer to its question")
            else:
                self._note_password()
            answers.append(answer)
        return answers

    def methods_left_to_openssh(self) -> list[str]:
        """What the host takes and the config allows, but asyncssh could not try."""
        credentials, offered = self._route.credentials, self._answers.first_methods
        methods = [m for m in credentials.openssh_methods if offered is None or m in offered]
        has_handle = any(each.private and not each.can_sign for each in self._identities)
        if has_handle or self._has_unread_key or any(map(agent_refused, self._pairs)):
            methods.append("publickey")
        return methods

    @property
    def password_is_left(self) -> bool:
        takes_one = {"password", "keyboard-interactive"} & set(self._answers.first_methods or ())
        return self._answers.has_password and bool(takes_one)

    @property
    def password_was_sent(self) -> bool:
        return self._answers.password_was_sent

    def admission(self) -> Admission:
        """Ask once the login has succeeded."""
        credentials = self._route.credentials
        key = public_key_of(self._last_key.public_data) if self._last_key else None
        held = self._keyring.held(credentials, self._identities)
        spare = [each for each in held if each != key and "publickey" in credentials.methods]
        return Admission(self._route.user, key, self._by_password, tuple(spare))

    def finish(self) -> None:
        self._over = True

    def explain(self, error: Exception) -> TransportError:
        route = self._route
        if isinstance(error, asyncssh.HostKeyNotVerifiable):
            return self._refusal or HostIdentityError(error.reason)
        if self._authenticating:
            return self._explain_denial(error)
        return explain_unreached(error, route)

    def _explain_denial(self, error: Exception) -> TransportError:
        who = f"{self._route.user}@{self._route.address}"
        if isinstance(error, TimeoutError):
            return UnreachableError(f"The login as {who} stalled for {AUTHENTICATION_LIMIT} s")
        if isinstance(error, asyncssh.ConnectionLost | OSError):
            self._notes.append("The host closed the connection")
        elif "too many" in str(error).lower():
            self._notes.append("The host allows no more tries; name the key in 'private-key'")
        elif not isinstance(error, asyncssh.PermissionDenied):
            self._notes.append(str(error))
        if self._answers.has_password and isinstance(error, asyncssh.PermissionDenied):
            self._notes.append("The host takes no passwords")
        if not self._tried and not self._notes:
            self._notes.append("Give it one with --private-key or --password-prompt")
        tried = ", ".join(dict.fromkeys(self._tried))
        summary = f"tried {tried}" if tried else "found no key or password that it would take"
        sentences = [f"Authentication failed for {who}: {summary}", *dict.fromkeys(self._notes)]
        return AuthenticationError(". ".join(sentences))

    def _note_methods(self) -> None:
        if self._answers.first_methods is None:
            self._answers.first_methods = self._connection.get_server_auth_methods()

    def _note_password(self) -> None:
        self._tried.append("the password")
        self._last_key, self._by_password = None, True

    async def _ask(self, prompt: str) -> str | None:
        self._allow(None)  # A person is typing.
        try:
            return await self._person.ask(f"({self._route.user}@{self._route.host}) {prompt}")
        except ValueError as error:
            self._notes.append(str(error))
            return None
        finally:
            self._allow(AUTHENTICATION_LIMIT)

    async def _unlock(self, identity: Identity) -> asyncssh.SSHKey:
        self._allow(None)  # A person is typing.
        try:
            return await self._keyring.unlock(identity)
        except ValueError as error:
            self._notes.append(str(error))
            if self._last_key:  # Another file, or the agent, may be able to sign with it.
                self._offered.discard(self._last_key.public_data)
            raise
        finally:
            self._allow(AUTHENTICATION_LIMIT)

    def _allow(self, seconds: float | None) -> None:
        if not self._over and not self._deadline.expired():
            now = asyncio.get_running_loop().time()
            self._deadline.reschedule(None if seconds is None else now + seconds)

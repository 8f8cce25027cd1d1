"""One attempt to log in: answers asyncssh's questions, and remembers enough to explain failure."""

import asyncio
import os
import re
import socket
from collections.abc import Sequence

import asyncssh

from transports.base import Admission
from transports.errors import (
    AuthenticationError,
    HostIdentityError,
    TransportError,
    UnreachableError,
)
from transports.ssh.host_keys import HostKeyJudge
from transports.ssh.keys import Identity, Keyring, public_key_of
from transports.ssh.route import Route

# Once a host has answered it is known to be there, and PAM may be waiting for DNS or LDAP.
_AUTHENTICATION_LIMIT = 60


class Login(asyncssh.SSHClient):
    def __init__(
        self,
        route: Route,
        password: str | None,
        keyring: Keyring,
        judge: HostKeyJudge,
        deadline: asyncio.Timeout,
    ) -> None:
        self._route = route
        self._password = password
        self._keyring = keyring
        self._judge = judge
        self._deadline = deadline
        self._notes: list[str] = []
        self._tried: list[str] = []
        # What was sent last is what got in.
        self._last_key: asyncssh.SSHKeyPair | None = None
        self._sent_password = False
        self._identities = keyring.identities(route.credentials, self._notes)
        self._offers = keyring.offers(route.credentials, self._identities, self._unlock)
        self._refusal: HostIdentityError | None = None
        self._authenticating = False
        self._over = False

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
        self._allow(_AUTHENTICATION_LIMIT)

    async def public_key_auth_requested(self) -> list[asyncssh.SSHKeyPair] | None:
        offer = await anext(self._offers, None)
        if offer is None:
            return None
        self._tried.append(offer[0])
        self._last_key, self._sent_password = offer[1], False
        return [offer[1]]

    def password_auth_requested(self) -> str | None:
        # Once only, by either method: each wrong try counts toward locking the account.
        password, self._password = self._password, None
        if password is not None:
            self._tried.append("the password")
            self._last_key, self._sent_password = None, True
        return password

    def password_change_requested(self, prompt: str, lang: str) -> tuple[str, str]:
        self._notes.append("The password has expired")
        return NotImplemented  # type: ignore[no-any-return]

    def kbdint_auth_requested(self) -> str | None:
        return None if self._password is None else ""

    def kbdint_challenge_received(
        self, name: str, instructions: str, lang: str, prompts: Sequence[tuple[str, bool]]
    ) -> list[str] | None:
        if not prompts:
            return []
        (question, echoed), *more = prompts
        if more or echoed or (password := self.password_auth_requested()) is None:
            self._notes.append(f"The host asks {question.strip()!r}, which orch cannot answer")
            return None
        return [password]

    def admission(self) -> Admission:
        """Ask once the login has succeeded."""
        credentials = self._route.credentials
        key = public_key_of(self._last_key.public_data) if self._last_key else None
        held = self._keyring.held(credentials, self._identities)
        spare = [each for each in held if each != key and "publickey" in credentials.methods]
        return Admission(self._route.user, key, self._sent_password, tuple(spare))

    def finish(self) -> None:
        self._over = True

    def was_turned_away(self, error: Exception) -> bool:
        """Whether the host hung up before any credential was sent, as a busy sshd does."""
        dropped = asyncssh.ConnectionLost | ConnectionResetError | BrokenPipeError
        return isinstance(error, dropped) and not self._authenticating

    def explain(self, error: Exception) -> TransportError:
        route = self._route
        if isinstance(error, asyncssh.HostKeyNotVerifiable):
            return self._refusal or HostIdentityError(error.reason)
        if self._authenticating:
            return self._explain_denial(error)
        if isinstance(error, TimeoutError):
            cause = f"no answer within {route.connect_timeout:g} s"
        elif isinstance(error, socket.gaierror | UnicodeError):
            cause = f"the name could not be resolved ({getattr(error, 'strerror', error)})"
        elif self.was_turned_away(error):
            cause = "it closed the connection before the SSH handshake was done"
        elif isinstance(error, asyncssh.KeyExchangeFailed):
            return TransportError(f"Could not agree on encryption with {route.address}: {error}")
        elif (
            isinstance(error, asyncssh.ChannelOpenError)
            and error.code == asyncssh.OPEN_ADMINISTRATIVELY_PROHIBITED
        ):
            cause = "the jump host does not allow forwarding to it"
        elif isinstance(error, OSError):
            # asyncio rewords the system's message, and joins those of several addresses.
            numbers = [error.errno] if error.errno else re.findall(r"Errno (\d+)", str(error))
            cause = "; ".join({os.strerror(int(n)): None for n in numbers}) or str(error)
        else:
            cause = str(error)
        via = f" through {route.jump.address}" if route.jump else ""
        return UnreachableError(f"Could not connect to {route.address}{via}: {cause}")

    def _explain_denial(self, error: Exception) -> TransportError:
        who = f"{self._route.user}@{self._route.address}"
        if isinstance(error, TimeoutError):
            return UnreachableError(f"The login as {who} stalled for {_AUTHENTICATION_LIMIT} s")
        if isinstance(error, asyncssh.ConnectionLost | OSError):
            self._notes.append("The host closed the connection")
        elif "too many" in str(error).lower():
            self._notes.append("The host allows no more tries; name the key in 'private-key'")
        elif not isinstance(error, asyncssh.PermissionDenied):
            self._notes.append(str(error))
        if self._password is not None and isinstance(error, asyncssh.PermissionDenied):
            self._notes.append("The host takes no passwords")
        if not self._tried and not self._notes:
            self._notes.append("Give it one with --private-key or --password-prompt")
        tried = ", ".join(dict.fromkeys(self._tried))
        summary = f"tried {tried}" if tried else "found no key or password that it would take"
        sentences = [f"Authentication failed for {who}: {summary}", *dict.fromkeys(self._notes)]
        return AuthenticationError(". ".join(sentences))

    async def _unlock(self, identity: Identity) -> asyncssh.SSHKey:
        self._allow(None)  # A person is typing.
        try:
            return await self._keyring.unlock(identity)
        except ValueError as error:
            self._notes.append(str(error))
            raise
        finally:
            self._allow(_AUTHENTICATION_LIMIT)

    def _allow(self, seconds: float | None) -> None:
        if not self._over and not self._deadline.expired():
            now = asyncio.get_running_loop().time()
            self._deadline.reschedule(None if seconds is None else now + seconds)

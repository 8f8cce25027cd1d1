"""The keys with which we log in: read once, and unlocked only when a host would take them."""

import asyncio
import base64
import concurrent.futures
import hashlib
import os
import threading
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

import asyncssh
from asyncssh.public_key import SSHOpenSSHCertificate

from transports.base import PublicKey
from transports.errors import AuthenticationError
from transports.options import KeyData
from transports.ssh.route import Credentials

_AGENT_LIMIT = 10

Unlock = Callable[["Identity"], Awaitable[asyncssh.SSHKey]]


class Identity:
    """A key file. An encrypted one has no `private`; one that is only in an agent, no `locked`."""

    def __init__(self, label: str, data: bytes, path: str | None) -> None:
        self.label = label
        self.path = path
        self.private: asyncssh.SSHKey | None = None
        self.public: asyncssh.SSHKey | None = None
        self.locked: bytes | None = None
        try:
            self.public = self.private = _import_key(data, None)
        except ValueError as error:
            if "passphrase" in str(error).lower():
                self.locked = data
            with suppress(ValueError):
                self.public = asyncssh.import_public_key(data)
            if self.public is None and self.locked is None:
                raise AuthenticationError(f"{label} is not a private key: {error}") from None
            if self.public is None and path:
                with suppress(ValueError, OSError):
                    self.public = asyncssh.read_public_key(f"{path}.pub")

    @property
    def can_sign(self) -> bool:
        """The file of a hardware key is only a handle, which an agent knows how to use."""
        return self.private is not None and not self.private.algorithm.startswith(b"sk-")


class _FileOffer(asyncssh.SSHKeyPair):
    """Key pairs hold the state of one login, so each login gets its own."""

    def __init__(
        self,
        identity: Identity,
        key: asyncssh.SSHKey,
        certificate: asyncssh.SSHCertificate | None,
        unlock: Unlock,
    ) -> None:
        algorithms = key.sig_algorithms
        super().__init__(
            key.algorithm, key.algorithm, algorithms, algorithms, key.public_data, None, certificate
        )
        self._identity = identity
        self._unlock = unlock

    async def sign_async(self, data: bytes) -> bytes:
        key = self._identity.private or await self._unlock(self._identity)
        return key.sign(data, self.sig_algorithm)


class _AgentOffer(asyncssh.SSHAgentKeyPair):
    async def sign_async(self, data: bytes) -> bytes:
        # All logins share one connection to the agent. A request cut short would leave its
        # answer there for the next to read.
        return await asyncio.shield(super().sign_async(data))


class Keyring:
    def __init__(self, ask_secret: Callable[[str], str | None] | None) -> None:
        self._ask_secret = ask_secret
        self._asking = asyncio.Lock()
        self._unlocking: dict[Identity, asyncio.Task[asyncssh.SSHKey]] = {}
        self._agents: dict[str, asyncssh.SSHAgentClient] = {}
        self._agent_keys: dict[str, asyncio.Task[list[asyncssh.SSHKeyPair]]] = {}
        self._read = cache(_read_identity)
        self._certificate = cache(_read_certificate)

    def identities(self, credentials: Credentials, notes: list[str]) -> list[Identity]:
        """A bad `private-key` is an error; a bad file from the ssh config is only noted."""
        found = []
        if credentials.private_key is not None:
            found.append(self._read(credentials.private_key))
        for path in filter(os.path.exists, credentials.identity_files):
            try:
                found.append(self._read(path))
            except AuthenticationError as error:
                notes.append(str(error))
        return list(dict.fromkeys(found))

    async def offers(
        self, credentials: Credentials, identities: list[Identity], unlock: Unlock
    ) -> AsyncIterator[tuple[str, asyncssh.SSHKeyPair]]:
        """Keys with their labels, the likeliest first: sshd allows only six tries."""
        in_agent = await self._keys_in_agent(credentials.agent)
        held = {key.public_data for key in in_agent}
        named = {identity.public.public_data for identity in identities if identity.public}
        last = []
        for index, identity in enumerate(identities):
            public = identity.public
            is_chosen = index == 0 and credentials.private_key is not None
            if public and public.public_data in held and not identity.can_sign:
                for certificate in self._certificates(credentials, identity, public):
                    offer = self._agent_offer(credentials, public.algorithm, public.public_data)
                    if certificate:
                        offer.set_certificate(certificate)
                    yield identity.label, offer
            elif identity.private or is_chosen:
                async for pair in self._file_offers(credentials, identity, unlock):
                    yield identity.label, pair
            elif identity.locked:
                last.append(identity)
        for key in in_agent:
            if key.public_data not in named and not credentials.identities_only:
                offer = self._agent_offer(credentials, key.algorithm, key.public_data)
                yield "the agent's keys", offer
        for identity in last:
            async for pair in self._file_offers(credentials, identity, unlock):
                yield identity.label, pair

    def held(self, credentials: Credentials, identities: list[Identity]) -> list[PublicKey]:
        """The keys that are known to be at hand, without asking a person or an agent anew."""
        listed = self._agent_keys.get(credentials.agent or "")
        in_agent = [key.public_data for key in listed.result()] if listed and listed.done() else []
        found = [] if credentials.identities_only else list(in_agent)
        for identity in identities:
            public = identity.public
            if public and (identity.can_sign or public.public_data in in_agent):
                certificates = self._certificates(credentials, identity, public)
                found += [(each or public).public_data for each in certificates]
        return list(dict.fromkeys(map(public_key_of, found)))

    async def unlock(self, identity: Identity) -> asyncssh.SSHKey:
        """Raises ValueError, which tells asyncssh to go on to the next key."""
        if identity not in self._unlocking:
            self._unlocking[identity] = asyncio.create_task(self._decrypt(identity))
        return await asyncio.shield(self._unlocking[identity])

    async def aclose(self) -> None:
        for agent in self._agents.values():
            agent.close()
            await agent.wait_closed()

    async def _file_offers(
        self, credentials: Credentials, identity: Identity, unlock: Unlock
    ) -> AsyncIterator[asyncssh.SSHKeyPair]:
        try:
            key = identity.public or await unlock(identity)
        except ValueError:
            return
        for certificate in self._certificates(credentials, identity, key):
            yield _FileOffer(identity, key, certificate, unlock)

    def _certificates(
        self, credentials: Credentials, identity: Identity, key: asyncssh.SSHKey
    ) -> list[asyncssh.SSHCertificate | None]:
        """The key's certificates, and then None for the bare key."""
        beside = [f"{identity.path}-cert.pub"] if identity.path else []
        found = map(self._certificate, dict.fromkeys([*credentials.certificate_files, *beside]))
        return [*(c for c in found if c and c.key.public_data == key.public_data), None]

    def _agent_offer(self, credentials: Credentials, algorithm: bytes, data: bytes) -> _AgentOffer:
        assert credentials.agent is not None
        return _AgentOffer(self._agents[credentials.agent], algorithm, data, b"")

    async def _keys_in_agent(self, path: str | None) -> list[asyncssh.SSHKeyPair]:
        if path is None:
            return []
        if path not in self._agents:
            self._agents[path] = asyncssh.SSHAgentClient(path)
            self._agent_keys[path] = asyncio.create_task(_list_keys(self._agents[path]))
        return await asyncio.shield(self._agent_keys[path])

    async def _decrypt(self, identity: Identity) -> asyncssh.SSHKey:
        if identity.locked is None:
            raise ValueError(f"{identity.label} is a public key, and no agent holds its other half")
        passphrase = None
        if self._ask_secret is not None:
            async with self._asking:
                passphrase = await _ask(self._ask_secret, f"Passphrase for {identity.label}: ")
        if not passphrase:
            raise ValueError(
                f"{identity.label} is encrypted and no passphrase was given; add it to ssh-agent"
            )
        try:
            return await asyncio.to_thread(_import_key, identity.locked, passphrase)
        except ValueError:
            raise ValueError(f"The passphrase for {identity.label} is wrong") from None


@cache
def public_key_of(data: bytes) -> PublicKey:
    """From a key or certificate as it travels."""
    kind = data[4 : 4 + int.from_bytes(data[:4])]
    if kind.endswith(b"-cert-v01@openssh.com"):
        with suppress(ValueError):
            certificate = asyncssh.import_certificate(kind + b" " + base64.b64encode(data))
            if isinstance(certificate, SSHOpenSSHCertificate):
                keys = (certificate.key, certificate.signing_key)
                return PublicKey(*(hashlib.sha256(key.public_data).hexdigest() for key in keys))
    return PublicKey(hashlib.sha256(data).hexdigest())


def _import_key(data: bytes, passphrase: str | None) -> asyncssh.SSHKey:
    # The key is the user's own, and proving an RSA key sound takes up to half a second.
    return asyncssh.import_private_key(data, passphrase, unsafe_skip_rsa_key_validation=True)


def _read_identity(source: str | KeyData) -> Identity:
    if isinstance(source, KeyData):
        return Identity("the key in 'key-data'", source.key_data.strip().encode() + b"\n", None)
    path = os.path.expanduser(source)
    try:
        return Identity(path, Path(path).read_bytes(), path)
    except OSError as error:
        raise AuthenticationError(f"Could not read the key {path}: {error.strerror}") from None


def _read_certificate(path: str) -> asyncssh.SSHCertificate | None:
    try:
        return asyncssh.read_certificate(path)
    except (OSError, ValueError):
        return None


async def _list_keys(agent: asyncssh.SSHAgentClient) -> list[asyncssh.SSHKeyPair]:
    try:
        return list(await asyncio.wait_for(agent.get_keys(), _AGENT_LIMIT))
    except (ValueError, OSError):
        # A stale SSH_AUTH_SOCK is common, and other keys may do.
        return []


def _ask(ask_secret: Callable[[str], str | None], prompt: str) -> Awaitable[str | None]:
    """On a daemon thread, so that an unanswered prompt cannot keep the process alive."""
    answer: concurrent.futures.Future[str | None] = concurrent.futures.Future()
    answer.set_running_or_notify_cancel()

    def run() -> None:
        try:
            answer.set_result(ask_secret(prompt))
        except Exception as error:
            answer.set_exception(ValueError(f"Could not ask for a passphrase: {error!r}"))

    threading.Thread(target=run, name="passphrase", daemon=True).start()
    return asyncio.wrap_future(answer)

"""The keys with which we log in: read once, and unlocked only when a host would take them."""

import asyncio
import os
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from functools import cache

import asyncssh

from transports.base import PublicKey
from transports.errors import AuthenticationError
from transports.ssh.identity import (
    Identity,
    import_key,
    is_weak,
    public_key_of,
    read_certificate,
    read_identity,
)
from transports.ssh.person import Person
from transports.ssh.route import Credentials

_AGENT_LIMIT = 10
_USUAL_TRIES = 6

Unlock = Callable[[Identity], Awaitable[asyncssh.SSHKey]]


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
    # Shared with the copies that asyncssh makes of a key pair.
    refusals: list[ValueError]

    async def sign_async(self, data: bytes) -> bytes:
        # All logins share one connection to the agent. A request cut short would leave its
        # answer there for the next to read.
        try:
            return await asyncio.shield(super().sign_async(data))
        except ValueError as error:
            self.refusals.append(error)
            raise


def agent_refused(offer: asyncssh.SSHKeyPair) -> bool:
    """As it does with a key that `ssh-add -h` has tied to certain hosts."""
    return isinstance(offer, _AgentOffer) and bool(offer.refusals)


class Keyring:
    def __init__(self, person: Person) -> None:
        self._person = person
        self._unlocking: dict[Identity, asyncio.Task[asyncssh.SSHKey]] = {}
        self._agents: dict[str, asyncssh.SSHAgentClient] = {}
        self._agent_keys: dict[str, asyncio.Task[list[asyncssh.SSHKeyPair]]] = {}
        self._identities: dict[Credentials, tuple[list[Identity], list[str]]] = {}
        self._read = cache(read_identity)
        self._certificate = cache(read_certificate)

    def identities(self, credentials: Credentials, notes: list[str]) -> list[Identity]:
        """A bad `private-key` is an error; a bad file from the ssh config is only noted."""
        if credentials not in self._identities:
            unread: list[str] = []
            self._identities[credentials] = self._find(credentials, unread), unread
        found, unread = self._identities[credentials]
        notes += unread
        return found

    def _find(self, credentials: Credentials, notes: list[str]) -> list[Identity]:
        found = []
        if credentials.private_key is not None:
            found.append(self._read(credentials.private_key))
        for named in credentials.identity_files:
            # Where the key itself is only in an agent, ssh goes by its public files.
            for path in (named, f"{named}.pub", f"{named}-cert.pub"):
                if os.path.exists(path):
                    try:
                        found.append(self._read(path))
                    except AuthenticationError as error:
                        notes.append(str(error))
                    break
        for path in credentials.certificate_files:
            with suppress(AuthenticationError):
                found.append(self._read(path))
        for identity in list(found):
            if identity.certificate and identity.path and identity.path.endswith("-cert.pub"):
                with suppress(AuthenticationError):
                    key = self._read(identity.path.removesuffix("-cert.pub"))
                    found.insert(found.index(identity), key)
        return [
            identity
            for identity in dict.fromkeys(found)
            if not (identity.public and is_weak(identity.public, credentials.least_rsa_bits))
        ]

    async def offers(
        self, credentials: Credentials, identities: list[Identity], unlock: Unlock
    ) -> AsyncIterator[tuple[str, asyncssh.SSHKeyPair]]:
        """Keys with their labels, the likeliest first: sshd allows only six tries."""
        in_agent = await self.in_agent(credentials.agent)
        held = {key.public_data for key in in_agent}
        named = {identity.public.public_data for identity in identities if identity.public}
        last = []
        for index, identity in enumerate(identities):
            public = identity.public
            is_chosen = index == 0 and credentials.private_key is not None
            if public and not identity.can_sign:
                # An agent may hold a key only together with its certificate.
                for each in self._certificates(identities, identity, public):
                    if each and each.public_data in held:
                        offer = self._agent_offer(credentials, each.algorithm, each.public_data)
                        yield identity.label, offer
            if public and public.public_data in held and not identity.can_sign:
                for certificate in self._certificates(identities, identity, public):
                    offer = self._agent_offer(credentials, public.algorithm, public.public_data)
                    if certificate:
                        offer.set_certificate(certificate)
                    yield identity.label, offer
            elif identity.private or is_chosen:
                async for pair in self._file_offers(identities, identity, unlock):
                    yield identity.label, pair
            elif identity.locked:
                last.append(identity)
        for key in in_agent:
            if key.public_data not in named and not credentials.identities_only:
                offer = self._agent_offer(credentials, key.algorithm, key.public_data)
                yield "the agent's keys", offer
        for identity in last:
            async for pair in self._file_offers(identities, identity, unlock):
                yield identity.label, pair

    async def first_for_openssh(self, credentials: Credentials) -> set[bytes]:
        """The agent's keys that ssh, which begins with them, gets to offer."""
        in_agent = [] if credentials.identities_only else await self.in_agent(credentials.agent)
        # Recent releases begin with the certificates.
        certificates = [key for key in in_agent if b"-cert-" in key.algorithm]
        return {key.public_data for key in in_agent[:_USUAL_TRIES] + certificates}

    def held(self, credentials: Credentials, identities: list[Identity]) -> list[PublicKey]:
        """The keys that are known to be at hand, without asking a person or an agent anew."""
        listed = self._agent_keys.get(credentials.agent or "")
        in_agent = [key.public_data for key in listed.result()] if listed and listed.done() else []
        found = [] if credentials.identities_only else list(in_agent)
        for identity in identities:
            public = identity.public
            if public and (identity.can_sign or public.public_data in in_agent):
                certificates = self._certificates(identities, identity, public)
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
        self, identities: list[Identity], identity: Identity, unlock: Unlock
    ) -> AsyncIterator[asyncssh.SSHKeyPair]:
        try:
            key = identity.public or await unlock(identity)
        except ValueError:
            return
        for certificate in self._certificates(identities, identity, key):
            yield _FileOffer(identity, key, certificate, unlock)

    def _certificates(
        self, identities: list[Identity], identity: Identity, key: asyncssh.SSHKey
    ) -> list[asyncssh.SSHCertificate | None]:
        """The key's certificates, and then None for the bare key."""
        beside = self._certificate(f"{identity.path}-cert.pub") if identity.path else None
        found = [*(each.certificate for each in identities), beside]
        return [*(c for c in found if c and c.key.public_data == key.public_data), None]

    def _agent_offer(self, credentials: Credentials, algorithm: bytes, data: bytes) -> _AgentOffer:
        assert credentials.agent is not None
        offer = _AgentOffer(self._agents[credentials.agent], algorithm, data, b"")
        offer.refusals = []
        return offer

    async def in_agent(self, path: str | None) -> list[asyncssh.SSHKeyPair]:
        if path is None:
            return []
        if path not in self._agents:
            self._agents[path] = asyncssh.SSHAgentClient(path)
            self._agent_keys[path] = asyncio.create_task(_list_keys(self._agents[path]))
        return await asyncio.shield(self._agent_keys[path])

    async def _decrypt(self, identity: Identity) -> asyncssh.SSHKey:
        if identity.locked is None:
            raise ValueError(f"{identity.label} is a public key, and no agent holds its other half")
        passphrase = await self._person.ask(f"Passphrase for {identity.label}: ")
        if not passphrase:
            raise ValueError(
                f"{identity.label} is encrypted and no passphrase was given; add it to ssh-agent"
            )
        try:
            return await asyncio.to_thread(import_key, identity.locked, passphrase)
        except ValueError:
            raise ValueError(f"The passphrase for {identity.label} is wrong") from None


async def _list_keys(agent: asyncssh.SSHAgentClient) -> list[asyncssh.SSHKeyPair]:
    try:
        return list(await asyncio.wait_for(agent.get_keys(), _AGENT_LIMIT))
    except (ValueError, OSError):
        # A stale SSH_AUTH_SOCK is common, and other keys may do.
        return []

"""Opens SSH connections: chooses asyncssh or the `ssh` program, and shares jump hosts."""

import asyncio
import os
import random
from collections import Counter
from collections.abc import Awaitable, Callable, Coroutine, Hashable
from contextlib import suppress
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, Any

import asyncssh
import msgspec

from transports.base import AskSecret
from transports.errors import TransportError, UnreachableError
from transports.options import SshOptions
from transports.ssh.built_in import BuiltIn
from transports.ssh.config import SshConfig
from transports.ssh.errors import BeyondAsyncsshError, NoConnectionError, TurnedAwayError
from transports.ssh.hops import sharing_key
from transports.ssh.openssh.mux import Master
from transports.ssh.person import Person
from transports.ssh.route import Route, plan_route

if TYPE_CHECKING:
    from transports.ssh.openssh.masters import Masters
    from transports.ssh.openssh.settings import Settings

Link = asyncssh.SSHClientConnection | Master
"""One login to one host."""

# sshd drops newcomers at random while more than MaxStartups are logging in.
_RETRY_PAUSES = (0.1, 0.3, 0.6, 1, 2)


class Dialer:
    def __init__(self, ask_secret: AskSecret | None) -> None:
        self._person = Person(ask_secret)
        self._built_in = BuiltIn(self._person)
        self._config = cache(lambda load: SshConfig.load() if load else SshConfig([]))
        self._jumps: dict[tuple[Hashable, bool], asyncio.Task[Link]] = {}
        self._logins: Counter[str] = Counter()

    @cached_property
    def _masters(self) -> "Masters":
        from transports.ssh.openssh.masters import Masters

        return Masters(self._person)

    async def connect(self, options: SshOptions, borrow: bool = True) -> Link:
        """With `borrow`, a master of the user's takes the place of a login."""
        if options.chooses_openssh:
            link = await self._by_openssh(await self._masters.settings(options), borrow)
        else:
            link = await self._by_route(await self._plan(options), borrow)
        if isinstance(link, Master) and link.is_borrowed:
            with suppress(TransportError):
                route = await self._plan(options)
                link.admission = await self._built_in.admission_without_login(route, link.user)
        return link

    async def aclose(self) -> None:
        try:
            # A chain is entered from its far end, so this closes inner connections first.
            for jump in list(self._jumps.values()):
                if jump.done() and not jump.exception():
                    await hang_up(jump.result())
            await self._built_in.aclose()
        finally:
            if "_masters" in vars(self):
                self._masters.close()

    async def _plan(self, options: SshOptions) -> Route:
        config = self._config(options.load_config)
        if config.may_block:
            return await asyncio.to_thread(plan_route, options, config)
        return plan_route(options, config)

    async def _by_route(self, route: Route, borrow: bool = True) -> Link:
        settings_for = partial(self._settings, route)
        if route.beyond_asyncssh:
            return await self._by_openssh(await settings_for(route.options), borrow)
        if borrow and any(map(os.path.exists, route.control_paths)):
            with suppress(TransportError):
                if master := await self._masters.borrow(await settings_for(route.options)):
                    return master
        jump = None
        if hop := route.jump:
            key = sharing_key(hop.options), False
            jump = await self._jump(key, hop.address, partial(self._by_route, hop))
        try:
            log_in = partial(self._built_in.log_in, route, jump)
            return await self._persist(
                log_in, route.address, route.connect_timeout, route.connection_attempts
            )
        except BeyondAsyncsshError as beyond:
            options, failure = route.options, beyond.failure
            if beyond.password_was_sent:
                options = msgspec.structs.replace(options, password=None)
        try:
            return await self._by_openssh(await settings_for(options), borrow=False)
        except TransportError as error:
            raise type(failure)(f"{failure}. The ssh program was tried too: {error}") from None

    async def _settings(self, route: Route, options: SshOptions) -> "Settings":
        return await self._masters.settings(options, route.beyond_asyncssh, is_jump=route.is_jump)

    async def _by_openssh(self, settings: "Settings", borrow: bool = True) -> Link:
        if borrow and (master := await self._masters.borrow(settings)):
            return master
        jump = None
        if hop := settings.jump:
            key = sharing_key(hop.options), True
            jump = await self._jump(key, hop.address, partial(self._by_openssh, hop))
        assert jump is None or isinstance(jump, Master)
        log_in = partial(self._masters.start, settings, jump)
        return await self._persist(log_in, settings.address, settings.connect_timeout)

    async def _persist(
        self,
        log_in: Callable[[], Awaitable[Link]],
        address: str,
        patience: float,
        attempts: int = 1,
    ) -> Link:
        clock = asyncio.get_running_loop().time
        give_up_at = clock() + patience
        logins_seen, retries = self._logins[address], 0
        while True:
            try:
                link = await log_in()
            except TurnedAwayError:
                if self._logins[address] > logins_seen:
                    # Others are getting in, so the host is busy rather than broken.
                    logins_seen, retries = self._logins[address], 1
                    give_up_at = clock() + patience
                if retries == len(_RETRY_PAUSES) or clock() + _RETRY_PAUSES[retries] > give_up_at:
                    raise
                await asyncio.sleep(_RETRY_PAUSES[retries] * random.uniform(0.5, 1.5))
                retries += 1
            except NoConnectionError:
                if (attempts := attempts - 1) < 1:
                    raise
                await asyncio.sleep(1)
            else:
                self._logins[address] += 1
                return link

    async def _jump(
        self,
        key: tuple[Hashable, bool],
        address: str,
        log_in: Callable[[], Coroutine[Any, Any, Link]],
    ) -> Link:
        if key not in self._jumps or _is_worth_another_try(self._jumps[key]):
            self._jumps[key] = asyncio.create_task(_replace(self._jumps.get(key), log_in))
        try:
            return await asyncio.shield(self._jumps[key])
        except TransportError as error:
            # The jump host has had its own retries.
            kind = UnreachableError if isinstance(error, UnreachableError) else type(error)
            raise kind(f"Jump host {address}: {error}") from None


async def hang_up(*links: Link) -> None:
    for link in links:
        link.close()
    for link in links:
        await link.wait_closed()


async def _replace(
    old: "asyncio.Task[Link] | None", log_in: Callable[[], Coroutine[Any, Any, Link]]
) -> Link:
    if old and not old.exception():
        await hang_up(old.result())
    return await log_in()


def _is_worth_another_try(jump: "asyncio.Task[Link]") -> bool:
    """A jump host that refused our key is not asked again for each target behind it."""
    if not jump.done():
        return False
    error = jump.exception()
    return isinstance(error, UnreachableError) if error else jump.result().is_closed()

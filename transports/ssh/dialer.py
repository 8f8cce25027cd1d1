"""Opens SSH connections, and keeps what they share: config, keys, known hosts and jump hosts."""

import asyncio
import getpass
import random
from collections import Counter
from collections.abc import Callable
from functools import cache
from types import SimpleNamespace

import asyncssh

from transports.errors import TransportError, UnreachableError
from transports.local import local_user
from transports.options import SshOptions
from transports.ssh.config import SshConfig
from transports.ssh.host_keys import HostKeyJudge
from transports.ssh.keys import Keyring
from transports.ssh.known_hosts import KnownHostsFile
from transports.ssh.login import Login
from transports.ssh.proxy_command import ProxyCommand
from transports.ssh.route import Route, plan_route

Connection = asyncssh.SSHClientConnection

# sshd drops newcomers at random while more than MaxStartups are logging in.
_RETRY_PAUSES = (0.1, 0.3, 0.6, 1, 2)


class _TurnedAwayError(UnreachableError):
    """The host hung up before the handshake, and may take another attempt."""


class Dialer:
    def __init__(self, ask_secret: Callable[[str], str | None] | None) -> None:
        _name_the_local_user()
        self._keyring = Keyring(ask_secret)
        self._config = cache(lambda load: SshConfig.load() if load else SshConfig([]))
        self._known_hosts = cache(KnownHostsFile)
        self._jumps: dict[Route, asyncio.Task[Connection]] = {}
        self._logins: Counter[str] = Counter()
        self._proxy_watchers: set[asyncio.Task[None]] = set()

    async def connect(self, options: SshOptions) -> Connection:
        config = self._config(options.load_config)
        if config.may_block:
            route = await asyncio.to_thread(plan_route, options, config)
        else:
            route = plan_route(options, config)
        return await self._dial(route, options.password)

    async def aclose(self) -> None:
        # A chain is entered from its far end, so this closes inner connections first.
        for jump in list(self._jumps.values()):
            if jump.done() and not jump.exception():
                await hang_up(jump.result())
        await self._keyring.aclose()

    async def _dial(self, route: Route, password: str | None) -> Connection:
        tunnel = await self._jump(route.jump) if route.jump else None
        clock = asyncio.get_running_loop().time
        give_up_at = clock() + route.connect_timeout
        logins_seen, retries = self._logins[route.address], 0
        while True:
            try:
                connection = await self._attempt(route, password, tunnel)
            except _TurnedAwayError:
                if self._logins[route.address] > logins_seen:
                    # Others are getting in, so the host is busy rather than broken.
                    logins_seen, retries = self._logins[route.address], 1
                    give_up_at = clock() + route.connect_timeout
                if retries == len(_RETRY_PAUSES) or clock() + _RETRY_PAUSES[retries] > give_up_at:
                    raise
            else:
                self._logins[route.address] += 1
                return connection
            await asyncio.sleep(_RETRY_PAUSES[retries] * random.uniform(0.5, 1.5))
            retries += 1

    async def _jump(self, route: Route) -> Connection:
        if route not in self._jumps or _is_worth_another_try(self._jumps[route]):
            self._jumps[route] = asyncio.create_task(self._dial(route, None))
        try:
            return await asyncio.shield(self._jumps[route])
        except TransportError as error:
            raise type(error)(f"Jump host {route.address}: {error}") from None

    async def _attempt(
        self, route: Route, password: str | None, tunnel: Connection | None
    ) -> Connection:
        judge = HostKeyJudge(route.trust, self._known_hosts)
        deadline = asyncio.timeout(None)
        login = Login(route, password, self._keyring, judge, deadline)
        proxy = connection = None
        try:
            proxy = ProxyCommand(route.proxy_command) if route.proxy_command else None
            async with deadline:
                deadline.reschedule(asyncio.get_running_loop().time() + route.connect_timeout)
                connection = await _connect(route, login, judge, tunnel, proxy)
            connection.set_extra_info(admission=login.admission())
        except (asyncssh.Error, OSError, ValueError) as error:
            failure = login.explain(error)
            if proxy and isinstance(failure, UnreachableError) and (said := proxy.complaint()):
                raise UnreachableError(f"{failure}. Its ProxyCommand said: {said}") from None
            if login.was_turned_away(error):
                raise _TurnedAwayError(str(failure)) from None
            raise failure from None
        finally:
            login.finish()
            if proxy and connection:
                self._end_with(connection, proxy)
            elif proxy:
                proxy.end()
        return connection

    def _end_with(self, connection: Connection, proxy: ProxyCommand) -> None:
        watcher = asyncio.create_task(connection.wait_closed())
        self._proxy_watchers.add(watcher)
        watcher.add_done_callback(self._proxy_watchers.discard)
        watcher.add_done_callback(lambda _: proxy.end())


def _name_the_local_user() -> None:
    """asyncssh insists on a name, which a container's user may lack, even where it needs none."""
    try:
        getpass.getuser()
    except (KeyError, OSError):
        # Setting $LOGNAME would do too, but the whole process and its children would see that.
        vars(asyncssh.connection)["getpass"] = SimpleNamespace(getuser=local_user)


async def hang_up(connection: Connection) -> None:
    connection.close()
    await connection.wait_closed()


def _is_worth_another_try(jump: "asyncio.Task[Connection]") -> bool:
    """A jump host that refused our key is not asked again for each target behind it."""
    if not jump.done():
        return False
    error = jump.exception()
    return isinstance(error, UnreachableError) if error else jump.result().is_closed()


async def _connect(
    route: Route,
    login: Login,
    judge: HostKeyJudge,
    tunnel: Connection | None,
    proxy: ProxyCommand | None,
) -> Connection:
    # Every default that would have asyncssh read a file or open the agent is switched off.
    return await asyncssh.connect(
        route.host,
        route.port,
        config=None,
        tunnel=tunnel,
        sock=proxy.socket if proxy else None,
        family=route.family,
        local_addr=(route.bind_address, 0) if route.bind_address else (),
        client_factory=lambda: login,
        username=route.user,
        client_keys=None,
        gss_host=None,
        x509_trusted_certs=None,
        x509_trusted_cert_paths=None,
        preferred_auth=route.credentials.methods or ("none",),
        agent_forwarding=(route.forward_agent and route.credentials.agent) or False,
        known_hosts=([], judge.authorities(), judge.revoked()) if route.trust.check else None,
        host_key_alias=None if route.trust.name.startswith("[") else route.trust.name,
        server_host_key_algs=judge.order(route.host_key_algorithms),
        encryption_algs=route.ciphers,
        kex_algs=route.key_exchanges,
        mac_algs=route.macs,
        compression_algs=["zlib@openssh.com", "zlib", "none"] if route.compress else ["none"],
        utf8_decode_errors="replace",  # Or a banner in Latin-1 would end the login.
        login_timeout=0,
        keepalive_interval=route.keepalive_interval,
        keepalive_count_max=route.keepalive_count,
    )

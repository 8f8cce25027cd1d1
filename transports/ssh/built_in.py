"""Logs in with asyncssh, and keeps what those logins share: keys and known hosts."""

import asyncio
import getpass
import shutil
import subprocess
from collections.abc import Sequence
from functools import cache
from types import SimpleNamespace

import asyncssh

from transports.base import Admission
from transports.errors import (
    AuthenticationError,
    HostIdentityError,
    TransportError,
    UnreachableError,
)
from transports.local import local_user
from transports.ssh.errors import BeyondAsyncsshError
from transports.ssh.host_keys import HostKeyJudge, WrongGuessError
from transports.ssh.keys import Keyring
from transports.ssh.known_hosts import KnownHostsFile
from transports.ssh.login import Login
from transports.ssh.openssh.mux import Forward, Master
from transports.ssh.person import Person
from transports.ssh.proxy_command import ProxyCommand
from transports.ssh.route import Route

Connection = asyncssh.SSHClientConnection
Proxy = ProxyCommand | Forward


class _FailedError(Exception):
    def __init__(self, failure: TransportError, cause: Exception, login: Login) -> None:
        self.failure = failure
        self.cause = cause
        self.login = login


class BuiltIn:
    def __init__(self, person: Person) -> None:
        _name_the_local_user()
        self._person = person
        self._keyring = Keyring(person)
        self._known_hosts = cache(KnownHostsFile)
        self._may_have_ticket = cache(_may_have_ticket)
        self._proxy_watchers: set[asyncio.Task[None]] = set()

    async def log_in(self, route: Route, jump: Connection | Master | None) -> Connection:
        """Each thing that a first attempt can get wrong is put right once."""
        judge = HostKeyJudge(route.trust, self._known_hosts)
        methods, offered = route.credentials.methods, set[bytes]()
        bad_certificate, ran_out_of_tries = "", False
        while True:
            try:
                return await self._attempt(route, jump, judge, methods, offered)
            except _FailedError as failed:
                failure, cause, login = failed.failure, failed.cause, failed.login
            if isinstance(failure, WrongGuessError):
                continue
            if judge.takes_certificates and _is_about_a_certificate(cause):
                judge.takes_certificates = False
                bad_certificate = str(cause).partition(" for host ")[0]
                continue
            if "too many" in str(cause).lower() and not ran_out_of_tries:
                ran_out_of_tries = True
                if login.password_is_left:
                    methods = tuple(sorted(methods, key=lambda method: method == "publickey"))
                    continue
                unoffered = await self._keyring.first_for_openssh(route.credentials) - offered
                if unoffered and not login.password_was_sent:
                    continue
            if isinstance(cause, asyncssh.HostKeyNotVerifiable) and " is revoked" in cause.reason:
                raise failure
            if bad_certificate and isinstance(failure, HostIdentityError):
                failure = HostIdentityError(f"{bad_certificate}. {failure}")
            # ssh before 10.3 takes a certificate without principals to be for any host.
            if "no principals" in bad_certificate or await self._might_openssh_do(
                route, failure, cause, login
            ):
                raise BeyondAsyncsshError(failure, password_was_sent=login.password_was_sent)
            raise failure

    async def admission_without_login(self, route: Route, user: str) -> Admission:
        """For a master of the user's: how that got in is unknown, but our own keys are not."""
        credentials = route.credentials
        await self._keyring.in_agent(credentials.agent)
        keys = self._keyring.held(credentials, self._keyring.identities(credentials, []))
        return Admission(user, spare_keys=tuple(keys))

    async def aclose(self) -> None:
        await self._keyring.aclose()

    async def _might_openssh_do(
        self, route: Route, failure: TransportError, cause: Exception, login: Login
    ) -> bool:
        if isinstance(cause, asyncssh.KeyExchangeFailed):
            options = route.options
            lists = options.encryption_algorithms, options.kex_algorithms, options.mac_algorithms
            return not any(lists) and not options.host_key_algorithms
        if isinstance(failure, HostIdentityError):
            return route.trust.has_other_sources
        if not isinstance(failure, AuthenticationError):
            return False
        methods = login.methods_left_to_openssh()
        # Many systems turn GSSAPI on for everyone, and each failed login is held against us.
        if methods == ["gssapi-with-mic"]:
            return await asyncio.to_thread(self._may_have_ticket)
        return bool(methods)

    async def _attempt(
        self,
        route: Route,
        jump: Connection | Master | None,
        judge: HostKeyJudge,
        methods: Sequence[str],
        offered: set[bytes],
    ) -> Connection:
        deadline = asyncio.timeout(None)
        login = Login(route, self._keyring, self._person, judge, deadline, offered)
        proxy: Proxy | None = None
        connection = None
        try:
            async with deadline:
                deadline.reschedule(asyncio.get_running_loop().time() + route.connect_timeout)
                if isinstance(jump, Master):
                    proxy, jump = await jump.forward(route.host, route.port), None
                elif route.proxy_command:
                    proxy = ProxyCommand(route.proxy_command)
                connection = await _connect(route, login, judge, jump, proxy, methods)
            connection.set_extra_info(admission=login.admission(), environment=route.environment)
        except (asyncssh.Error, OSError, ValueError) as error:
            failure = login.explain(error)
            if proxy and isinstance(failure, UnreachableError) and (said := proxy.complaint()):
                failure = UnreachableError(f"{failure}. Its ProxyCommand said: {said}")
            raise _FailedError(failure, error, login) from None
        finally:
            login.finish()
            if proxy and connection:
                self._end_with(connection, proxy)
            elif proxy:
                proxy.end()
        return connection

    def _end_with(self, connection: Connection, proxy: Proxy) -> None:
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


def _is_about_a_certificate(error: Exception) -> bool:
    """Like ssh, go on to the plain key after any fault in a certificate but revocation."""
    if not isinstance(error, asyncssh.HostKeyNotVerifiable):
        return False
    reason = error.reason.partition(" for host ")[0].lower()
    return ("certificate" in reason or " ca " in reason) and "revoked" not in reason


def _may_have_ticket() -> bool:
    klist = shutil.which("klist")
    return klist is None or subprocess.run([klist, "-s"], capture_output=True).returncode == 0


async def _connect(
    route: Route,
    login: Login,
    judge: HostKeyJudge,
    tunnel: Connection | None,
    proxy: Proxy | None,
    methods: Sequence[str],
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
        preferred_auth=[*methods, *route.credentials.openssh_methods] or ["none"],
        pubkey_signature_algs=route.credentials.algorithms,
        ca_signature_algs=route.trust.authority_algorithms,
        agent_forwarding=route.forward_agent or False,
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

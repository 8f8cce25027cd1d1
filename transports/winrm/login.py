"""Logging in on a fresh socket, with NTLM, Kerberos, CredSSP or Basic."""

import base64
import hashlib
import re
from collections.abc import Callable
from contextlib import suppress

import spnego
import trio
from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from spnego.channel_bindings import GssChannelBindings
from spnego.exceptions import SpnegoError

from transports.errors import AuthenticationError, TransportError
from transports.options import WinrmOptions
from transports.winrm import kerberos
from transports.winrm.endpoint import Endpoint
from transports.winrm.http import HttpSocket, Response
from transports.winrm.sealing import Seal

_MAX_LEGS = 10


class Login:
    def __init__(self, options: WinrmOptions, endpoint: Endpoint) -> None:
        self._options = options
        self._endpoint = endpoint
        self._user = options.user
        self._service = "HTTP"
        self.headers: dict[str, str] = {}
        """What every request carries."""
        if options.realm:
            self._method, self._scheme = "Kerberos", "Negotiate"
            kerberos.check_installed()
            self._user = self._user and kerberos.principal(self._user, options.realm)
        elif not options.user or not options.password:
            raise AuthenticationError(
                f"The winrm option '{'password' if options.user else 'user'}' is not set. "
                "WinRM needs 'user' and 'password', or 'realm' for Kerberos"
            )
        elif options.basic_auth_only:
            if not options.ssl:
                raise AuthenticationError("The winrm option 'basic-auth-only' needs 'ssl'")
            self._method = self._scheme = "Basic"
            secret = f"{options.user}:{options.password}".encode()
            self.headers["Authorization"] = f"Basic {base64.b64encode(secret).decode()}"
        elif options.credssp:
            self._method = self._scheme = "CredSSP"
        else:
            self._method, self._scheme = "NTLM", "Negotiate"

    async def perform(self, socket: HttpSocket, answered: Callable[[], None]) -> Seal | None:
        """Log in with empty requests. The result is None only if TLS protects the socket.

        `answered` is called at each reply from the host.
        """
        if self._method == "Basic":
            return None
        try:
            context = await self._negotiate_for_any_service(socket, answered)
        except TransportError:
            raise
        except Exception as error:  # pyspnego lets through what its parsers and libkrb5 raise.
            hint = ""
            if self._method == "Kerberos":
                hint = f". {kerberos.advice(str(error), self._options)}"
            raise AuthenticationError(
                f"The {self._method} login to {self._endpoint.authority} failed: {error}{hint}"
            ) from None
        if self._options.ssl:
            return None
        if self._method != "CredSSP" and not (
            context.context_attr & spnego.ContextReq.confidentiality
        ):
            raise AuthenticationError(
                f"{self._endpoint.authority} did not agree to encrypt messages; use 'ssl: true'"
            )
        return Seal(context, self._scheme)

    async def _negotiate_for_any_service(
        self, socket: HttpSocket, answered: Callable[[], None]
    ) -> spnego.ContextProxy:
        """Where a web server's account owns HTTP/NAME, WinRM cannot read a ticket for that name."""
        service = self._service
        try:
            return await self._negotiate(socket, answered, service)
        except kerberos.TicketRefusedError:
            if service == "HTTP":
                # The KDC has accepted the user, so this try does not count toward a lockout.
                with suppress(TransportError, SpnegoError):
                    context = await self._negotiate(socket, answered, "host")
                    self._service = "host"
                    return context
            raise

    async def _negotiate(
        self, socket: HttpSocket, answered: Callable[[], None], service: str
    ) -> spnego.ContextProxy:
        bindings = _channel_bindings(socket.certificate())
        context: spnego.ContextProxy | None = None

        def step(challenge: bytes | None) -> tuple[spnego.ContextProxy, bytes | None]:
            current = context or self._new_context(bindings, service)
            return current, current.step(challenge)

        challenge = None
        accepted = False
        for _ in range(_MAX_LEGS):
            if self._method == "NTLM":
                context, token = step(challenge)
            else:  # It may wait for a KDC, and must not queue behind other targets.
                context, token = await trio.to_thread.run_sync(
                    step, challenge, abandon_on_cancel=True, limiter=trio.CapacityLimiter(1)
                )
            if not token:
                if accepted and context.complete:
                    return context
                break
            if self._options.kerberos_delegation:
                kerberos.check_delegated(context)
            response = await self._post(socket, token)
            answered()
            if response.status not in (200, 401):
                raise self.refusal(response)
            accepted = response.status == 200
            if accepted and context.complete:
                return context
            offer = response.headers.get("www-authenticate", "")
            found = re.search(rf"(?i)\b{self._scheme} +([A-Za-z0-9+/]+=*)", offer)
            if found is None and accepted:
                break
            if found is None or context.complete:
                raise self.refusal(response)
            challenge = base64.b64decode(found[1])
        raise AuthenticationError(
            f"{self._endpoint.authority} did not complete the {self._method} login"
        )

    async def _post(self, socket: HttpSocket, token: bytes) -> Response:
        encoded = base64.b64encode(token).decode()
        response = await socket.post({"Authorization": f"{self._scheme} {encoded}"})
        offered = _offered(response)
        # A host that has turned Negotiate off takes the same ticket under another name.
        renamed = "kerberos" in offered and self._scheme.lower() not in offered
        if self._method == "Kerberos" and response.status == 401 and renamed:
            self._scheme = "Kerberos"
            return await socket.post({"Authorization": f"Kerberos {encoded}"})
        return response

    def _new_context(
        self, bindings: GssChannelBindings | None, service: str
    ) -> spnego.ContextProxy:
        flags = {
            "NTLM": spnego.NegotiateOptions.use_ntlm,
            "Kerberos": spnego.NegotiateOptions.none
            if self._options.ssl
            else spnego.NegotiateOptions.wrapping_winrm,
            "CredSSP": spnego.NegotiateOptions.use_negotiate,
        }
        wanted = spnego.ContextReq.default
        if self._options.kerberos_delegation:
            wanted |= spnego.ContextReq.delegate
        return spnego.client(
            self._user,
            self._options.password if self._user else None,
            hostname=self._endpoint.host,
            service=service,
            channel_bindings=None if self._method == "CredSSP" else bindings,
            context_req=wanted,
            protocol=self._method.lower(),
            options=flags[self._method],
        )

    def refusal(self, response: Response) -> TransportError:
        """The error for an HTTP status that comes in place of a WS-Management reply."""
        where = self._endpoint.authority
        if response.status == 401:
            offered = _offered(response)
            if offered and self._scheme.lower() not in offered:
                names = ", ".join(offered.values())
                return AuthenticationError(
                    f"{where} does not allow {self._method} logins; it offers {names}"
                )
            if self._method == "Kerberos":
                return kerberos.TicketRefusedError(where, self._user)
            return AuthenticationError(
                f"{where} refused the {self._method} login of {self._user}: "
                "the user or password is wrong, or the account may not use WinRM"
            )
        if response.status == 403:
            return AuthenticationError(f"{where} forbids this client to use WinRM (HTTP 403)")
        if 300 <= response.status < 400:
            problem = "a redirect, which orch does not follow"
        elif response.status == 413:
            problem = "the request exceeds its MaxEnvelopeSizekb"
        else:
            problem = "check that WinRM is running on that port"
        return TransportError(f"{where} answered HTTP {response.status}: {problem}")


def _offered(response: Response) -> dict[str, str]:
    """The logins that a reply offers, by their names in lower case."""
    offer = response.headers.get("www-authenticate", "")
    names = re.findall(r"(?i)\b(?:Negotiate|Kerberos|CredSSP|Basic)\b", offer)
    return {name.lower(): name for name in names}


def _channel_bindings(certificate: bytes | None) -> GssChannelBindings | None:
    """Ties the login to the TLS certificate (RFC 5929), so that it cannot be relayed."""
    if certificate is None:
        return None
    try:
        algorithm = x509.load_der_x509_certificate(certificate).signature_hash_algorithm
    except (UnsupportedAlgorithm, ValueError):
        algorithm = None
    name = "sha256" if algorithm is None or algorithm.name in ("md5", "sha1") else algorithm.name
    digest = hashlib.new(name, certificate).digest()
    return GssChannelBindings(application_data=b"tls-server-end-point:" + digest)

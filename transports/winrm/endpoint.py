"""Where a target listens, and how a TCP or TLS stream to it is opened."""

import ssl
from functools import cache
from pathlib import Path

import trio

from transports.errors import HostIdentityError, TransportError, UnreachableError
from transports.options import WinrmOptions

Wire = trio.SocketStream | trio.SSLStream[trio.SocketStream]


class Endpoint:
    def __init__(self, options: WinrmOptions) -> None:
        if options.host is None:
            raise TransportError("The winrm option 'host' is not set")
        try:
            self.host = options.host.encode("idna").decode()
        except UnicodeError:
            raise UnreachableError(f"{options.host!r} is not a valid host name") from None
        self.port = options.port or (5986 if options.ssl else 5985)
        self._address = self.host
        self._tls = _tls_context(options.cacert, options.ssl_verify) if options.ssl else None
        name = f"[{self.host.partition('%')[0]}]" if ":" in self.host else self.host
        self.authority = f"{name}:{self.port}"
        self.url = f"{'https' if options.ssl else 'http'}://{self.authority}/wsman"

    async def dial(self) -> Wire:
        try:
            stream = await trio.open_tcp_stream(self._address, self.port)
            peer = stream.socket.getpeername()
        except OSError as error:
            raise UnreachableError(
                f"Could not connect to {self.authority}: {_first_cause(error)}"
            ) from None
        # A shell lives on one machine, even if the name stands for several.
        self._address = f"{peer[0]}%{peer[3]}" if len(peer) == 4 and peer[3] else peer[0]
        if self._tls is None:
            return stream
        secured = trio.SSLStream(
            stream, self._tls, server_hostname=self.host.partition("%")[0], https_compatible=True
        )
        try:
            await secured.do_handshake()
        except BaseException as error:
            stream.socket.close()
            if isinstance(error, trio.BrokenResourceError):
                raise self._handshake_error(error.__cause__) from None
            raise
        return secured

    def _handshake_error(self, cause: BaseException | None) -> TransportError:
        if isinstance(cause, ssl.SSLCertVerificationError):
            return HostIdentityError(
                f"The certificate of {self.authority} was refused: "
                f"{cause.verify_message.rstrip('.')}. It must name the host and come from a CA "
                "in 'cacert' or, without that, in the system's store"
            )
        reason = getattr(cause, "reason", None) or "the host hung up"
        return UnreachableError(
            f"The TLS handshake with {self.authority} failed ({reason}). "
            "If that port speaks HTTP, set 'ssl: false'"
        )


def _first_cause(error: BaseException) -> str:
    cause = error.__cause__ or error
    while isinstance(cause, BaseExceptionGroup):
        cause = cause.exceptions[0]
    return str(getattr(cause, "strerror", None) or cause).rpartition("): ")[2]


def _tls_context(cacert: str | None, verify: bool) -> ssl.SSLContext:
    try:
        changed = cacert and Path(cacert).expanduser().stat().st_ctime_ns
    except OSError:
        changed = None
    return _load_tls_context(cacert, verify, changed)


@cache
def _load_tls_context(cacert: str | None, verify: bool, _changed: object) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if not verify:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    elif cacert is None:
        context.load_default_certs()
    else:
        # So that an issuing CA or the host's own certificate can be trusted without its root.
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
        try:
            path = Path(cacert).expanduser()
            content = path.read_bytes()
            if b"-----BEGIN" in content:
                context.load_verify_locations(cafile=path)
            else:  # Windows exports DER by default.
                context.load_verify_locations(cadata=content)
        except (ssl.SSLError, ValueError):
            raise TransportError(f"The cacert {cacert} holds no PEM or DER certificate") from None
        except OSError as error:
            raise TransportError(f"Could not read the cacert {cacert}: {error.strerror}") from None
    return context

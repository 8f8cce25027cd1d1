"""A WinRM listener: HTTP or HTTPS, NTLM or Kerberos with sealing, and Basic."""

import base64
import contextlib
import hashlib
import http.server
import os
import socket
import ssl
import struct
import threading
from dataclasses import dataclass, field
from pathlib import Path

import spnego
from spnego.channel_bindings import GssChannelBindings
from spnego.exceptions import SpnegoError

from tests.lab.windows.wsman import ShellService

USERS = Path(__file__).with_name("users")
DOMAIN, USER, PASSWORD = USERS.read_text().splitlines()[0].split(":")

SOAP = "application/soap+xml;charset=UTF-8"
PROTOCOL = "application/HTTP-SPNEGO-session-encrypted"
SEALED = f'multipart/encrypted;protocol="{PROTOCOL}";boundary="Encrypted Boundary"'
BOUNDARY = b"--Encrypted Boundary"
PAYLOAD = b"\tContent-Type: application/octet-stream\r\n"
END = BOUNDARY + b"--\r\n"


@dataclass(slots=True)
class Settings:
    """Windows' defaults. A test may change them while the server runs."""

    max_envelope_kb: int = 500
    max_shells: int = 30
    max_operations: int = 1500
    max_timeout: float = 60
    idle_timeout: float = 120
    basic: bool = False
    allow_unencrypted: bool = False
    signed_exit_codes: bool = False
    # Kerberos in NTLM's place, under this scheme: Negotiate or Kerberos. KRB5_KTNAME has its key.
    kerberos: str | None = None
    # The rest make it misbehave. Operations are named as in WS-Man: "Create", "Receive"...
    answer_unsealed: bool = False
    corrupt_seal: bool = False
    faults: dict = field(default_factory=dict)  # operation: a key of FAULTS
    next_faults: dict = field(default_factory=dict)  # operation: keys of FAULTS, each given once
    expire_logins: list = field(default_factory=list)  # each gets a 401 once, and is not done
    lose_replies: list = field(default_factory=list)  # each is done once, and the connection cut
    stall: set = field(default_factory=set)  # never answered


class WinrmServer:
    """Serves `machine` at `url`; with `certificate`, a PEM file with its key, over HTTPS."""

    def __init__(self, machine, address, port, certificate=None, **settings):
        self.address = address
        self.port = port
        self.url = f"{'https' if certificate else 'http'}://{address}:{port}/wsman"
        self.settings = Settings(**settings)
        self.service = ShellService(machine, self.settings)
        self.logins = 0
        self.last_login = None  # its pyspnego context
        self.plain_text = []  # the messages and passwords that came with neither seal nor TLS
        self.tls = self.bindings = self._listener = None
        self._connections = set()
        if certificate:
            self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            self.tls.load_cert_chain(certificate)
            pem = certificate.read_text().partition(ssl.PEM_FOOTER)[0] + ssl.PEM_FOOTER
            digest = hashlib.sha256(ssl.PEM_cert_to_DER_cert(pem)).digest()
            self.bindings = GssChannelBindings(application_data=b"tls-server-end-point:" + digest)

    @property
    def open_shells(self):
        return len(self.service.shells)

    @property
    def operations(self):
        return self.service.operations

    @property
    def command_lines(self):
        return self.service.command_lines

    def start(self):
        os.environ["NTLM_USER_FILE"] = str(USERS)  # pyspnego has no other way to be told
        self._listener = socket.create_server((self.address, self.port), backlog=1024)
        self._acceptor = threading.Thread(target=self._accept, daemon=True)
        self._acceptor.start()

    def stop(self):
        """Refuse connections until `start`, and end every shell."""
        if self._listener:
            self._listener.shutdown(socket.SHUT_RDWR)
            self._acceptor.join()
            self._listener.close()
            self._listener = None
        self.drop_connections()
        self.service.close()

    def drop_connections(self):
        """Close every connection, as Windows does with idle ones. Shells live on."""
        for connection in list(self._connections):
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                connection, peer = self._listener.accept()
                self._connections.add(connection)
                threading.Thread(target=self._serve, args=[connection, peer], daemon=True).start()

    def _serve(self, connection, peer):
        with connection, contextlib.suppress(OSError):
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            stream = connection.dup()
            with self.tls.wrap_socket(stream, server_side=True) if self.tls else stream as stream:
                _Connection(stream, peer, self)
        self._connections.discard(connection)


class _Connection(http.server.BaseHTTPRequestHandler):
    """A login is for a TCP connection, not a request, so its state is kept here."""

    protocol_version = "HTTP/1.1"
    server_version = "Microsoft-HTTPAPI/2.0"
    sys_version = ""
    login = None
    final_headers = ()

    def handle_one_request(self):
        self.connection.settimeout(self.server.settings.idle_timeout)
        super().handle_one_request()

    def log_message(self, *_):
        """`WinrmServer.operations` is the log."""

    def do_POST(self):
        server, settings = self.server, self.server.settings
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        sealed = self.headers.get("Content-Type", "").startswith("multipart/encrypted")
        exposed = not (sealed or server.tls)
        if exposed and body:
            server.plain_text.append(body)
        if self.path.partition("?")[0].lower() != "/wsman":
            return self._reply(404)
        if sealed and not (self.login and self.login.complete):
            return self._reply(400)
        if not self._authenticate():
            return None
        if not body:
            return self._reply(200, headers=self.final_headers)
        if exposed and not settings.allow_unencrypted:
            return self._challenge()
        try:
            message = self._unseal(body) if sealed else body
        except (SpnegoError, struct.error):
            return self._reply(400)
        if len(message) > settings.max_envelope_kb * 1024:
            return self._reply(413)
        return self._answer(message, sealed and not settings.answer_unsealed)

    def _answer(self, message, seal):
        settings = self.server.settings
        if any(f"/{name}</".encode() in message for name in settings.stall):
            self.connection.settimeout(None)
            self.rfile.read()
            self.close_connection = True
            return
        for name in settings.expire_logins:
            if f"/{name}</".encode() in message:
                settings.expire_logins.remove(name)
                self.login = None
                self._challenge()
                return
        operation, status, reply = self.server.service.answer(message)
        if operation in settings.lose_replies:
            settings.lose_replies.remove(operation)
            self.close_connection = True
        elif seal:
            self._reply(status, self._seal(reply), [("Content-Type", SEALED)])
        else:
            self._reply(status, reply, [("Content-Type", SOAP)])

    def _authenticate(self):
        """Whether the request may go on. If not, it has been answered."""
        scheme, _, token = self.headers.get("Authorization", "").partition(" ")
        if scheme == (self.server.settings.kerberos or "Negotiate"):
            return self._negotiate(scheme, base64.b64decode(token))
        if scheme == "Basic":
            if not self.server.tls:
                self.server.plain_text.append(base64.b64decode(token))
            known = base64.b64decode(token) == f"{USER}:{PASSWORD}".encode()
            allowed = known and self.server.settings.basic
        else:
            allowed = self.login and self.login.complete
        if not allowed:
            self._challenge()
        return allowed

    def _negotiate(self, scheme, token):
        if not self.login or self.login.complete:
            kerberos, options = self.server.settings.kerberos, spnego.NegotiateOptions
            self.login = spnego.server(
                protocol="kerberos" if kerberos else "ntlm",
                options=options.none if kerberos else options.use_ntlm,
                channel_bindings=self.server.bindings,
            )
        try:
            challenge = self.login.step(token)
        except Exception:  # pyspnego lets through what its parsers and libkrb5 raise.
            self.login = None
            self._challenge()
            return False
        offer = f"{scheme} {base64.b64encode(challenge or b'').decode()}"
        if self.login.complete:
            self.server.logins += 1
            self.server.last_login = self.login
            self.final_headers = [("WWW-Authenticate", offer)] if challenge else []
            return True
        self._reply(401, headers=[("WWW-Authenticate", offer)])
        return False

    def _challenge(self):
        settings = self.server.settings
        offers = [settings.kerberos or "Negotiate", *['Basic realm="WSMAN"'] * settings.basic]
        self._reply(401, headers=[("WWW-Authenticate", offer) for offer in offers])

    def _unseal(self, body):
        payload = body.partition(PAYLOAD)[2].removesuffix(END)
        end = 4 + struct.unpack_from("<I", payload)[0]
        return self.login.unwrap_winrm(payload[4:end], payload[end:])

    def _seal(self, message):
        signature, data, _ = self.login.wrap_winrm(message)
        if self.server.settings.corrupt_seal:
            data = bytes([data[0] ^ 1]) + data[1:]
        header = (
            f"\r\n\tContent-Type: {PROTOCOL}\r\n"
            f"\tOriginalContent: type={SOAP};Length={len(message)}\r\n"
        ).encode()
        length = struct.pack("<I", len(signature))
        parts = [BOUNDARY, header, BOUNDARY, b"\r\n", PAYLOAD, length, signature, data, END]
        return b"".join(parts)

    def _reply(self, status, body=b"", headers=()):
        self.send_response(status)
        for name, value in [*headers, ("Content-Length", len(body))]:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

import base64
import contextlib
import os
import ssl
import sys
from types import SimpleNamespace

import pytest
import spnego
import trio

from tests.lab.windows import server as lab_server
from tests.transports.winrm.calling import echo
from transports.errors import (
    AuthenticationError,
    HostIdentityError,
    TransportError,
    UnreachableError,
)
from transports.winrm.sealing import Seal


async def test_https_with_a_pem_or_der_authority_or_unverified(serve, authority):
    server = serve("valid")
    der = authority.path.with_suffix(".cer")
    der.write_bytes(ssl.PEM_cert_to_DER_cert(authority.path.read_text()))
    for trust in ({"cacert": str(authority.path)}, {"cacert": str(der)}, {"ssl_verify": False}):
        assert await echo(server, **trust) == b"hello"
    with pytest.raises(HostIdentityError, match="cacert"):
        await echo(server)
    with pytest.raises(TransportError, match="Could not read the cacert"):
        await echo(server, cacert=f"{der}.missing")


@pytest.mark.parametrize(
    ("kind", "message"),
    [("expired", "expired"), ("wrong-name", "mismatch"), ("self-signed", "self.signed")],
)
async def test_refuses_a_bad_certificate_before_logging_in(serve, authority, kind, message):
    server = serve(kind)
    with pytest.raises(HostIdentityError, match=message):
        await echo(server, cacert=str(authority.path))
    assert server.logins == 0


async def test_basic(serve):
    options = {"user": "admin", "basic_auth_only": True, "ssl_verify": False}
    server = serve("valid")
    with pytest.raises(AuthenticationError, match="not allow Basic logins; it offers Negotiate"):
        await echo(server, **options)
    server.settings.basic = True
    assert await echo(server, **options) == b"hello"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"password": "wrong"}, r"refused the NTLM login of LAB\\admin"),
        ({"password": None}, "'password' is not set"),
        ({"credssp": True}, "does not allow CredSSP logins"),
        ({"realm": "LAB.TEST"}, r"install 'orch-fleet\[kerberos\]'"),
    ],
)
async def test_login_failures_name_their_cause(serve, monkeypatch, options, message):
    monkeypatch.setitem(sys.modules, "gssapi", None)
    server = serve()
    with pytest.raises(AuthenticationError, match=message):
        await echo(server, **options)
    assert server.operations == []


async def test_a_wrong_ssl_setting_or_closed_port_is_explained(serve):
    with pytest.raises(UnreachableError, match="set 'ssl: true'"):
        await echo(serve("valid"), ssl=False)
    server = serve()
    server.stop()
    with pytest.raises(UnreachableError, match="Connection refused"):
        await echo(server)


async def test_takes_no_proxy_from_the_environment(serve, monkeypatch):
    proxy = serve()
    monkeypatch.delenv("no_proxy", raising=False)
    monkeypatch.delenv("NO_PROXY", raising=False)
    monkeypatch.setenv("http_proxy", f"http://{proxy.address}:{proxy.port}")
    assert await echo(serve()) == b"hello"
    assert proxy.logins == 0


@pytest.mark.parametrize(
    ("answer", "options", "message"),
    [
        (b"HTTP/1.1 307 \r\nLocation: /x\r\nContent-Length: 0\r\n\r\n", {}, "a redirect"),
        (b"HTTP/1.1 200 \r\nContent-Length: 0\r\n\r\n", {}, "did not complete the NTLM login"),
        (b"HTTP/1.1 401 \r\nWWW-Authenticate: Negotiate AAAA\r\n\r\n", {}, "login .* failed"),
        (b"HTTP/1.1 200 \r\n\r\n" + bytes(2 << 20), {}, "more than 1 MiB"),
        (b"SSH-2.0-OpenSSH\r\n\r\n", {}, "did not answer in HTTP"),
        (b"HTTP/1.1 400 \r\n\r\n", {"ssl": True}, "set 'ssl: false'"),
        (None, {"connect_timeout": 0.2}, "did not answer the login"),
        (None, {"connect_timeout": 0.2, "ssl": True}, "did not answer within 0.2 s"),
    ],
    ids=range(8),
)
async def test_something_other_than_winrm_on_the_port(nursery, answer, options, message):
    async def reply(stream):
        with contextlib.suppress(trio.BrokenResourceError):
            await stream.receive_some()
            await (stream.send_all(answer) if answer else trio.sleep_forever())

    listeners = await trio.open_tcp_listeners(0, host="127.0.0.1")
    await nursery.start(trio.serve_listeners, reply, listeners)
    port = listeners[0].socket.getsockname()[1]
    with pytest.raises(TransportError, match=message):
        await echo(SimpleNamespace(address="127.0.0.1", port=port, tls=None), **options)


class SpnegoConnection(lab_server._Connection):
    """The lab's listener, with pyspnego as the acceptor of another protocol than NTLM."""

    protocol = "credssp"
    context = None

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if body:
            seal = Seal(self.context, "CredSSP")
            _, status, reply = self.server.service.answer(seal.unwrap(body))
            content_type, reply = seal.wrap(reply)
            return self._reply(status, reply, [("Content-Type", content_type)])
        self.context = self.context or spnego.server(protocol=self.protocol)
        scheme, token = self.headers["Authorization"].split()
        answer = base64.b64encode(self.context.step(base64.b64decode(token)) or b"").decode()
        status = 200 if self.context.complete else 401
        return self._reply(status, headers=[("WWW-Authenticate", f"{scheme} {answer}")])


async def test_credssp_seals_messages_of_many_records(serve, monkeypatch):
    monkeypatch.setattr(lab_server, "_Connection", SpnegoConnection)
    data = os.urandom(100_000)
    assert await echo(serve(), data, credssp=True) == data

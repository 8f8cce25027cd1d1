"""Logins against a real KDC. test_kerberos.py runs these, in a Python that has the bindings."""

import os

import pytest

from tests.lab.kerberos import REALM, Kdc
from tests.transports.winrm.calling import echo
from transports.errors import AuthenticationError

LOGIN = {"user": "deploy", "password": "s3cret", "realm": REALM}


@pytest.fixture(scope="module")
def kdc(tmp_path_factory):
    with Kdc(tmp_path_factory.mktemp("kdc")) as kdc, pytest.MonkeyPatch.context() as patch:
        for name, value in kdc.env.items():
            patch.setenv(name, value)
        kdc.add_user("deploy", "s3cret")
        kdc.add_user("sensitive", "s3cret", "-allow_forwardable")
        kdc.add_service("HTTP/127.0.0.1")
        yield kdc


def delegated(server):
    """Whose ticket the server was handed."""
    credentials = server.last_login._context.delegated_creds
    return credentials and str(credentials.name)


@pytest.mark.parametrize(
    "user", ["deploy", "deploy@example.test", "deploy@mail.example.org", "EXAMPLE\\deploy"]
)
async def test_the_realm_decides_however_the_user_is_written(kdc, serve, user):
    server, data = serve(kerberos="Negotiate"), os.urandom(500_000)
    assert await echo(server, data, **LOGIN | {"user": user}) == data
    assert server.last_login.client_principal == f"deploy@{REALM}"
    assert not delegated(server)


async def test_over_https(kdc, serve, authority):
    server = serve("valid", kerberos="Negotiate")
    assert await echo(server, **LOGIN, cacert=str(authority.path)) == b"hello"


async def test_a_host_that_has_turned_negotiate_off(kdc, serve):
    assert await echo(serve(kerberos="Kerberos"), **LOGIN) == b"hello"


async def test_a_host_whose_http_principal_is_another_accounts(kdc, serve):
    server = serve(address="127.0.0.2", kerberos="Negotiate")
    kdc.add_service("HTTP/127.0.0.2", known_to_servers=False)
    with pytest.raises(AuthenticationError, match="belongs to another account"):
        await echo(server, **LOGIN)
    kdc.add_service("host/127.0.0.2")
    assert await echo(server, **LOGIN) == b"hello"


async def test_a_password_gives_a_ticket_to_delegate(kdc, serve):
    server = serve(kerberos="Negotiate")
    assert await echo(server, **LOGIN, kerberos_delegation=True) == b"hello"
    assert delegated(server) == f"deploy@{REALM}"


@pytest.mark.parametrize("user", [None, "deploy@example.test"])
async def test_a_cached_ticket_is_delegated_only_if_it_is_forwardable(kdc, serve, user):
    server, login = serve(kerberos="Negotiate"), LOGIN | {"user": user, "password": None}
    kdc.call("kinit", "-F", "deploy", input="s3cret\n")
    assert await echo(server, **login) == b"hello"
    with pytest.raises(AuthenticationError, match="kinit -f"):
        await echo(server, **login, kerberos_delegation=True)
    kdc.call("kinit", "-f", "deploy", input="s3cret\n")
    assert await echo(server, **login, kerberos_delegation=True) == b"hello"
    assert delegated(server) == f"deploy@{REALM}"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"password": "mistyped"}, "Check the password"),
        ({"user": "nobody"}, "Check 'user' and 'realm'"),
        ({"realm": REALM.lower()}, "in capitals"),
        ({"host": "localhost"}, "HTTP/localhost is not known"),
        ({"user": "sensitive", "kerberos_delegation": True}, "cannot be delegated"),
    ],
)
async def test_a_refusal_names_its_cause(kdc, serve, changes, message):
    server = serve(kerberos="Negotiate")
    with pytest.raises(AuthenticationError, match=message) as raised:
        await echo(server, **LOGIN | changes)
    assert (LOGIN | changes)["password"] not in str(raised.value)
    assert server.logins == 0

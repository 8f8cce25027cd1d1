"""What is particular to a Kerberos login: its principal, delegation, and what its errors mean."""

import importlib.util

import spnego

from transports.errors import AuthenticationError
from transports.options import WinrmOptions

# By a part of what MIT's or Heimdal's library says, in lower case.
_ADVICE = {
    ("clock skew",): "Set the clocks of the controller, the host and the domain controller",
    ("cannot find kdc", "cannot contact any kdc", "unable to reach any kdc"): (
        "Check that 'realm' is in capitals, and that DNS or krb5.conf names a KDC for {realm}"
    ),
    ("server not found", "server krbtgt", "server http/"): (
        "'host' must be the name in the host's principal, and HTTP/{host} is not known. "
        "An address or an alias will not do"
    ),
    ("client '", "client not found"): "Check 'user' and 'realm'",
    ("revoked",): "The account is locked or disabled",
    ("password has expired",): "Change the password",
}


class TicketRefusedError(AuthenticationError):
    def __init__(self, where: str, user: str | None) -> None:
        super().__init__(
            f"{where} refused the Kerberos ticket of {user or 'the cached login'}, which the KDC "
            "had issued: the account may not use WinRM, the host's clock is wrong, or the host's "
            "principal belongs to another account"
        )


def check_installed() -> None:
    if not all(map(importlib.util.find_spec, ("gssapi", "krb5"))):
        raise AuthenticationError(
            "The winrm option 'realm' needs orch's Kerberos extra: install 'orch-fleet[kerberos]'"
        )


def principal(user: str, realm: str) -> str:
    """`realm` decides. What Windows writes after an @ is a DNS name, which a KDC may not know."""
    name = user.rpartition("\\")[2].partition("@")[0]
    return f"{name}@{realm}"


def check_delegated(context: spnego.ContextProxy) -> None:
    """The library would go on without a word, and the second hop would fail much later."""
    if not context.context_attr & spnego.ContextReq.delegate:
        raise AuthenticationError(
            "The Kerberos ticket cannot be delegated. Get it with 'kinit -f', and check that the "
            "account is not marked as sensitive or in Protected Users"
        )


def advice(error: str, options: WinrmOptions) -> str:
    for signs, text in _ADVICE.items():
        if any(sign in error.lower() for sign in signs):
            return text.format(realm=options.realm, host=options.host)
    secret = "password" if options.password else "ticket (klist)"
    return f"Check the {secret}, and that HTTP/{options.host} is the host's principal"

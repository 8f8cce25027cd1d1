"""What a master's log tells: how far the login is, how it got in, or why it did not."""

import base64
import re
from contextlib import suppress
from pathlib import Path

from transports.base import Admission, PublicKey
from transports.errors import (
    AuthenticationError,
    HostIdentityError,
    TransportError,
    UnreachableError,
)
from transports.ssh.errors import TurnedAwayError
from transports.ssh.identity import public_key_of, read_certificate, read_identity

_METHOD = "debug1: Next authentication method: "
_KEY = r"(.*) (\S+) SHA256:([A-Za-z0-9+/]{43})(.*)"
_NOISE = (
    "debug",
    "OpenSSH_",
    "Authenticated ",
    "Transferred: ",
    "Bytes per ",
    "@@",
    "Warning: Perm",
)
_TAIL = 1 << 18


class Log:
    def __init__(self, folder: Path) -> None:
        self._text = _tail(folder / "log")
        # A ProxyCommand's complaints, or a wrapper's.
        self._stderr = " ".join(_tail(folder / "stderr").split())[-1000:]

    @property
    def host_may_be_asking(self) -> bool:
        """Before this, a question comes from ssh itself or from a ProxyCommand."""
        return any(_METHOD + method in self._text for method in ("password", "keyboard-inter"))

    @property
    def has_begun_authentication(self) -> bool:
        return "debug1: SSH2_MSG_SERVICE_ACCEPT received" in self._text

    @property
    def has_first_factor(self) -> bool:
        return "with partial success" in self._text

    @property
    def ran_out_of_tries(self) -> bool:
        return "too many authentication failures" in self._text.lower()

    def last_words(self) -> str:
        lines = [line for line in self._text.splitlines() if line and not line.startswith(_NOISE)]
        return " ".join(" ".join(lines[-4:]).split())[-1000:].rstrip(".")

    def admission(self, user: str, *, password_was_sent: bool) -> Admission:
        last_method = self._text.rpartition(_METHOD)[2].partition("\n")[0]
        by_password = password_was_sent and last_method != "publickey"
        accepted = re.findall(f"^debug1: Server accepts key: {_KEY}$", self._text, re.MULTILINE)
        by_key = not by_password and (last_method == "publickey" or self.has_first_factor)
        key = _public_key(*accepted[-1][:3]) if accepted and by_key else None
        spare = [
            _public_key(name, kind, digest)
            for name, kind, digest, source in re.findall(
                f"^debug1: Will attempt key: {_KEY}$", self._text, re.MULTILINE
            )
            if "agent" in source or _can_sign(name)
        ]
        return Admission(user, key, by_password, tuple(each for each in spare if each != key))

    def failure(self, user: str, address: str) -> TransportError:
        said = self.last_words()
        if self.has_begun_authentication:
            return AuthenticationError(f"Authentication failed for {user}@{address}: {said}")
        if "debug1: Server host " in self._text and not re.search("^Connection ", said):
            if "strict checking" in said and "is known for" in said:
                said += ". Add it to known_hosts, pass --accept-new-host-keys, "
                said += "or set 'host-key-check: accept-new'"
            return HostIdentityError(f"The host key of {address} is refused: {said}")
        if "Unable to negotiate" in said:
            return TransportError(f"Could not agree on encryption with {address}: {said}")
        message = f"Could not connect to {address}: {'. '.join(filter(None, [said, self._stderr]))}"
        dropped = re.search("exchange_identification|Connection (closed|reset) by", said)
        return (TurnedAwayError if dropped and not self._stderr else UnreachableError)(message)


def _tail(path: Path) -> str:
    with suppress(OSError), path.open("rb") as file:
        file.seek(max(0, file.seek(0, 2) - _TAIL))
        return file.read().decode(errors="replace").replace("\r", "")
    return ""


def _public_key(name: str, kind: str, fingerprint: str) -> PublicKey:
    key = PublicKey(base64.b64decode(f"{fingerprint}=").hex())
    if kind.endswith("-CERT"):
        for certificate in filter(None, map(read_certificate, (name, f"{name}-cert.pub"))):
            if (certified := public_key_of(certificate.public_data)).digest == key.digest:
                return certified
    return key


def _can_sign(path: str) -> bool:
    with suppress(AuthenticationError):
        return read_identity(path).can_sign
    return False

"""Failures after which something else is tried."""

from transports.errors import TransportError, UnreachableError


class NoConnectionError(UnreachableError):
    """The host was never heard from, which is what ConnectionAttempts counts."""


class TurnedAwayError(UnreachableError):
    """The host hung up before the handshake, and may take another attempt."""


class SessionRefusedError(TransportError):
    """No command was started. The connection may have reached sshd's MaxSessions."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"The host refused a session: {reason}")


class BeyondAsyncsshError(Exception):
    """A login failed in a way that the `ssh` program might get past."""

    def __init__(self, failure: TransportError, *, password_was_sent: bool) -> None:
        self.failure = failure
        self.password_was_sent = password_was_sent

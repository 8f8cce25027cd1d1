"""The ways in which reaching a host fails. Kinds and issue codes are Bolt's where it has them."""


class TransportError(Exception):
    kind = "puppetlabs.tasks/connect-error"
    issue_code = "CONNECT_ERROR"


class UnreachableError(TransportError):
    """No connection came about: no such name, no route, a closed port or no answer."""


class AuthenticationError(TransportError):
    issue_code = "AUTH_ERROR"


class HostIdentityError(TransportError):
    """The host's key or certificate is unknown, changed or invalid."""

    issue_code = "HOST_KEY_ERROR"


class ConnectionLostError(TransportError):
    """The connection broke or went silent after it had come about."""

    kind = "orch/connection-lost"
    issue_code = "CONNECTION_LOST"


class EscalationError(TransportError):
    """`run-as` was refused, so the command never started."""

    kind = "puppetlabs.tasks/escalate-error"

    def __init__(self, message: str, issue_code: str) -> None:
        super().__init__(message)
        self.issue_code = issue_code


class FileError(TransportError):
    """A file or folder could not be read, written or removed."""

    kind = "puppetlabs.tasks/task_file_error"

    def __init__(self, message: str, issue_code: str) -> None:
        super().__init__(message)
        self.issue_code = issue_code

"""Message encryption over HTTP, framed as in [MS-WSMV] 2.2.9.1."""

import re

import spnego
from spnego.exceptions import SpnegoError

_BOUNDARY = b"--Encrypted Boundary"
_PART_HEAD = re.compile(
    rb"--Encrypted Boundary\r\n\s*Content-Type: ?[\w/-]+\r\n"
    rb"\s*OriginalContent: ?[^\r\n]{0,200}Length=(\d{1,9})\r\n"
    rb"--Encrypted Boundary\r\n\s*Content-Type: ?application/octet-stream\r\n",
    re.IGNORECASE,
)
_TLS_RECORD = 16384


class SealError(Exception):
    """A reply does not bear the seal of this login."""


class Seal:
    def __init__(self, context: spnego.ContextProxy, scheme: str) -> None:
        """`scheme` is that of the login's Authorization header."""
        self._context = context
        self._credssp = scheme == "CredSSP"
        name = "SPNEGO" if scheme == "Negotiate" else scheme
        self._protocol = f"application/HTTP-{name}-session-encrypted"

    def wrap(self, message: bytes) -> tuple[str, bytes]:
        """The content type and the body that carry a message."""
        size = _TLS_RECORD if self._credssp else len(message)
        parts = [self._wrap_part(message[at : at + size]) for at in range(0, len(message), size)]
        kind = "multipart/x-multi-encrypted" if len(parts) > 1 else "multipart/encrypted"
        return (
            f'{kind};protocol="{self._protocol}";boundary="Encrypted Boundary"',
            b"".join([*parts, _BOUNDARY, b"--\r\n"]),
        )

    def _wrap_part(self, part: bytes) -> bytes:
        header, data, padding = self._context.wrap_winrm(part)
        head = (
            f"--Encrypted Boundary\r\n\tContent-Type: {self._protocol}\r\n"
            "\tOriginalContent: type=application/soap+xml;charset=UTF-8;"
            f"Length={len(part) + padding}\r\n"
            "--Encrypted Boundary\r\n\tContent-Type: application/octet-stream\r\n"
        )
        return b"".join([head.encode(), len(header).to_bytes(4, "little"), header, data])

    def unwrap(self, body: bytes) -> bytes:
        parts = []
        at = 0
        while head := _PART_HEAD.match(body, at):
            at = body.find(_BOUNDARY, head.end())
            if at < 0:
                raise SealError("is cut short")
            sealed = body[head.end() : at]
            data_start = 4 + int.from_bytes(sealed[:4], "little")
            try:
                parts.append(self._context.unwrap_winrm(sealed[4:data_start], sealed[data_start:]))
            except (SpnegoError, ValueError):
                raise SealError("has a broken seal") from None
            if len(parts[-1]) != int(head[1]):
                raise SealError("has a broken seal")
        if not parts:
            raise SealError("is not encrypted")
        return b"".join(parts)

"""POSTs on one socket. It never reconnects, redirects or looks at the environment."""

from collections.abc import Mapping
from typing import NamedTuple

import h11
import trio

from transports.errors import ConnectionLostError
from transports.winrm.endpoint import Endpoint, Wire

SOAP = "application/soap+xml;charset=UTF-8"
_MAX_BODY = 1 << 20


class UnsentError(ConnectionLostError):
    """The socket broke before the request was whole, so the host cannot have acted on it."""


class Response(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes


class HttpSocket:
    def __init__(self, endpoint: Endpoint, wire: Wire) -> None:
        self._authority = endpoint.authority
        self._wire = wire
        self._socket = (wire.transport_stream if isinstance(wire, trio.SSLStream) else wire).socket
        self._http = h11.Connection(h11.CLIENT)

    def certificate(self) -> bytes | None:
        if isinstance(self._wire, trio.SSLStream):
            certificate: bytes | None = self._wire.getpeercert(binary_form=True)
            return certificate
        return None

    def is_open(self) -> bool:
        """Between requests, anything to read is the host's goodbye."""
        return self._http.our_state is h11.IDLE and not self._socket.is_readable()

    def close(self) -> None:
        self._socket.close()

    async def post(self, headers: Mapping[str, str], body: bytes = b"") -> Response:
        fields = {
            "Host": self._authority,
            "User-Agent": "orch",
            "Content-Type": SOAP,
            "Content-Length": str(len(body)),
            **headers,
        }
        try:
            request = h11.Request(method="POST", target="/wsman", headers=list(fields.items()))
            events = (request, h11.Data(body), h11.EndOfMessage())
            await self._wire.send_all(b"".join(self._http.send(event) or b"" for event in events))
        except (trio.BrokenResourceError, h11.LocalProtocolError):
            raise UnsentError(f"{self._authority} closed the connection") from None
        try:
            return await self._read_response()
        except trio.BrokenResourceError:
            raise ConnectionLostError(f"The connection to {self._authority} broke") from None
        except h11.RemoteProtocolError:
            closed = self._http.trailing_data[1]
            problem = "closed the connection" if closed else "did not answer in HTTP"
            raise ConnectionLostError(f"{self._authority} {problem}") from None

    async def _read_response(self) -> Response:
        status = 0
        headers: dict[str, str] = {}
        body = bytearray()
        while not isinstance(event := self._http.next_event(), h11.EndOfMessage):
            if event is h11.NEED_DATA:
                self._http.receive_data(bytes(await self._wire.receive_some(1 << 18)))
            elif isinstance(event, h11.Response):
                status = event.status_code
                for raw_name, raw_value in event.headers:
                    name, value = raw_name.decode(), raw_value.decode("latin-1")
                    headers[name] = f"{headers[name]}, {value}" if name in headers else value
            elif isinstance(event, h11.Data):
                body += event.data
                if len(body) > _MAX_BODY:
                    raise ConnectionLostError(f"{self._authority} sent a reply of more than 1 MiB")
        if self._http.our_state is h11.DONE and self._http.their_state is h11.DONE:
            self._http.start_next_cycle()
        return Response(status, headers, bytes(body))

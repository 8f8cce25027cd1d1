"""Requests to one host, each on a logged-in socket that nothing else is using.

A request is sent again only if the host cannot have acted on it, or if acting twice does no harm.
That rules out even a poll, whose lost reply may have held output.
"""

import uuid
from dataclasses import dataclass
from xml.etree.ElementTree import Element

import trio

from transports.errors import ConnectionLostError, UnreachableError
from transports.options import WinrmOptions
from transports.winrm import replies
from transports.winrm.endpoint import Endpoint
from transports.winrm.faults import TooLargeError, read_fault
from transports.winrm.http import HttpSocket, Response, UnsentError
from transports.winrm.login import Login
from transports.winrm.replies import BadReplyError
from transports.winrm.requests import WsmanRequest
from transports.winrm.sealing import Seal, SealError

_LOGIN_SECONDS = 60
_REPLY_MARGIN_SECONDS = 15
# Windows hangs up after two idle minutes, and a firewall may forget a socket without a word.
_MAX_IDLE_SECONDS = 50
# Windows' default today, its default before 2012, and the least that it can be set to.
_ENVELOPE_SIZES = (500 * 1024, 150 * 1024, 32 * 1024)
_ENVELOPE_OVERHEAD = 12 * 1024  # The SOAP header, and the framing of each CredSSP record.


@dataclass
class _Link:
    socket: HttpSocket
    seal: Seal | None
    idle_since: float = 0
    has_served: bool = False


class WsmanClient:
    def __init__(self, options: WinrmOptions) -> None:
        self._endpoint = Endpoint(options)
        self._login = Login(options, self._endpoint)
        self._connect_timeout = options.connect_timeout
        self._idle: list[_Link] = []
        self._envelope_sizes: tuple[int, ...] = _ENVELOPE_SIZES

    @property
    def stdin_size(self) -> int:
        """How many bytes fit one request, in base64."""
        return (self._envelope_sizes[0] - _ENVELOPE_OVERHEAD) // 4 * 3

    def fit_below(self, refused: int) -> bool:
        """Lower `stdin_size` after that many bytes were too many. False if it cannot be done."""
        while self.stdin_size >= refused and len(self._envelope_sizes) > 1:
            self._envelope_sizes = self._envelope_sizes[1:]
        return self.stdin_size < refused

    async def connect(self) -> None:
        self._put_back(await self._open_link())

    def close(self) -> None:
        while self._idle:
            self._idle.pop().socket.close()

    async def call(self, request: WsmanRequest) -> Element:
        try:
            return await self._exchange(self._take_idle() or await self._reconnect(), request)
        except ConnectionLostError as error:
            if not (request.repeatable or isinstance(error, UnsentError)):
                raise
        return await self._exchange(await self._reconnect(), request)

    def _take_idle(self) -> _Link | None:
        while self._idle:
            link = self._idle.pop()
            if link.socket.is_open() and trio.current_time() < link.idle_since + _MAX_IDLE_SECONDS:
                return link
            link.socket.close()
        return None

    def _put_back(self, link: _Link) -> None:
        link.idle_since = trio.current_time()
        self._idle.append(link)

    async def _reconnect(self) -> _Link:
        try:
            return await self._open_link()
        except UnreachableError as error:
            raise ConnectionLostError(f"The connection was lost. {error}") from None

    async def _open_link(self) -> _Link:
        where = self._endpoint.authority
        with trio.move_on_after(self._connect_timeout) as dialing:
            socket = HttpSocket(self._endpoint, await self._endpoint.dial())
        if dialing.cancelled_caught:
            raise UnreachableError(f"{where} did not answer within {self._connect_timeout:g} s")
        try:
            with trio.move_on_after(self._connect_timeout) as waiting:

                def answered() -> None:
                    waiting.deadline = trio.current_time() + _LOGIN_SECONDS

                return _Link(socket, await self._login.perform(socket, answered))
            raise UnreachableError(f"{where} did not answer the login in time")
        except BaseException as error:
            socket.close()
            if isinstance(error, ConnectionLostError):
                hint = "" if socket.certificate() else ". If that port speaks TLS, set 'ssl: true'"
                raise UnreachableError(f"{error} during the login{hint}") from None
            raise

    async def _exchange(self, link: _Link, request: WsmanRequest) -> Element:
        message_id = uuid.uuid4()
        try:
            response = await self._post(link, request, message_id)
            reply = self._read(link, response)
            fault = reply.find("Body/Fault")
            # A fault about a request that the host could not read relates to nothing.
            answers = reply.findtext("Header/RelatesTo", "").strip().lower()
            if fault is None and answers != f"uuid:{message_id}":
                raise BadReplyError("answers another request")
        except BaseException:
            # The cipher's state is unknown, so the login ends with the socket.
            link.socket.close()
            raise
        link.has_served = True
        self._put_back(link)
        if fault is not None:
            raise read_fault(fault)
        return reply

    async def _post(self, link: _Link, request: WsmanRequest, message_id: uuid.UUID) -> Response:
        headers = dict(self._login.headers)
        body = request.envelope(self._endpoint.url, message_id)
        if link.seal is not None:
            headers["Content-Type"], body = link.seal.wrap(body)
        seconds = request.seconds + _REPLY_MARGIN_SECONDS
        with trio.move_on_after(seconds):
            return await link.socket.post(headers, body)
        raise ConnectionLostError(f"{self._endpoint.authority} did not answer for {seconds} s")

    def _read(self, link: _Link, response: Response) -> Element:
        if response.status == 413:
            raise TooLargeError("A request exceeds the host's MaxEnvelopeSizekb")
        if link.has_served and response.status in (400, 401) and not response.body:
            # The login has expired with its ticket, or was dropped: the request was never read.
            raise UnsentError(f"{self._endpoint.authority} has forgotten the login")
        if response.status not in (200, 400, 500) or not response.body:
            raise self._login.refusal(response)
        try:
            return replies.parse(link.seal.unwrap(response.body) if link.seal else response.body)
        except SealError as error:
            raise BadReplyError(f"{error} (HTTP {response.status})") from None

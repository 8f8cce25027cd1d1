"""Reading a host's XML, which is untrusted. Elements go by their local names."""

import base64
import re
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from transports.base import Output, Stream
from transports.errors import ConnectionLostError

_MAX_ELEMENTS = 20_000


class BadReplyError(ConnectionLostError):
    def __init__(self, problem: str) -> None:
        super().__init__(f"The host's WinRM reply {problem}")


def parse(xml: bytes) -> Element:
    builder = TreeBuilder()
    elements = 0

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal elements
        elements += 1
        if elements > _MAX_ELEMENTS:
            raise BadReplyError("has too many elements")
        builder.start(name.rpartition(":")[2], attributes)

    def refuse_doctype(*_: object) -> None:
        raise BadReplyError("declares a document type")

    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartDoctypeDeclHandler = refuse_doctype
    parser.StartElementHandler = start
    parser.EndElementHandler = lambda name: builder.end(name.rpartition(":")[2])
    parser.CharacterDataHandler = builder.data
    try:
        parser.Parse(xml, True)
    except (expat.ExpatError, ValueError, LookupError):
        raise BadReplyError("is not XML") from None
    return builder.close()


def shell_id(reply: Element) -> str:
    selector = reply.findtext("Body//Selector[@Name='ShellId']")
    return _identifier(selector or reply.findtext("Body//ShellId"), "shell")


def command_id(reply: Element) -> str:
    return _identifier(reply.findtext("Body//CommandId"), "command")


def _identifier(text: str | None, kind: str) -> str:
    identifier = (text or "").strip()
    if not re.fullmatch(r"[!-~]{1,200}", identifier):
        raise BadReplyError(f"names no {kind}")
    return identifier


def output(reply: Element) -> list[Output]:
    try:
        pieces = [
            Output(Stream(node.get("Name", "")), base64.b64decode(text, validate=True))
            for node in reply.iterfind("Body/ReceiveResponse/Stream")
            if (text := "".join((node.text or "").split()))
        ]
    except ValueError:
        raise BadReplyError("holds malformed output") from None
    return pieces


def exit_code(reply: Element) -> int | None:
    """None while the command runs. Unsigned, although hosts send either form."""
    state = reply.find("Body/ReceiveResponse/CommandState")
    if state is None or not state.get("State", "").endswith("/Done"):
        return None
    code = state.findtext("ExitCode", "").strip()
    if not re.fullmatch(r"-?[0-9]{1,10}", code) or not -(1 << 31) <= int(code) < 1 << 32:
        raise BadReplyError("has no valid exit code")
    return int(code) & 0xFFFFFFFF

"""WS-Man's envelopes and Windows' faults."""

import re
import uuid
from xml.etree import ElementTree
from xml.sax.saxutils import escape

NAMESPACES = {
    "s": "http://www.w3.org/2003/05/soap-envelope",
    "a": "http://schemas.xmlsoap.org/ws/2004/08/addressing",
    "x": "http://schemas.xmlsoap.org/ws/2004/09/transfer",
    "w": "http://schemas.dmtf.org/wbem/wsman/1/wsman.xsd",
    "rsp": "http://schemas.microsoft.com/wbem/wsman/1/windows/shell",
}
ANONYMOUS = f"{NAMESPACES['a']}/role/anonymous"

# Name: who is at fault, SOAP subcode, Windows' code and the gist of its message.
FAULTS = {
    "timed out": ("Receiver", "TimedOut", 2150858793, "The operation ran past OperationTimeout."),
    "bad timeout": ("Sender", "SchemaValidationError", 2150858767, "The timeout is malformed."),
    "bad request": ("Sender", "SchemaValidationError", 2150858817, "The SOAP XML is not valid."),
    "bad action": ("Sender", "ActionNotSupported", 2150858801, "The action is not supported."),
    "no shell": ("Sender", "InvalidSelectors", 2150858843, "The shell was not found."),
    "no command": ("Sender", "InvalidParameter", 87, "The parameter is incorrect."),
    "no program": ("Receiver", "InternalError", 2147942402, "The file was not found."),
    "long line": ("Receiver", "InternalError", 2147942606, "The filename is too long."),
    "busy": ("Receiver", "InternalError", 170, "The requested resource is in use."),
    "key deleted": ("Receiver", "InternalError", 2147943418, "The key is marked for deletion."),
    "aborted": ("Receiver", "InternalError", 995, "The I/O operation has been aborted."),
    "denied": ("Sender", "AccessDenied", 5, "Access is denied."),
    "shells": ("Receiver", "InternalError", 2150859173, "This user has too many shells."),
    "operations": ("Receiver", "InternalError", 2150859174, "This user has too many operations."),
    "users": ("Receiver", "InternalError", 2150859179, "Too many users have shells."),
}


class Fault(Exception):
    """Made from a key of FAULTS."""

    def reply(self, request_id):
        side, subcode, code, text = FAULTS[self.args[0]]
        body = (
            f"<s:Fault><s:Code><s:Value>s:{side}</s:Value>"
            f"<s:Subcode><s:Value>w:{subcode}</s:Value></s:Subcode></s:Code>"
            f'<s:Reason><s:Text xml:lang="en-US">{text}</s:Text></s:Reason><s:Detail>'
            '<f:WSManFault xmlns:f="http://schemas.microsoft.com/wbem/wsman/1/wsmanfault"'
            f' Code="{code}" Machine="lab"><f:Message>{text}</f:Message></f:WSManFault>'
            "</s:Detail></s:Fault>"
        )
        return envelope("http://schemas.dmtf.org/wbem/wsman/1/wsman/fault", request_id, body)


class Request:
    def __init__(self, message):
        try:
            self._root = ElementTree.fromstring(message)
        except ElementTree.ParseError:
            raise Fault("bad request") from None
        self.id = self.text("a:MessageID")
        self.action = self.text("a:Action")
        self.operation = self.action.rpartition("/")[2]
        self.options = {option.get("Name"): option.text for option in self.all("w:Option")}

    def all(self, path):
        return self._root.findall(f".//{path}", NAMESPACES)

    def one(self, path):
        if not (found := self.all(path)):
            raise Fault("bad request")
        return found[0]

    def text(self, path):
        return self._root.findtext(f".//{path}", "", NAMESPACES)

    @property
    def timeout(self):
        duration = self.text("w:OperationTimeout") or "PT60S"
        if not (match := re.fullmatch(r"PT(?=.)(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?", duration)):
            raise Fault("bad timeout")
        return 60 * int(match[1] or 0) + float(match[2] or 0)


def envelope(action, request_id, body):
    namespaces = " ".join(f'xmlns:{prefix}="{name}"' for prefix, name in NAMESPACES.items())
    return (
        f'<s:Envelope xml:lang="en-US" {namespaces}><s:Header><a:Action>{action}</a:Action>'
        f"<a:MessageID>uuid:{uuid.uuid4()}</a:MessageID><a:To>{ANONYMOUS}</a:To>"
        f"<a:RelatesTo>{escape(request_id)}</a:RelatesTo></s:Header>"
        f"<s:Body>{body}</s:Body></s:Envelope>"
    ).encode()

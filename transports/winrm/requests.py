"""The six requests of a remote shell."""

import base64
import re
import uuid
from collections.abc import Mapping
from typing import Any, NamedTuple

import xmltodict
from winrm.protocol import Protocol

from transports.errors import TransportError

_SHELL = "http://schemas.microsoft.com/wbem/wsman/1/windows/shell"
_TRANSFER = "http://schemas.xmlsoap.org/ws/2004/09/transfer"
# How long a shell outlives a controller that was killed or cut off.
_IDLE_SECONDS = 600
_POLL_SECONDS = 20
_NOT_IN_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
_PROGRAM = re.compile(r'\s*((?:"[^"]*"?|[^\s"])*)\s*(.*)', re.DOTALL)
# Only its headers are used. Unlike the other transports, this one asks for no credentials.
_PROTOCOL = Protocol("", transport="kerberos")


class WsmanRequest(NamedTuple):
    action: str
    shell_id: str | None
    body: Mapping[str, Any]
    options: Mapping[str, str] = {}
    seconds: int = 60
    """How long the host may take. 60 is the most that Windows allows by default."""
    repeatable: bool = False
    """Whether it does no harm if the host gets it twice."""

    def envelope(self, url: str, message_id: uuid.UUID) -> bytes:
        envelope = _PROTOCOL.build_wsman_header(
            self.action, f"{_SHELL}/cmd", self.shell_id, message_id
        )
        header = envelope["env:Header"]
        header["a:To"] = url
        header["w:OperationTimeout"] = f"PT{self.seconds}S"
        if self.options:
            options = [{"@Name": name, "#text": value} for name, value in self.options.items()]
            header["w:OptionSet"] = {"w:Option": options}
        text: str = xmltodict.unparse({"env:Envelope": {**envelope, "env:Body": self.body}})
        return text.encode()


def create(proposed_id: str) -> WsmanRequest:
    shell = {
        "@ShellId": proposed_id,
        "rsp:InputStreams": "stdin",
        "rsp:OutputStreams": "stdout stderr",
        "rsp:IdleTimeOut": f"PT{_IDLE_SECONDS}S",
    }
    options = {"WINRS_NOPROFILE": "FALSE", "WINRS_CODEPAGE": "65001"}
    return WsmanRequest(f"{_TRANSFER}/Create", None, {"rsp:Shell": shell}, options)


def command(shell_id: str, command_line: str) -> WsmanRequest:
    if found := _NOT_IN_XML.search(command_line):
        raise TransportError(f"WinRM cannot carry {found[0]!r} in a command line")
    words = _PROGRAM.match(command_line)
    assert words is not None
    line = {"rsp:Command": words[1]}
    if words[2]:
        line["rsp:Arguments"] = words[2]
    # Always through cmd.exe. Newer hosts ignore a request to skip it, and older ones then search
    # no PATH, so that `powershell.exe` is not found.
    options = {"WINRS_CONSOLEMODE_STDIN": "FALSE", "WINRS_SKIP_CMD_SHELL": "FALSE"}
    return WsmanRequest(f"{_SHELL}/Command", shell_id, {"rsp:CommandLine": line}, options)


def send(shell_id: str, command_id: str, data: bytes, *, end: bool) -> WsmanRequest:
    stream = {
        "@Name": "stdin",
        "@CommandId": command_id,
        "@End": "true" if end else "false",
        "#text": base64.b64encode(data).decode(),
    }
    return WsmanRequest(f"{_SHELL}/Send", shell_id, {"rsp:Send": {"rsp:Stream": stream}})


def receive(shell_id: str, command_id: str) -> WsmanRequest:
    body = {"rsp:DesiredStream": {"@CommandId": command_id, "#text": "stdout stderr"}}
    return WsmanRequest(f"{_SHELL}/Receive", shell_id, {"rsp:Receive": body}, seconds=_POLL_SECONDS)


def terminate(shell_id: str, command_id: str) -> WsmanRequest:
    body = {"@CommandId": command_id, "rsp:Code": f"{_SHELL}/signal/terminate"}
    return WsmanRequest(f"{_SHELL}/Signal", shell_id, {"rsp:Signal": body}, repeatable=True)


def delete(shell_id: str) -> WsmanRequest:
    return WsmanRequest(f"{_TRANSFER}/Delete", shell_id, {}, repeatable=True)

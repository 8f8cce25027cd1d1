"""The remote shell operations of WS-Man, with Windows' limits."""

import base64
import re
import threading

from tests.lab.windows.commands import Shell
from tests.lab.windows.soap import ANONYMOUS, NAMESPACES, Fault, Request, envelope

SHELL = NAMESPACES["rsp"]
LONGEST_LINE = 32767
LONGEST_CMD_LINE = 8191
REPLY_OVERHEAD = 2048


class ShellService:
    """Answers SOAP messages by running commands on `machine`, within `settings`."""

    def __init__(self, machine, settings):
        self.shells = {}
        self.operations = []
        self.command_lines = []
        self.busy_sends = 0
        self._machine = machine
        self._settings = settings
        self._lock = threading.Lock()
        self._busy = 0

    def answer(self, message):
        """The operation's name, the HTTP status and the reply."""
        name = request_id = ""
        try:
            request = Request(message)
            name, request_id = request.operation, request.id
            self.operations.append(name)
            body = self._perform(request)
        except Fault as fault:
            return name, 500, fault.reply(request_id)
        return name, 200, envelope(f"{request.action}Response", request_id, body)

    def close(self):
        while self.shells:
            self.shells.popitem()[1].close()

    def _perform(self, request):
        operations = {
            "Create": self._create,
            "Command": self._command,
            "Send": self._send,
            "Receive": self._receive,
            "Signal": self._signal,
            "Delete": self._delete,
        }
        if request.operation not in operations:
            raise Fault("bad action")
        if fault := self._settings.faults.get(request.operation):
            raise Fault(fault)
        if queued := self._settings.next_faults.get(request.operation):
            raise Fault(queued.pop(0))
        seconds = min(request.timeout, self._settings.max_timeout)
        with self._lock:
            if self._busy >= self._settings.max_operations:
                raise Fault("operations")
            self._busy += 1
        try:
            return operations[request.operation](request, seconds)
        finally:
            with self._lock:
                self._busy -= 1

    def _shell(self, request):
        if not (shell := self.shells.get(request.text("w:Selector[@Name='ShellId']"))):
            raise Fault("no shell")
        return shell

    def _command_of(self, request, element):
        if not (command := self._shell(request).commands.get(element.get("CommandId"))):
            raise Fault("no command")
        return command

    def _create(self, request, _):
        shell = Shell(
            self._machine,
            {item.get("Name"): item.text or "" for item in request.all("rsp:Variable")},
            codepage=request.options.get("WINRS_CODEPAGE", 437),
            folder=request.text("rsp:WorkingDirectory"),
        )
        with self._lock:
            if len(self.shells) >= self._settings.max_shells:
                raise Fault("shells")
            self.shells[shell.id] = shell
        return (
            f"<x:ResourceCreated><a:Address>{ANONYMOUS}</a:Address><a:ReferenceParameters>"
            f"<w:ResourceURI>{SHELL}/cmd</w:ResourceURI><w:SelectorSet>"
            f'<w:Selector Name="ShellId">{shell.id}</w:Selector>'
            "</w:SelectorSet></a:ReferenceParameters></x:ResourceCreated>"
            f"<rsp:Shell><rsp:ShellId>{shell.id}</rsp:ShellId></rsp:Shell>"
        )

    def _command(self, request, _):
        shell = self._shell(request)
        words = [request.one("rsp:Command"), *request.all("rsp:Arguments")]
        line = " ".join(word.text or "" for word in words)
        self.command_lines.append(line)
        if len(line) >= LONGEST_LINE:
            raise Fault("long line")
        if request.options.get("WINRS_SKIP_CMD_SHELL", "").upper() == "TRUE":
            # As on the older hosts that honour this at all, the PATH is not searched.
            if not re.match(r'\s*"?[A-Za-z]:\\', line):
                raise Fault("no program")
        elif len(line) > LONGEST_CMD_LINE:
            line = "cmd.exe /c echo The command line is too long.>&2& exit 1"  # Wine's would crash
        else:
            line = f"cmd.exe /c {line}"
        command = shell.start(line)
        return (
            f"<rsp:CommandResponse><rsp:CommandId>{command.id}</rsp:CommandId>"
            "</rsp:CommandResponse>"
        )

    def _send(self, request, seconds):
        for stream in request.all("rsp:Stream"):
            data = base64.b64decode(stream.text or "")
            end = stream.get("End", "").lower() == "true"
            command = self._command_of(request, stream)
            if command.is_busy:
                self.busy_sends += 1
                raise Fault("busy")
            if not command.send(data, end, seconds):
                raise Fault("timed out")
        return "<rsp:SendResponse/>"

    def _receive(self, request, seconds):
        command = self._command_of(request, request.one("rsp:DesiredStream"))
        largest = self._settings.max_envelope_kb * 1024
        largest = min(largest, int(request.text("w:MaxEnvelopeSize") or largest))
        if not (news := command.receive((largest - REPLY_OVERHEAD) * 3 // 4, seconds)):
            raise Fault("timed out")
        output, code = news
        owner = f'CommandId="{command.id}"'
        parts = [
            f'<rsp:Stream Name="{name}" {owner}>{base64.b64encode(data).decode()}</rsp:Stream>'
            for name, data in output.items()
            if data
        ]
        if code is None:
            parts.append(f'<rsp:CommandState {owner} State="{SHELL}/CommandState/Running"/>')
        else:
            if self._settings.signed_exit_codes and code >= 1 << 31:
                code -= 1 << 32
            parts += [f'<rsp:Stream Name="{name}" {owner} End="true"/>' for name in output]
            parts.append(
                f'<rsp:CommandState {owner} State="{SHELL}/CommandState/Done">'
                f"<rsp:ExitCode>{code}</rsp:ExitCode></rsp:CommandState>"
            )
        return f"<rsp:ReceiveResponse>{''.join(parts)}</rsp:ReceiveResponse>"

    def _signal(self, request, _):
        self._command_of(request, request.one("rsp:Signal")).kill()
        return "<rsp:SignalResponse/>"

    def _delete(self, request, _):
        shell = self._shell(request)
        self.shells.pop(shell.id, None)
        shell.close()
        return ""

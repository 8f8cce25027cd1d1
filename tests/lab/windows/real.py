"""A real Windows machine in the place of Wine, named by ORCH_TEST_WINDOWS."""

import base64
import contextlib
import os
import time
from urllib.parse import parse_qsl, unquote, urlsplit

import pytest

from tests.lab.parts import LabError
from tests.lab.windows.host import WindowsHost, as_bytes
from transports.powershell.supervisor import stdin_opener

VARIABLE = "ORCH_TEST_WINDOWS"
FORM = "winrm://USER:PASSWORD@HOST[:PORT][?ssl=false&ssl-verify=false&cacert=FILE]"
CHUNK = 96 * 1024


def real_windows_uri():
    return os.environ.get(VARIABLE)


class RealHost(WindowsHost):
    """Its methods go through plain pywinrm. What tests change on it stays changed."""

    transport = "winrm"

    def __init__(self, lab, name, uri):
        parts = urlsplit(uri)
        if parts.scheme != "winrm" or not (parts.hostname and parts.username and parts.password):
            raise LabError(f"{VARIABLE} must look like {FORM}")
        self.lab = lab
        self.name = name
        self.user = unquote(parts.username)
        self.password = unquote(parts.password)
        self.options = {"user": self.user, "password": self.password, "ssl": True}
        for key, value in parse_qsl(parts.query):
            self.options[key] = {"true": True, "false": False}.get(value, value)
        self.address = parts.hostname
        self.port = parts.port or (5986 if self.options["ssl"] else 5985)
        where = f"[{self.address}]" if ":" in self.address else self.address
        self.uri = f"winrm://{where}:{self.port}"
        self.endpoint = f"{'https' if self.options['ssl'] else 'http'}://{where}:{self.port}/wsman"

    @property
    def server(self):
        pytest.skip("this test needs the lab's own WinRM server")

    @property
    def machine(self):
        pytest.skip("this test starts programs inside Wine")

    def kill_commands(self):
        pytest.skip("this test needs the lab's own WinRM server")

    def path(self, _):
        pytest.skip("this test reaches into Wine's files")

    def read_bytes(self, path):
        script = f"[Convert]::ToBase64String([IO.File]::ReadAllBytes({_quoted(path)}))"
        return base64.b64decode(self.output(f"[Console]::Out.Write({script})"))

    def write(self, path, content):
        self.run(
            f"$file = [IO.FileInfo]{_quoted(path)}; $file.Directory.Create()\n"
            f"$text = [IO.StreamReader]::new((& {{{stdin_opener()}}})).ReadToEnd()\n"
            "$bytes = [Convert]::FromBase64String($text)\n"
            "[IO.File]::WriteAllBytes($file.FullName, $bytes)",
            input=base64.b64encode(as_bytes(content)),
        )

    def exists(self, path):
        return self.output(f"Test-Path -LiteralPath {_quoted(path)}") == "True"

    def remove(self, path):
        self.run(f"[IO.File]::Delete({_quoted(path)})")

    def _execute(self, line, input, timeout):
        from winrm.exceptions import WinRMOperationTimeoutError

        client = pywinrm_client(self)
        deadline = time.monotonic() + timeout
        shell = client.open_shell(codepage=65001)
        try:
            command = client.run_command(shell, line, console_mode_stdin=False)
            for start in range(0, len(input) or 1, CHUNK):
                last = start + CHUNK >= len(input)
                client.send_command_input(shell, command, input[start : start + CHUNK], end=last)
            stdout = stderr = b""
            while time.monotonic() < deadline:
                with contextlib.suppress(WinRMOperationTimeoutError):
                    out, err, code, done = client.get_command_output_raw(shell, command)
                    stdout, stderr = stdout + out, stderr + err
                    if done:
                        return code % (1 << 32), stdout, stderr
            raise LabError(f"{self.name}: a command took more than {timeout} seconds")
        finally:
            client.close_shell(shell)


def pywinrm_client(host, **changes):
    """pywinrm's own Protocol for a host. `changes` replace its arguments."""
    from winrm import Protocol  # late, since most tests never need it

    arguments = {
        "transport": "ntlm",
        "username": host.user,
        "password": host.password,
        "proxy": None,
        "ca_trust_path": host.options.get("cacert"),
        "server_cert_validation": "validate" if host.options.get("ssl-verify", True) else "ignore",
    }
    return Protocol(host.endpoint, **{**arguments, **changes})


def _quoted(path):
    """An expression for any text, with no quoting to get wrong."""
    encoded = base64.b64encode(str(path).encode()).decode()
    return f"([Text.Encoding]::UTF8.GetString([Convert]::FromBase64String('{encoded}')))"

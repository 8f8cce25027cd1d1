"""Windows hosts as tests see them."""

import base64
import subprocess

from tests.lab.parts import LabError
from tests.lab.windows.server import DOMAIN, PASSWORD, USER

PRELUDE = (
    "$ErrorActionPreference = 'Stop'; $ProgressPreference = 'SilentlyContinue'\n"
    "[Console]::OutputEncoding = [Text.UTF8Encoding]::new($false)\n"
    'trap { [Console]::Error.WriteLine("$_"); exit 1 }\n'
)


class WindowsHost:
    """What all kinds share. A subclass has `name` and `_execute(line, input, timeout)`."""

    def __repr__(self):
        return f"<Windows host {self.name} at {self.uri}>"

    def run(self, script, *, check=True, input="", timeout=120):
        """Run PowerShell and return its CompletedProcess; unless check=False, it must pass."""
        encoded = base64.b64encode((PRELUDE + script).encode("utf-16-le")).decode()
        options = "-NoProfile -NonInteractive -OutputFormat Text -EncodedCommand"
        return self._run(script, f"powershell.exe {options} {encoded}", check, input, timeout)

    def cmd(self, line, *, check=True, input="", timeout=120):
        """As `run`, for a line of cmd.exe, which starts several times sooner."""
        return self._run(line, f"cmd.exe /c {line}", check, input, timeout)

    def output(self, script, **options):
        """What a script prints, without the white space around it."""
        return self.run(script, **options).stdout.strip()

    def succeeds(self, script, **options):
        return self.run(script, check=False, **options).returncode == 0

    def read(self, path):
        return self.read_bytes(path).decode()

    def _run(self, shown, line, check, input, timeout):
        code, *streams = self._execute(line, as_bytes(input), timeout)
        stdout, stderr = (
            data.decode(errors="surrogateescape").replace("\r\n", "\n") for data in streams
        )
        if check and code:
            raise LabError(f"{self.name}: `{shown}` exited with {code}:\n{stdout}{stderr}")
        return subprocess.CompletedProcess(shown, code, stdout, stderr)


class WineHost(WindowsHost):
    """Its methods act inside Wine directly, not through WinRM, SSH or orch."""

    def __init__(self, name, machine, address):
        self.name = name
        self.machine = machine
        self.lab = machine.lab
        self.address = address
        self.port = machine.port

    def stop(self):
        self.machine.stop()

    def path(self, path):
        """Where this process can reach a file on C:."""
        return self.machine.windows_path(path)

    def read_bytes(self, path):
        return self.path(path).read_bytes()

    def write(self, path, content):
        """Write text or bytes, making the folders above."""
        file = self.path(path)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(as_bytes(content))

    def exists(self, path):
        return self.path(path).exists()

    def remove(self, path):
        self.path(path).unlink(missing_ok=True)

    def _execute(self, line, input, timeout):
        process = self.machine.launch(line, codepage=65001)
        stdout, stderr = process.communicate(input, timeout)
        return self.machine.exit_code(process), stdout, stderr


class WinrmHost(WineHost):
    """Made by `Lab.windows_host`."""

    transport = "winrm"
    user = f"{DOMAIN}\\{USER}"
    password = PASSWORD

    def __init__(self, name, machine, server):
        super().__init__(name, machine, server.address)
        self.server = server
        self.uri = f"winrm://{self.address}:{self.port}"
        self.endpoint = server.url
        # As an inventory's `winrm` section has them.
        self.options = {"user": self.user, "password": self.password, "ssl": bool(server.tls)}
        if server.tls:
            self.options["cacert"] = str(self.lab.authority.path)

    def kill_commands(self):
        """End all that runs in its WinRM shells, as a crash would."""
        for shell in list(self.server.service.shells.values()):
            shell.close()

    def stop(self):
        self.server.stop()
        super().stop()


class SshWindowsHost(WineHost):
    """Made by `Lab.windows_ssh_host`. `machine` has the sshd."""

    transport = "ssh"

    def __init__(self, name, machine):
        super().__init__(name, machine, machine.address)
        self.uri = machine.uri
        self.options = {"login-shell": "powershell"}


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content

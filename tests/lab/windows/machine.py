"""Where a Windows host's commands run: Wine, or a light stand-in for it."""

import functools
import shlex
import socket
import subprocess
import uuid
from pathlib import Path, PureWindowsPath

from tests.lab import cache
from tests.lab.host import Host, wait_until
from tests.lab.parts import SYSTEM_PATH, LabError
from tests.lab.relay import Relay, socket_inside
from tests.lab.windows import prefix

PREFIX = "/run/wine/prefix"
PROFILE = rf"C:\users\{prefix.USER}"
WINE_ENVIRONMENT = {**prefix.ENVIRONMENT, "WINEPREFIX": PREFIX, "LAB_FOLDER": PROFILE}
LAUNCH = ["wine", r"C:\windows\launch.exe"]
IN_DRIVE = [*prefix.FIXED_HEAP, "env", f"--chdir={PREFIX}/drive_c"]
# How Win32-OpenSSH hands a command to each DefaultShell.
ESCAPED = r"""$(printf %s "$SSH_ORIGINAL_COMMAND" | sed 's/"/\\"/g')"""
SSH_SHELLS = {
    "cmd": r"cmd.exe /c \"$SSH_ORIGINAL_COMMAND\"",
    "powershell": rf"powershell.exe -c \"{ESCAPED}\"",
}


class Machine(Host):
    """A Linux lab host with no sshd, on a network of its own that has only loopback."""

    def __init__(self, *args):
        super().__init__(*args)
        self._relays = []

    def start(self):
        self._boot(own_network=True)
        subprocess.run(
            [*self._enter(), "ip", "link", "set", "lo", "up"], env={"PATH": SYSTEM_PATH}, check=True
        )
        self._furnish()

    def stop(self):
        while self._relays:
            self._relays.pop().stop()
        super().stop()

    def reach(self, server):
        """Let the machine connect to a server on the lab's loopback (`address` and `port`)."""
        endpoint = (server.address, server.port)
        self._relays.append(Relay(endpoint, socket_inside(self._running_pid()), socket.socket))

    def _enter(self):
        return [*super()._enter(), "--net"]

    def _popen(self, argv, env, streams=subprocess.PIPE):
        return subprocess.Popen(
            [*self._enter(), *argv],
            env=env,
            bufsize=0,
            start_new_session=True,
            **dict.fromkeys(["stdin", "stdout", "stderr"], streams),
        )


class StandIn(Machine):
    """Answers every command by running one shell script, with the command line as $1."""

    def start(self, script):
        super().start()
        self._script = script

    def launch(self, line, env=None, **_):
        return self._popen(
            ["sh", "-c", self._script, "stand-in", line], {"PATH": SYSTEM_PATH, **(env or {})}
        )

    def exit_code(self, process):
        return process.wait()


class Wine(Machine):
    """A throwaway copy of the cached prefix, with its services running."""

    def __init__(self, *args):
        super().__init__(*args)
        self._status_files = {}

    def start(self):
        lower = Path("/opt/lab", prefix.prefix().relative_to(cache.SHARED))
        super().start()
        self.run(
            "mkdir /run/wine && mount -n -t tmpfs wine /run/wine && cd /run/wine &&"
            " mkdir upper work prefix status &&"
            f" mount -n -t overlay wine -o lowerdir={lower},upperdir=upper,workdir=work prefix"
        )
        boot = r"wineserver -p && { wine 'C:\windows\desktop.exe' & }"
        self._popen([*IN_DRIVE, "sh", "-c", boot], WINE_ENVIRONMENT, subprocess.DEVNULL).wait()
        wait_until(self.windows_path(r"C:\windows\desktop.ready").exists, f"Wine on {self.name}")

    def launch(self, line, env=None, codepage=437, folder=None):
        """Start a Windows command line, with pipes. Ask `exit_code` how it ended."""
        status = f"/run/wine/status/{uuid.uuid4()}"
        settings = {
            "LAB_LINE": line,
            "LAB_CODEPAGE": str(codepage),
            "LAB_FOLDER": folder or PROFILE,
            "LAB_STATUS": "\\\\?\\unix" + status.replace("/", "\\"),
        }
        process = self._popen([*IN_DRIVE, *LAUNCH], {**(env or {}), **WINE_ENVIRONMENT, **settings})
        self._status_files[process.pid] = self.path(status)
        return process

    def exit_code(self, process):
        """All 32 bits, unsigned. A process that was killed has 1, as after taskkill."""
        process.wait()
        try:
            return int(self._status_files.pop(process.pid).read_text())
        except (OSError, ValueError):
            return 1

    def windows_path(self, path):
        """Where this process can reach a file on C:, written with either slash and in any case."""
        path = PureWindowsPath(path)
        if path.anchor.upper() != "C:\\":
            raise LabError(f"{self.name}: {path} is not a whole path on C:")
        found = self.path(f"{PREFIX}/drive_c")
        for part in path.parts[1:]:
            entries = found.iterdir() if found.is_dir() else ()
            found = next((e for e in entries if e.name.lower() == part.lower()), found / part)
        return found

    def serve_ssh(self, shell, sshd_config=""):
        """Start an sshd that hands each command to a key of SSH_SHELLS."""
        settings = shlex.join(f"{name}={value}" for name, value in WINE_ENVIRONMENT.items())
        self.write(
            "/usr/local/bin/windows-shell",
            f'#!/bin/sh\nexport LAB_LINE="{SSH_SHELLS[shell]}"\n'
            f"exec {shlex.join(IN_DRIVE)} {settings} {shlex.join(LAUNCH)}\n",
            0o755,
        )
        self._sshd_config = f"ForceCommand exec /usr/local/bin/windows-shell\n{sshd_config}"
        self.start_sshd()
        inside = functools.partial(socket_inside, self.pid)
        self._relays.append(Relay((self.address, self.port), socket.socket(), inside))

"""A lab host: a real sshd in its own namespaces, on a throwaway copy of this machine's files."""

import contextlib
import os
import shlex
import signal
import subprocess
import time
from pathlib import Path, PurePosixPath

from tests.lab import cache
from tests.lab.packages import base_rpm_database
from tests.lab.parts import SYSTEM_PATH, LabError, find_program, require, why_missing
from tests.lab.systems import RELEASE_FILES, SYSTEMS

# Replaced by empty folders, so that a host has none of this machine's keys, tools or sources.
EMPTIED = {
    "/root": 0o700,
    "/home": 0o755,
    "/tmp": 0o1777,
    "/run": 0o755,
    "/etc/ssh": 0o755,
    "/etc/profile.d": 0o755,
    "/etc/sudoers.d": 0o755,
    "/etc/apt/apt.conf.d": 0o755,
    "/etc/apt/auth.conf.d": 0o755,
    "/etc/apt/sources.list.d": 0o755,
    "/etc/yum.repos.d": 0o755,
    "/etc/zypp": 0o755,
    "/usr/local/bin": 0o755,
    "/usr/local/sbin": 0o755,
    "/var/cache/dnf": 0o755,
    "/var/cache/zypp": 0o755,
    "/var/lib/apt/lists": 0o755,
    "/var/lib/rpm": 0o755,
    "/var/tmp": 0o1777,
}
REMOVED = [
    "/etc/apt/apt.conf",
    "/etc/apt/auth.conf",
    "/etc/apt/sources.list",
    "/etc/xdg/pip",
    "/usr/bin/facter",
    "/usr/bin/puppet",
]
# Root keeps its other powers; these would reach past the namespaces to the shared kernel.
DROPPED_CAPABILITIES = "-sys_time,-sys_module,-sys_boot,-sys_rawio,-net_admin,-syslog"

SSHD_DEFAULTS = """\
PidFile /run/sshd.pid
PermitRootLogin yes
PasswordAuthentication yes
KbdInteractiveAuthentication no
UsePAM no
UseDNS no
PrintMotd no
MaxSessions 200
Subsystem sftp internal-sftp
"""


def wait_until(condition, what, seconds=60):
    """Poll until `condition()` is true, and return its value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise LabError(f"gave up waiting for {what}")
        time.sleep(0.01)
    return value


class Host:
    """Made by `Lab.host`. Its methods act inside the host directly, not through SSH or orch."""

    def __init__(self, lab, name, address, hostname=None):
        self.lab = lab
        self.name = name
        self.address = address
        self.port = lab.port
        self.hostname = hostname or name
        self.host_key = lab.host_key
        self.pid = None
        self._holder = None
        self._process = None
        self._sshd_config = ""

    def __repr__(self):
        return f"<host {self.name} at {self.address}:{self.port}>"

    @property
    def uri(self):
        return f"ssh://{self.address}:{self.port}"

    def start(self, sshd_config="", os=None):
        self._boot()
        self._furnish()
        if os:
            self.pose_as(os)
        self._sshd_config = sshd_config
        self.start_sshd()

    def stop(self):
        """Pull the plug: every process of the host is killed and its files are gone."""
        if self._process is None:
            return
        if self._process.poll() is None:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self._holder or self._process.pid, signal.SIGKILL)
        self._process.wait()
        self._process = self._holder = self.pid = None

    def run(self, command, *, check=True, user=None, input="", timeout=120):
        """Run a shell command and return its CompletedProcess; unless check=False, it must pass."""
        become = ["runuser", "-u", user, "--"] if user else []
        restrain = ["setpriv", f"--bounding-set={DROPPED_CAPABILITIES}"]
        done = subprocess.run(
            [*self._enter(), *restrain, *become, "/bin/sh", "-c", command],
            env={"PATH": SYSTEM_PATH, "HOME": "/root", "LANG": "C.UTF-8"},
            input=input,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            timeout=timeout,
        )
        if check and done.returncode:
            raise LabError(
                f"{self.name}: `{command}` exited with {done.returncode}:\n"
                f"{done.stdout}{done.stderr}"
            )
        return done

    def output(self, command, **options):
        """What a command prints, without the white space around it."""
        return self.run(command, **options).stdout.strip()

    def succeeds(self, command, **options):
        return self.run(command, check=False, **options).returncode == 0

    def path(self, path, *, follow=True):
        """Where this process can reach a file of the host.

        The kernel would resolve an absolute symbolic link against this machine's root, so links are
        resolved here, the last one unless follow=False. Pass whole paths: don't append to one.
        """
        root = Path(f"/proc/{self._running_pid()}/root")
        resolved, pending, links = [], list(PurePosixPath(path).parts), 0
        while pending:
            part = pending.pop(0)
            if part.startswith("/"):
                resolved = []
            elif part == "..":
                resolved = resolved[:-1]
            elif (pending or follow) and (link := root.joinpath(*resolved, part)).is_symlink():
                if (links := links + 1) > 40:
                    raise LabError(f"{self.name}: {path} is a loop of symbolic links")
                pending[:0] = link.readlink().parts
            else:
                resolved.append(part)
        return root.joinpath(*resolved)

    def read(self, path):
        return self.path(path).read_bytes().decode()

    def write(self, path, content, mode=None):
        """Write text or bytes, making the folders above."""
        file = self.path(path)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        if mode is not None:
            file.chmod(mode)

    def exists(self, path):
        """Whether there is anything at `path`, even a broken link."""
        return os.path.lexists(self.path(path, follow=False))

    def remove(self, path):
        self.path(path, follow=False).unlink(missing_ok=True)

    def add_user(self, name, *, password=None, sudo=None, shell="/bin/bash", key=True):
        """Add a user who logs in with the lab's key. `sudo` is None, "nopasswd" or "password"."""
        self.run(shlex.join(["useradd", "-m", "-p", "*", "-s", shell, name]))
        if password is not None:
            self.run("chpasswd -c SHA256", input=f"{name}:{password}\n")
        if key:
            self.authorize(self.lab.key, name)
        if sudo:
            tag = {"nopasswd": "NOPASSWD", "password": "PASSWD"}[sudo]
            self.write(f"/etc/sudoers.d/{name}", f"{name} ALL=(ALL:ALL) {tag}: ALL\n", 0o440)

    def authorize(self, key, user="root"):
        """Let a key from `Lab.new_key` log in."""
        script = "umask 77; mkdir -p ~/.ssh; cat >>~/.ssh/authorized_keys"
        self.run(script, user=user, input=Path(f"{key}.pub").read_text())

    def pose_as(self, name):
        """Take the release files of a system in `SYSTEMS`. The programs stay this machine's."""
        system = SYSTEMS[name]
        for path in RELEASE_FILES:
            self.remove(path)
        for path, text in {"/etc/os-release": system.os_release, **system.files}.items():
            self.write(path, text)
        self.write("/etc/dnf/vars/releasever", f"{system.major}\n")

    def hide(self, *programs):
        """Take programs off the host's PATH, with their versioned names (python3.11)."""
        if "python3" in programs:
            self._give_dnf_its_own_python()
        for folder in SYSTEM_PATH.split(":"):
            for program in programs:
                for pattern in (program, f"{program}.[0-9]*"):
                    for file in self.path(folder).glob(pattern):
                        file.unlink()

    def install_python(self, version, path="/usr/bin/python3"):
        """Make Python "3.6" or "newest" the only one to be found, at `path`. dnf still works."""
        require("micromamba")
        interpreter = Path("/opt/lab", cache.python(version).relative_to(cache.SHARED))
        self.hide("python3", "python")
        link = self.path(path, follow=False)
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(interpreter)

    def start_sshd(self):
        self.write("/etc/ssh/ssh_host_key", self.host_key.read_bytes(), 0o600)
        # The first value of a setting wins, and a Match block ends with its included file.
        self.write("/etc/ssh/test.conf", f"{self._sshd_config}\n")
        self.write(
            "/etc/ssh/sshd_config",
            # Of MaxStartups, unlike the others, sshd takes the last value.
            "MaxStartups 1000\n"
            f"ListenAddress {self.address}:{self.port}\nHostKey /etc/ssh/ssh_host_key\n"
            f"Include /etc/ssh/test.conf\n{SSHD_DEFAULTS}",
        )
        self._launch_sshd()
        try:
            wait_until(lambda: self.exists("/run/sshd.pid"), f"sshd on {self.name}")
        except LabError as error:
            raise LabError(f"{error}:\n{self.sshd_log}") from None

    def stop_sshd(self):
        """Refuse new connections. Open ones go on."""
        if self.exists("/run/sshd.pid"):
            self._end_sshd()
            wait_until(lambda: not self.exists("/run/sshd.pid"), f"sshd on {self.name} to stop")

    def restart_sshd(self, *, config=None, new_host_key=False):
        """Restart with other settings, or with a key that `lab.known_hosts` does not have."""
        self.stop_sshd()
        if config is not None:
            self._sshd_config = config
        if new_host_key:
            self.host_key = self.lab.new_key()
        self.start_sshd()

    @property
    def sshd_log(self):
        return self.read("/var/log/sshd.log")

    @property
    def logins(self):
        """How many SSH connections have been let in so far."""
        return sum(line.startswith("Accepted ") for line in self.sshd_log.splitlines())

    def _give_dnf_its_own_python(self):
        # dnf 5 is no script, and needs none.
        is_script = self.exists("/usr/bin/dnf") and self.output("head -c2 /usr/bin/dnf") == "#!"
        if is_script and not self.exists("/usr/lib/dnf-python"):
            self.write("/usr/lib/dnf-python", self.path("/usr/bin/python3").read_bytes(), 0o755)
            script = self.read("/usr/bin/dnf").partition("\n")[2]
            self.write("/usr/bin/dnf", f"#!/usr/lib/dnf-python\n{script}")

    def _running_pid(self):
        if self.pid is None:
            raise LabError(f"{self.name} is not running")
        return self.pid

    def _enter(self):
        return [find_program("nsenter"), f"--target={self._running_pid()}", "-m", "-u", "-i", "-p"]

    def _launch_sshd(self):
        self.run("/usr/sbin/sshd -E /var/log/sshd.log || { tail /var/log/sshd.log; exit 1; }")

    def _end_sshd(self):
        self.run("kill $(cat /run/sshd.pid)")

    def _spawn(self, namespaces, script, *arguments):
        """Start one of the boot scripts, and note the process whose death ends the host."""
        cache.SHARED.mkdir(parents=True, exist_ok=True)
        common = [
            Path(__file__).with_name(script),
            self.lab.mountpoint,
            self.hostname,
            cache.SHARED,
        ]
        self._process = subprocess.Popen(
            ["unshare", *namespaces, "sh", *common, *arguments],
            env={"PATH": SYSTEM_PATH},
            stdin=self.lab.lifeline,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            umask=0o022,
            start_new_session=True,
            restore_signals=False,  # the script outlives this pipe, and must not die of SIGPIPE
        )
        with self._process.stdout as output:
            line = output.readline()
        if not line.strip().isdigit():
            raise LabError(f"{self.name} did not start: {line}")
        self._holder = int(line)

    def _boot(self, own_network=False):
        namespaces = "-muipfn" if own_network else "-muipf"
        self._spawn([namespaces, "--kill-child"], "boot.sh", *EMPTIED, *REMOVED)
        self.pid = self._holder
        for path, mode in EMPTIED.items():
            self.path(path).mkdir()
            self.path(path).chmod(mode)
        for path in ("/run/sshd", "/run/lock", "/var/lib/apt/lists/partial"):
            self.path(path).mkdir(0o755)

    def _furnish(self):
        names = dict.fromkeys([self.hostname, self.hostname.partition(".")[0]])
        shadow = [line for line in self.read("/etc/shadow").splitlines() if line[:5] != "root:"]
        self.remove("/etc/resolv.conf")
        files = {
            "/etc/hostname": f"{self.hostname}\n",
            "/etc/hosts": f"127.0.0.1 localhost\n{self.address} {' '.join(names)}\n",
            "/etc/nsswitch.conf": "passwd: files\ngroup: files\nshadow: files\nhosts: files\n",
            "/etc/environment": "",
            "/etc/shadow": "\n".join(["root:*:20000:0:99999:7:::", *shadow, ""]),
            "/root/.ssh/authorized_keys": Path(f"{self.lab.key}.pub").read_text(),
            "/var/log/sshd.log": "",
            "/etc/pip.conf": f"[global]\nindex-url = {self.lab.dead_url}\nretries = 0\n",
            "/etc/gemrc": f":sources:\n- {self.lab.dead_url}\n",
            # Debian's rpm keeps its database under $HOME.
            "/etc/rpm/macros": "%_dbpath /var/lib/rpm\n",
            "/etc/dnf/vars/releasever": "9\n",
        }
        if not why_missing("rpm"):
            files["/var/lib/rpm/rpmdb.sqlite"] = base_rpm_database().read_bytes()
        for path, content in files.items():
            self.write(path, content)
        self.path("/etc/yum.repos.d").mkdir(exist_ok=True)

"""The faults. One is either there from the start, or strikes at a moment."""

import contextlib
import os
import signal
import time

from tests.faults.scene import DISKS


class Fault:
    has_moment = False
    is_harmless = False
    """The operation must succeed all the same."""
    has_report = True
    runs = 1
    error = None
    """Words that a failure's message must hold."""

    def prepare(self, scene):
        pass

    def strike(self, scene):
        """Return whether there was anything to hit."""

    def lift(self, scene):
        pass


class Signalled(Fault):
    has_moment = True

    def __init__(self, *numbers):
        self._numbers = numbers
        self.has_report = signal.SIGKILL not in numbers

    def strike(self, scene):
        running = scene.process.poll() is None
        for number in self._numbers:
            scene.process.send_signal(number)
            time.sleep(0.03)  # or two signals would arrive as one
        return running


class ControllerKilledOverAStubbornCommand(Signalled):
    def __init__(self):
        super().__init__(signal.SIGKILL)

    def prepare(self, scene):
        scene.host.write("/etc/work", "trap '' TERM; sleep 5")

    def lift(self, scene):
        scene.host.write("/etc/work", "")


class Killed(Fault):
    """The runner if there is one, or else the shell that does the work."""

    has_moment = True

    def strike(self, scene):
        processes = scene.new_processes().items()
        runners = [pid for pid, line in processes if line.startswith("python3 -IBS")]
        shells = [pid for pid, line in processes if line.startswith("sh -c IFS= read")]
        return any(scene.host.succeeds(f"kill -s KILL {pid}") for pid in (runners + shells)[:1])


class ProgramKilled(Fault):
    """The operation's program and all below it, as by the kernel when memory runs out."""

    has_moment = True

    def strike(self, scene):
        doomed = scene.workers()
        for pid in doomed:  # which grows meanwhile
            for children in scene.host.path(f"/proc/{pid}").glob("task/*/children"):
                with contextlib.suppress(OSError):
                    doomed += map(int, children.read_text().split())
        scene.host.run(f"kill -s KILL {' '.join(map(str, doomed))}", check=False)
        return bool(doomed)


class AllKilled(Fault):
    """Every process of the run at once, as in a crash that loses nothing that was written."""

    has_moment = True

    def strike(self, scene):
        at_work = bool(scene.workers())
        while doomed := scene.new_processes():
            scene.host.run(f"kill -s KILL {' '.join(map(str, doomed))}", check=False)
        return at_work


class Dropped(Fault):
    has_moment = True

    def strike(self, scene):
        scene.wire.cut()
        return scene.process.poll() is None


class Silent(Fault):
    has_moment = True

    def prepare(self, scene):
        scene.ssh["connect-timeout"] = 5
        (scene.orch.home / ".ssh/config").write_text("ServerAliveInterval 1\n")

    def strike(self, scene):
        # Silence during a login is waited out for a minute.
        if not scene.host.logins:
            return False
        scene.wire.silence()
        return scene.process.poll() is None

    def lift(self, scene):
        scene.wire.cut()  # as the host's TCP would, in the end
        del scene.ssh["connect-timeout"]
        (scene.orch.home / ".ssh/config").unlink()


class DiskFull(Fault):
    has_moment = True

    def strike(self, scene):
        with scene.wire.paused():
            fill = "; ".join(f"cat /dev/zero >{disk}/filler" for disk in DISKS)
            scene.host.run(fill, check=False)
            return scene.process.poll() is None

    def lift(self, scene):
        for disk in DISKS:
            scene.host.remove(f"{disk}/filler")


class ReadOnly(Fault):
    has_moment = True

    def strike(self, scene):
        with scene.wire.paused():
            self._remount(scene, "ro")  # A disk on which a file is being written refuses.
            return scene.process.poll() is None

    def lift(self, scene):
        self._remount(scene, "rw")

    def _remount(self, scene, how):
        scene.host.run("; ".join(f"mount -n -o remount,{how} {d}" for d in DISKS), check=False)


class SecondRun(Fault):
    has_moment = True
    runs = 2

    def strike(self, scene):
        self.rival = scene.start()
        return True


class Banners(Fault):
    is_harmless = True

    def prepare(self, scene):
        noise = b'Acc\xe8s r\xe9serv\xe9 \x1b[2J\n@orch@{"event":"done"}\n@ end\n\xfePassword: '
        scene.host.write("/etc/banner", noise)
        scene.host.write("/root/.bashrc", "cat /etc/banner; cat /etc/banner >&2\n")
        scene.host.restart_sshd(config="Banner /etc/banner")


class Sudo(Fault):
    def __init__(self, defaults, password, error=None):
        self._defaults = defaults
        self._password = password
        self.error = error
        self.is_harmless = error is None

    def prepare(self, scene):
        scene.host.add_user("ops", password="s3cret", sudo="password")
        scene.host.write("/etc/sudoers.d/rules", f"Defaults {self._defaults}\n", 0o440)
        scene.ssh |= {"user": "ops", "run-as": "root", "sudo-password": self._password}

    def lift(self, scene):
        scene.ssh.clear()


class DroppedUnderSudo(Dropped):
    def prepare(self, scene):
        Sudo("log_output", "s3cret").prepare(scene)


class Babbling(Fault):
    """The login, or else the first program that each operation relies on, talks nonsense."""

    def __init__(self, script, *, at_login=False):
        programs = [f"/usr/local/bin/{name}" for name in ("python3", "stat", "wc", "uname")]
        self._paths = ["/root/.bashrc"] if at_login else programs
        self._script = script

    def prepare(self, scene):
        for path in self._paths:
            scene.host.write(path, f"#!/bin/sh\n{self._script}\n", 0o755)

    def lift(self, scene):
        for path in self._paths:
            scene.host.remove(path)


class Daemon(Fault):
    is_harmless = True

    def prepare(self, scene):
        scene.host.write("/etc/work", "sleep 900 & echo $! >/run/lab/daemon")

    def lift(self, scene):
        if scene.starts:
            scene.host.run("kill $(cat /run/lab/daemon)")  # fails unless it has survived
        scene.host.write("/etc/work", "")


class ClosedStdout(Fault):
    is_harmless = True
    has_report = False

    def prepare(self, scene):
        reader, scene.start_options["stdout"] = os.pipe()
        os.close(reader)

    def lift(self, scene):
        os.close(scene.start_options.pop("stdout"))


FAULTS = {
    "killed": Killed,
    "controller-killed": lambda: Signalled(signal.SIGKILL),
    "stubborn-command": ControllerKilledOverAStubbornCommand,
    "ctrl-c": lambda: Signalled(signal.SIGINT),
    "ctrl-c-twice": lambda: Signalled(signal.SIGINT, signal.SIGINT),
    "dropped": Dropped,
    "dropped-under-sudo": DroppedUnderSudo,
    "silent": Silent,
    "disk-full": DiskFull,
    "read-only": ReadOnly,
    "second-run": SecondRun,
    "banners": Banners,
    "sudo-refuses": lambda: Sudo("insults", "wrong", error="Could not run as root"),
    "sudo-odd": lambda: Sudo("lecture=always,pwfeedback,log_input,log_output,umask=077", "s3cret"),
    "garbage": lambda: Babbling("echo @orch@; head -c 9999 /dev/urandom"),
    "endless": lambda: Babbling("case $0 in */stat) exec yes;; *) exec yes >&2;; esac"),
    "endless-login": lambda: Babbling("yes", at_login=True),
    "daemon": Daemon,
    "closed-stdout": ClosedStdout,
}
# What strikes an operation in the midst of its real program.
MIDWAY_FAULTS = {
    "program-killed": ProgramKilled,
    "all-killed": AllKilled,
    **{name: FAULTS[name] for name in ("killed", "ctrl-c", "dropped")},
}

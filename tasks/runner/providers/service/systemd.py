"""Units of systemd."""

import contextlib
import glob
import os
import shlex
from typing import Dict, Iterator, Optional

from ...commands import Completed
from ...errors import Failure
from ...provider import Change
from .ssh_server import SshServer
from .ssh_units import SshUnits, unit_of
from .supervisor import Supervisor
from .systemctl import Systemctl

# Units that have no switch of their own: others pull them in.
_FIXED = ("static", "indirect", "generated", "transient")


class Systemd(Supervisor):
    def can_serve(self) -> bool:
        """Where systemd is not running: a container's substitute answers, or only links matter."""
        return self._answers() or (self.resource.get("ensure") != "running" and self._has_file())

    def why_missing(self) -> Optional[str]:
        if self.resource.get("ensure") == "running" and not self._answers():
            return f"systemd is not running: {self._ask('is-active', self.name).stderr.strip()}"
        if self._unit().get("LoadState") == "not-found" and not self._has_file():
            return f"the unit '{self.name}' does not exist"
        return None

    def definition_change(self) -> Optional[Change]:
        if not self._is_outdated():
            return None
        return Change("unit", lambda: self._do("daemon-reload"), note="reloaded by systemd")

    def is_running(self) -> bool:
        state = self._unit().get("ActiveState")
        if state:
            return state in ("active", "reloading", "refreshing")
        return self._answers() and self._ask("is-active", self.name).code == 0

    def is_starting(self) -> bool:
        return self._unit().get("ActiveState") == "activating"

    def start(self) -> None:
        self._unmask()
        self._launch("start")

    def stop(self) -> None:
        self._do("stop", self.name)

    def restart(self) -> bool:
        self._launch("restart")
        return True

    def boot_change(self, enable: str) -> Optional[Change]:
        current, state = self.enabled(), self._file_state()
        if current == enable or (current, enable) == ("mask", "false"):
            return None
        if state in _FIXED and enable != "mask":
            if enable == "false":
                self.resource.log(f"a unit that is {state} cannot be disabled, only masked")
            return None

        def apply() -> None:
            if enable == "true":
                self._unmask()
                self._do("enable", self._real_name())
            elif current == "true":
                self._do("disable", self._real_name())
            if enable == "mask":
                self._do("mask", self._real_name())
            if self.enabled() != enable and self._file_state() not in _FIXED:
                raise Failure(f"systemctl left the unit {self._file_state()}")

        return Change("enable", apply, current, enable)

    def command(self, verb: str) -> Optional[str]:
        return f"systemctl {verb} {shlex.quote(self.name)}"

    def serves(self, server: SshServer) -> bool:
        if "ActiveState" not in self._unit():
            return server.goes_by(self.name)
        return self._real_name() in SshUnits(self.host, server).services

    def would_end(self, server: SshServer, doing: str) -> bool:
        if "ActiveState" not in self._unit():
            return server.goes_by(self.name)
        return SshUnits(self.host, server).would_end(self._real_name(), doing, self.resource.noop)

    @contextlib.contextmanager
    def sparing_this_login(self) -> Iterator[None]:
        # Without pam_systemd a login stays in its server's unit, all of which a restart may kill.
        unit = self._real_name()
        if unit_of(os.getpid()) != unit:
            yield
            return
        drop_in = f"/run/systemd/system/{unit}.d/zz-orch-restart.conf"
        os.makedirs(os.path.dirname(drop_in), 0o755, exist_ok=True)
        try:
            with open(drop_in, "w", encoding="ascii") as file:
                file.write("[Service]\nKillMode=process\n")
            self._do("daemon-reload")
            yield
        finally:
            os.unlink(drop_in)
            self._do("daemon-reload")

    def _answers(self) -> bool:
        if "ActiveState" in self._unit():
            return True
        done = self._ask("is-active", self.name)
        # In a chroot systemctl ignores the question, and succeeds.
        return done.code in (0, 3, 4) and "ignoring" not in (done.stdout + done.stderr).lower()

    def _has_file(self) -> bool:
        return self._file_state() not in ("", "not-found")

    def _is_outdated(self) -> bool:
        unit = self._unit()
        if unit.get("LoadState") == "not-found":
            return self._has_file()
        if unit.get("LoadState") in (None, "masked"):
            return False
        # systemd overlooks a drop-in folder that was made after it last read its search path.
        pattern = f"/etc/systemd/system/{glob.escape(self._real_name())}.d/*.conf"
        known = unit.get("DropInPaths")
        return unit.get("NeedDaemonReload") == "yes" or any(
            known is not None and os.path.basename(path) not in known
            for path in filter(os.path.isfile, glob.glob(pattern))
        )

    def enabled(self) -> str:
        state = self._file_state()
        if state == "masked":
            return "mask"
        silent_yes = not state and self._ask("is-enabled", self._real_name()).code == 0
        return "true" if state == "enabled" or silent_yes else "false"

    def _unmask(self) -> None:
        state = self._file_state()
        if state.startswith("masked"):
            self._do("unmask", *(["--runtime"] if state == "masked-runtime" else []), self.name)

    def _launch(self, verb: str) -> None:
        try:
            self._do(verb, self.name)
            if self._unit().get("ActiveState") == "failed":
                raise Failure(f"the unit failed right after its {verb}")
        except Failure as error:
            raise Failure(f"{error}{self._journal()}") from None

    def _journal(self) -> str:
        if not self.host.commands.find("journalctl"):
            return ""
        argv = ["journalctl", "--no-pager", "-q", "-n", "15", "--since=-5min", "-u", self.name]
        return ("\n" + self.host.commands.run(argv, check=False).stdout).rstrip()

    def _real_name(self) -> str:
        """An alias cannot be enabled or disabled."""
        return self._unit().get("Id") or self.name

    def _file_state(self) -> str:
        return Systemctl(self.host).file_state(self._real_name())

    def _unit(self) -> Dict[str, str]:
        return Systemctl(self.host).unit(self.name)

    def _ask(self, *question: str) -> Completed:
        return Systemctl(self.host).ask(*question)

    def _do(self, *order: str) -> None:
        self.host.commands.run(["systemctl", *order])
        self.host.forget()

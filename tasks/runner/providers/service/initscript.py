"""System V init scripts, enabled with chkconfig or update-rc.d."""

import glob
import os
import shlex
from typing import List, Optional

from ...errors import Failure
from ...host import Host
from ...provider import Change, Resource
from .ssh_server import SshServer
from .supervisor import Supervisor, run_script

FOLDERS = ("/etc/init.d", "/etc/rc.d/init.d")


class InitScript(Supervisor):
    def __init__(self, resource: Resource, host: Host) -> None:
        super().__init__(resource, host)
        if self.name.endswith(".service"):
            self.name = self.name[: -len(".service")]
        self._folders: List[str] = resource.get("path") or list(FOLDERS)
        paths = (os.path.join(folder, self.name) for folder in self._folders)
        self._script = next(filter(os.path.isfile, paths), None)

    def why_missing(self) -> Optional[str]:
        if self._script is None:
            why = "" if self.resource.get("provider") else "systemd is not running, and "
            return f"{why}there is no init script '{self.name}' in {' or '.join(self._folders)}"
        return None if os.access(self._script, os.X_OK) else f"{self._script} is not executable"

    def is_running(self) -> bool:
        if not self.resource["hasstatus"]:
            return super().is_running()
        if self._script is None:
            return False
        return self.host.commands.run([self._script, "status"], check=False).code == 0

    def start(self) -> None:
        self._call("start")

    def stop(self) -> None:
        self._call("stop")

    def restart(self) -> bool:
        if self.resource.get("hasrestart"):
            self._call("restart")
        return bool(self.resource.get("hasrestart"))

    def command(self, verb: str) -> Optional[str]:
        return self._script and f"{shlex.quote(self._script)} {verb}"

    def serves(self, server: SshServer) -> bool:
        return server.goes_by(self.name) or bool(self._script and server.is_run_by(self._script))

    def boot_change(self, enable: str) -> Optional[Change]:
        if enable == "mask":
            raise Failure("only systemd can mask a service")
        current = self.enabled()
        if current == enable:
            return None
        commands = self._boot_commands(enable == "true")

        def apply() -> None:
            for command in commands:
                self.host.commands.run(command)
            if self.enabled() != enable:
                raise Failure(
                    f"{commands[0][0]} left the runlevels as they were; "
                    f"check those that the header of {self._script} names"
                )

        return Change("enable", apply, current, enable)

    def _boot_commands(self, enable: bool) -> List[List[str]]:
        named = self.resource.get("provider")
        if named == "redhat" or (named != "debian" and self.host.commands.find("chkconfig")):
            self.host.commands.require("chkconfig")
            switch = ["chkconfig", self.name, "on" if enable else "off"]
            return [["chkconfig", "--add", self.name], switch]
        self.host.commands.require("update-rc.d")
        switch = ["update-rc.d", self.name, "enable" if enable else "disable"]
        return [["update-rc.d", self.name, "defaults"], switch]

    def enabled(self) -> str:
        links = f"rc[2-5S].d/S[0-9][0-9]{glob.escape(self.name)}"
        found = glob.glob(f"/etc/{links}") or glob.glob(f"/etc/rc.d/{links}")
        return "true" if found and self._script else "false"

    def _call(self, action: str) -> None:
        if self._script is None:
            raise Failure(self.why_missing())
        run_script(self.host, [self._script, action], f"{self._script} {action}")

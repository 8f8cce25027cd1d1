"""A service's state and refresh. The resource's own commands come before its supervisor's."""

import os
from typing import Iterable, List, Optional, Sequence

from ...errors import Unusable
from ...provider import Change, Provider
from .initscript import InitScript
from .supervisor import Supervisor, run_script
from .systemd import Systemd


class Service(Provider):
    def changes(self) -> Iterable[Change]:
        ensure, enable = self.resource.get("ensure"), self.resource.get("enable")
        self._supervisor = supervisor = self._choose()
        missing = supervisor.why_missing()
        # What does not exist is stopped and disabled, unless a package is about to bring it.
        if missing and (ensure == "running" or enable == "true" or self._may_arrive()):
            raise Unusable(missing)
        changes: List[Optional[Change]] = [supervisor.definition_change()]
        if ensure == "running" and not self._is_running():
            changes.append(Change("ensure", self._start, "stopped", "running"))
        if ensure == "stopped" and (self._is_running() or supervisor.is_starting()):
            changes.append(Change("ensure", self._stop, "running", "stopped"))
        if enable is not None:
            changes.append(supervisor.boot_change(enable))
        return [change for change in changes if change]

    def refresh(self, made: Sequence[Change]) -> Optional[Change]:
        if any(change.attribute == "ensure" for change in made) or not self._is_running():
            return None
        return Change("refresh", self._restart, note="restarted")

    def _choose(self) -> Supervisor:
        resource, host = self.resource, self.host
        plain, script = Supervisor(resource, host), InitScript(resource, host)
        named = resource.get("provider")
        if named not in (None, "systemd", "service"):
            return plain if named == "base" else script
        systemd = Systemd(resource, host)
        if named == "systemd":
            host.commands.require("systemctl")
        # A service that has its own way to start needs no unit and no script.
        standalone = any(resource.get(attribute) for attribute in ("start", "binary"))
        if named == "systemd" or os.path.isdir("/run/systemd/system"):
            if not systemd.why_missing():
                return systemd
            if not script.why_missing():
                return script
            return plain if standalone else systemd
        if not script.why_missing():
            return script
        if not standalone and host.commands.find("systemctl") and systemd.can_serve():
            return systemd
        described = any(resource.get(attribute) for attribute in ("status", "stop", "pattern"))
        return plain if standalone or described else script

    def _may_arrive(self) -> bool:
        return self.resource.noop and any(
            resource.type == "package" and change.before == "absent"
            for resource, change in self.host.previewed
        )

    def _own(self, attribute: str) -> bool:
        """Run the command that the resource gives for an action, if it gives one."""
        command = self.resource.get(attribute)
        if command:
            run_script(self.host, ["/bin/sh", "-c", command], f"the {attribute} command")
        return bool(command)

    def _is_running(self) -> bool:
        status = self.resource.get("status")
        if status:
            return self.host.commands.run(["/bin/sh", "-c", status], check=False).code == 0
        return self._supervisor.is_running()

    def _start(self) -> None:
        if not self._own("start"):
            self._supervisor.start()

    def _stop(self) -> None:
        if not self._own("stop"):
            self._supervisor.stop()

    def _restart(self) -> None:
        if not (self._own("restart") or self._supervisor.restart()):
            self._stop()
            self._start()


provider = Service

"""A service's state and refresh. The resource's own commands come before its supervisor's."""

import os
import shlex
from typing import Any, Dict, Iterable, List, Optional, Sequence

from ...errors import Unusable
from ...provider import Change, Provider
from ...shell import shell_call
from .initscript import InitScript
from .ssh_server import find_server
from .supervisor import Supervisor
from .systemd import Systemd

_STEPS = ("stop", "start")
# In a session of its own, which outlives the runner, and with no pipe that could break.
_BOTH_STEPS = """
log=$(mktemp) || exit
exec 3>>"$log" 4<"$log"
rm -f "$log"
setsid sh -c 'set -- "$stop" "$start"; unset stop start
(eval "$1"); stopped=$?; (eval "$2") && exit $stopped' >&3 2>&3 3>&- 4<&-
status=$?
cat <&4
exit $status
"""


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
            self._keep_way_in("stopping")
            changes.append(Change("ensure", self._stop, "running", "stopped"))
        boot_change = None if enable is None else supervisor.boot_change(enable)
        if boot_change and enable != "true":
            self._keep_way_in("masking" if enable == "mask" else "disabling")
        changes.append(boot_change)
        return [change for change in changes if change]

    def audited_values(self, attributes: Sequence[str]) -> Dict[str, Any]:
        self._supervisor = self._choose()
        values = {"ensure": "running" if self._is_running() else "stopped", "enable": "false"}
        if "enable" in attributes and not self._supervisor.why_missing():
            values["enable"] = self._supervisor.enabled()
        return values

    def refresh(self, made: Sequence[Change]) -> Optional[Change]:
        if not any(change.attribute == "ensure" for change in made):
            if self._is_running():
                self._check_restart()
                return Change("refresh", self._restart, note="restarted")
            # It was running until an earlier restart, whose refresh is therefore still owed.
            is_owed = self.host.unfinished.get(self._key()) is not None
            if is_owed and self.resource.get("ensure") != "stopped":
                return Change("refresh", self._finish_restart, note="started, to finish a restart")
        if not self.resource.noop:
            self.host.unfinished.finish(self._key())
        return None

    def _key(self) -> str:
        return f"Service[{self.resource['name']}]"

    def _keep_way_in(self, doing: str) -> None:
        server = find_server(self.host)
        if server and self._supervisor.would_end(server, doing):
            self.host.way_in.refuse(f"{doing} {self.resource['name']}")

    def _check_restart(self) -> None:
        server = find_server(self.host)
        if server and self._supervisor.serves(server):
            obstacle = server.restart_obstacle()
            if obstacle:
                self.host.way_in.refuse(f"restarting {self.resource['name']} while {obstacle}")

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
            self._supervisor.run_line(command, f"the {attribute} command")
        return bool(command)

    def _is_running(self) -> bool:
        status = self.resource.get("status")
        if status:
            argv, stdin = shell_call(status, bool(self.resource.sensitive))
            return self.host.commands.run(argv, stdin=stdin, check=False).code == 0
        return self._supervisor.is_running()

    def _start(self) -> None:
        if not self._own("start"):
            self._supervisor.start()

    def _stop(self) -> None:
        if not self._own("stop"):
            self._supervisor.stop()

    def _restart(self) -> None:
        self.host.unfinished.begin(self._key(), {})
        with self._supervisor.sparing_this_login():
            if not (self._own("restart") or self._supervisor.restart()):
                self._stop_and_start()
        self.host.unfinished.finish(self._key())

    def _stop_and_start(self) -> None:
        server = find_server(self.host)
        stop, start = (self.resource.get(verb) or self._supervisor.command(verb) for verb in _STEPS)
        if server and self._supervisor.serves(server) and stop and start:
            # No later run could start it, so the second step must not depend on the connection.
            given = f"stop={shlex.quote(stop)} start={shlex.quote(start)}"
            self._supervisor.run_line(f"export {given}{_BOTH_STEPS}", "the restart")
        else:
            self._stop()
            self._start()

    def _finish_restart(self) -> None:
        self._start()
        self.host.unfinished.finish(self._key())


provider = Service

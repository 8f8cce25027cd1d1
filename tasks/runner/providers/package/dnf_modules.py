"""`provider => dnfmodule`: a module's stream and profile. dnf starts only to change them."""

from typing import List, NamedTuple, Optional

from ...errors import Failure
from ...formats import yumconfig
from ...host import Host
from ...provider import Change, Resource
from . import removals, yum


class State(NamedTuple):
    ensure: str  # a stream, `disabled` or `absent`
    profiles: List[str]


def module_changes(resource: Resource, host: Host) -> List[Change]:
    now, wanted, flavor = _state(resource, host), resource["ensure"], resource.get("flavor")
    is_enabled = now.ensure not in ("absent", "disabled")
    wanted = {"purged": "absent", "latest": "present"}.get(wanted, wanted)
    is_right = now.ensure == wanted or (wanted == "present" and is_enabled)
    if wanted in ("absent", "disabled"):
        flavor = None
    if is_right and (flavor is None or flavor in now.profiles):
        return []
    dnf, name = yum.dnf(resource, host), resource["name"]
    stream = now.ensure if is_right else None if wanted == "present" else wanted
    spec = name + (f":{stream}" if stream else "") + (f"/{flavor}" if flavor else "")
    # As in Puppet, the profiles of the stream that is left go with it.
    leaves = not is_right and wanted != "disabled"
    others: List[str] = []
    if leaves and now.profiles:
        plan = dnf.on_modules("remove", name).rehearse()
        removals.keep_way_in(dnf, plan)
        others = list(plan.outgoing)

    def do(verb: str, what: str) -> None:
        dnf.transact(dnf.on_modules(verb, what).argv)

    def apply() -> None:
        if leaves and now.profiles:
            do("remove", name)
        if leaves and now.ensure != "absent":
            do("reset", name)
        if wanted == "disabled":
            do("disable", name)
        elif wanted != "absent" and resource.get("enable_only"):
            do("enable", spec)
        elif wanted != "absent":
            try:
                do("install", spec)
            except Failure as error:
                if flavor or "groups or modules" not in str(error):
                    raise
                do("enable", spec)  # It has no default profile.

    if is_right:
        return [Change("flavor", apply, now.profiles or "absent", flavor)]
    main = Change("ensure", apply, now.ensure, wanted)
    return [main, *removals.as_changes(others)]


def _state(resource: Resource, host: Host) -> State:
    name = resource["name"]
    file = host.files.parsed(f"/etc/dnf/modules.d/{name}.module", yumconfig.parse)
    stream: Optional[str] = file.get(name, "stream")
    ensure = {"enabled": stream, "disabled": "disabled"}.get(file.get(name, "state") or "")
    return State(ensure or "absent", (file.get(name, "profiles") or "").replace(",", " ").split())

"""One `apply` request, from taking the lock to the last report."""

import importlib
import time
from typing import Any, Callable, Dict, List, Set

from . import state
from .audits import Audits
from .channel import Channel
from .contents import Contents
from .descriptions import Describer
from .engine import Engine, Report, Turn
from .errors import Failure
from .files.backups import Backups
from .files.store import FileStore
from .harness import Harness
from .host import Host
from .owed import OwedRefreshes
from .privacy import SecretPlaces
from .ruby import agent_lock
from .schedules import Schedules
from .unfinished import UnfinishedWork
from .way_in import WayIn


def apply_steps(
    request: Dict[str, Any],
    facts: Dict[str, Any],
    channel: Channel,
    ruby_helper: Callable[[], object],
) -> None:
    steps, noop = request["steps"], request["noop"]
    if noop:
        for step in steps:
            step["noop"] = True
    folder = state.state_folder()
    way_in = WayIn(request["login"])
    statuses: Set[str] = set()

    def warn(message: str) -> None:
        channel.send({"event": "warning", "message": message})

    def wait_for_lock() -> None:
        warn("waiting for another orch run on this host to finish")

    def report(index: int, outcome: Report) -> None:
        host.steps_to_come.pop(index, None)
        statuses.add(outcome["status"])
        channel.send({"event": "step", "step": index, **outcome}, outcome["status"] != "unchanged")

    def tell_debts(added: Dict[str, str], settled: List[str]) -> None:
        channel.send({"event": "owed", "added": added, "settled": settled}, urgent=False)

    timeout = request["lock_timeout"]
    # Puppet's own code is at work in such a run, so an agent must not start either.
    bars_agent = bool(request.get("ruby")) and not noop and not agent_lock.runs_the_agent(steps)
    agent_idle = agent_lock.agent_idle(time.monotonic() + timeout, bars_agent, warn)
    with state.locked(folder, noop, timeout, wait_for_lock), agent_idle:
        owed = OwedRefreshes(folder, tell_debts)
        files = FileStore(Backups(folder, request["backup_limit"], warn))
        files.recover(preview=noop)
        contents = Contents(channel, request["contents"])
        host = Host(facts, files, contents, UnfinishedWork(folder), way_in)
        describer = Describer(host, request, SecretPlaces(folder))
        if request.get("ruby"):
            # By name, so that the controller sends this code only to hosts that need it.
            ruby = importlib.import_module(".ruby.provider", __package__)
            ruby.begin(request, ruby_helper(), host, channel, owed, describer)
        host.steps_to_come = {at: step for at, step in enumerate(steps) if step["role"] == "apply"}
        way_in.follow(host)
        harness = Harness(host, describer, before_change=channel.flush)
        schedules = Schedules(Audits(harness.apply, host, folder).apply, host, owed, folder)

        def apply(turn: Turn) -> Report:
            channel.check_connected()
            return schedules.apply(turn)

        try:
            Engine(steps, owed, apply, report).run()
        finally:
            for clean_up in reversed(host.cleanups):
                clean_up()
    for message in way_in.left_undone():
        if "failed" not in statuses:
            raise Failure(message)
        warn(message)
    channel.send({"event": "done"})

"""Filling a store with more hosts, or stranger ones, than a test could run."""

import contextlib
import time

from orchestrator.fleet.learned import OWN_MANIFEST, Learned
from orchestrator.inventory.target import Target
from orchestrator.project.fleet_key import FleetKey
from orchestrator.store.database import open_database, store_path
from orchestrator.store.host_writer import HostWriter
from orchestrator.store.hosts import Report
from transports.options import LocalOptions

HOSTILE = "</script><img src=x onerror=document.title='owned'>\"'&amp;{{7*7}}<!--\u202e"


@contextlib.contextmanager
def filling(project):
    with contextlib.closing(open_database(store_path())) as database:
        writer = HostWriter(database, FleetKey(project))

        def write(name, report=None, facts=None, agents=None):
            writer.write(Target(name, "local", LocalOptions()), Learned(facts), report, agents)

        yield write


def preview(*drifting, run=1, age=0, source=OWN_MANIFEST, variant=""):
    details = {"status": "noop", "attributes": ["content"], "file": "site.pp", "line": 1}
    return Report(
        *(run, time.time() - age, 1, True, "drifted" if drifting else "unchanged"),
        *(None, None, None, {"total": 9, "noop": len(drifting)}),
        [details | {"resource": each, "variant": variant} for each in drifting],
        source,
    )

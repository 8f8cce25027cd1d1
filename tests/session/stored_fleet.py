"""A project in Git whose hosts are known only from the store."""

import subprocess

from orchestrator.fleet.learned import Learned
from orchestrator.inventory.target import Target
from orchestrator.project.fleet_key import FleetKey
from orchestrator.store.database import open_database
from orchestrator.store.host_writer import HostWriter
from transports.options import LocalOptions


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.test"]
    done = subprocess.run(
        ["git", *identity, *arguments], cwd=folder, check=True, capture_output=True, text=True
    )
    return done.stdout.strip()


def commit(folder):
    if not (folder / ".git").exists():
        git(folder, "init", "-q", "-b", "production")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "A change")


def store_facts(store, project, facts_by_name):
    """As a run would have."""
    database = open_database(store)
    writer = HostWriter(database, FleetKey(project))
    for name, facts in facts_by_name.items():
        writer.write(Target(name, "local", LocalOptions()), Learned(facts), None)
    database.close()

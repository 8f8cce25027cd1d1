"""`orch diff` for a large fleet, and for one host against octocatalog-diff."""

import json
import shutil
from collections.abc import Iterator

from benchmarks.bench import Bench, Project
from benchmarks.figures import Figure, faster_than
from benchmarks.measure import expect, median, take_turns
from tests.lab import cache
from tests.language.fleets import host_facts
from tests.session.stored_fleet import commit, store_facts

HOSTS, ROLES = 1000, 10
_MODULES = ("stdlib", "ntp")
_HIERA = """version: 5
hierarchy:
  - {name: role, path: "roles/%{facts.role}.yaml"}
  - {name: common, path: common.yaml}
"""
# Each host's name is in a file, so no two hosts share a catalog.
_BASE = """class profile::base {
  include ntp
  file { '/etc/motd': content => "${facts['networking']['fqdn']} is a ${facts['role']}\\n" }
}
"""
_APP = """define profile::app (Integer $port) {
  package { $title: }
  -> user { $title: ensure => present, system => true }
  -> file { "/etc/${title}": ensure => directory, owner => $title }
  -> file { "/etc/${title}/app.conf": content => epp('profile/app.epp', { port => $port }) }
  ~> service { $title: ensure => running }
}
"""


def figures(bench: Bench) -> Iterator[Figure]:
    project = bench.project()
    names = _control_repository(project)
    project.write("data/roles/role0.yaml", "port: 9000\n")

    samples = [project.orch("diff", "--format", "json") for _ in range(bench.rounds)]
    items = json.loads(samples[0].stdout)["items"]
    changed = [each["target"] for each in items if each["status"] == "changed"]
    expect(changed == names[::ROLES], "a change on the hosts of one role")
    fleet = median(samples)
    work = f"`orch diff` for {HOSTS:,} hosts in {ROLES} roles"
    yield Figure(
        work, f"orch {fleet.seconds:.1f} s, {fleet.cpu:.1f} s of CPU", fleet.seconds, " s", 30
    )

    facts = project.write("facts.json", json.dumps(_facts(0)))
    # Puppet probes cloud metadata addresses. The exit status for differences is 2.
    peer = ["unshare", "-n", "sh", "-c", '"$@"; [ $? = 2 ]', "sh", "octocatalog-diff"]
    peer += ["-n", names[0], "--from", "production", "--to", ".", "--fact-file", str(facts)]
    peer += ["--puppet-binary", str(shutil.which("puppet")), "--no-hiera-config"]
    peer += ["--basedir", str(project.folder)]
    times = take_turns(
        {
            "orch": lambda: project.orch("diff", "-t", names[0]),
            "octocatalog-diff": lambda: project.run(*peer),
        },
        bench.rounds,
    )
    for name, sample in times.items():
        expect("port = 9000" in sample.stdout, f"the new port from {name}")
    yield faster_than("The same for one host", times, "octocatalog-diff", at_least=5)


def _facts(number: int) -> dict[str, object]:
    return {**host_facts("debian12", number), "role": f"role{number % ROLES}"}


def _control_repository(project: Project) -> list[str]:
    """Its modules are committed, since octocatalog-diff would otherwise have to install them."""
    facts = {str(each["fqdn"]): each for each in map(_facts, range(HOSTS))}
    project.write(".gitignore", "/.*/\n/facts.json\n")
    project.write("environment.conf", "modulepath = site:modules\n")
    project.write("inventory.yaml", json.dumps({"targets": list(facts)}))
    project.write("hiera.yaml", _HIERA)
    project.write("data/common.yaml", "port: 8000\n")
    project.write("manifests/site.pp", "include \"role::${facts['role']}\"\n")
    project.write("site/profile/manifests/base.pp", _BASE)
    project.write("site/profile/manifests/app.pp", _APP)
    project.write(
        "site/profile/templates/app.epp", "<%- | $port | -%>\n[app]\nport = <%= $port %>\n"
    )
    for number in range(ROLES):
        apps = [f"app{number}{letter}" for letter in "abc"]
        body = f"include profile::base\n  profile::app {{ {apps}: port => lookup('port') }}"
        project.write(
            f"site/role/manifests/role{number}.pp", f"class role::role{number} {{\n  {body}\n}}\n"
        )
    for name in _MODULES:
        shutil.copytree(cache.puppet_modules() / name, project.folder / "modules" / name)
    commit(project.folder)
    store_facts(project.folder / ".local/state/orch/history.sqlite3", project.folder, facts)
    return list(facts)

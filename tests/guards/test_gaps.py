"""A host for which orch lacks something is stopped before any change, and told the way forward."""

import json

import pytest
import yaml

WRITE = "file { '/srv/out': content => String(%s) }"
BY_NAME = 'version: 5\nhierarchy: [{name: Node, path: "nodes/%%{%s}.yaml"}]\n'


def describe(orch, name, **data):
    """Add vars or facts to a target of the inventory."""
    inventory = yaml.safe_load((orch.project / "inventory.yaml").read_text())
    next(each for each in inventory["targets"] if each["name"] == name).update(data)
    orch.write("inventory.yaml", json.dumps(inventory))


def stopped(orch, host, *flags):
    outcome = orch("run", "-t", host.name, "--format=json", *flags, code=1)
    error = outcome.items[host.name]["value"]["_error"]
    assert (error["kind"], error["details"]["may_have_changed"]) == ("orch/missing-input", False)
    assert not host.exists("/srv/out")
    return error["msg"]


def written(orch, host, *flags):
    orch("run", "-t", host.name, *flags, code=0)
    return host.read("/srv/out")


def external_facts(host, **facts):
    host.run("mkdir -p /etc/facter/facts.d")
    host.write("/etc/facter/facts.d/site.json", json.dumps(facts))


def test_a_ruby_fact_is_supplied_by_facts_d_and_the_inventory_wins(orch, host):
    orch.use(host)
    orch.write("modules/m/lib/facter/tier.rb", "Facter.add(:tier) { setcode { 'gold' } }")
    orch.write("site.pp", WRITE % "$facts['tier']")
    external_facts(host, tier="silver")
    assert written(orch, host) == "silver"
    describe(orch, "web1", facts={"tier": "stated"})
    assert written(orch, host) == "stated"


def test_an_external_fact_runs_on_a_noexec_tmp_and_must_not_fail(orch, host):
    orch.use(host)
    orch.write("site.pp", WRITE % "[$role, $rack]")
    script = "#!/bin/sh\ntest ! -e /srv/broken && echo role=db"
    orch.write("modules/m/facts.d/role.sh", script).chmod(0o755)
    host.run(
        "mkdir -p /etc/facter/facts.d /var/tmp /dev/shm; touch /srv/broken;"
        "for f in /tmp /var/tmp /dev/shm /etc/facter/facts.d;"
        "do mount -t tmpfs -o noexec a $f; done;"
        "cd /etc/facter/facts.d; printf '#!/bin/sh\\necho rack=7' >rack; chmod +x rack"
    )
    assert "m/facts.d/role.sh" in stopped(orch, host)
    host.run("rm /srv/broken; echo '{\"a\": ' >/etc/facter/facts.d/half.json")
    assert "half.json" in stopped(orch, host)
    orch.write("bolt-project.yaml", "orch: {optional-facts: ['half.*']}")
    assert written(orch, host) == "['db', '7']"


def test_the_inventory_gives_a_host_its_certname_and_extensions(orch, lab):
    host = lab.host("web1", hostname="web1.example.test")
    orch.use(host)
    orch.write("hiera.yaml", BY_NAME % "trusted.certname")
    orch.write("data/nodes/web1.example.test.yaml", "key: own")
    own = WRITE % "[lookup('key'), $trusted['extensions']['pp_role']]"
    orch.write("site.pp", f"node 'web1.example.test' {{ {own} }} node default {{ {WRITE % 0} }}")
    assert "node_certname" in stopped(orch, host)
    identity = {"node_certname": "web1.example.test"}
    describe(orch, "web1", vars=identity)
    assert "node_extensions" in stopped(orch, host)
    describe(orch, "web1", vars=identity | {"node_extensions": {"pp_role": "web"}})
    assert written(orch, host) == "['own', 'web']"


@pytest.mark.parametrize("fact", ["facts.networking.fqdn", "::hostname"])
def test_a_clone_does_not_get_the_data_of_its_original(orch, lab, fact):
    original, clone = lab.host("db"), lab.host("web", hostname="db")
    orch.use(original, clone)
    orch.write("hiera.yaml", BY_NAME % fact)
    for name in ("db", "web"):
        orch.write(f"data/nodes/{name}.yaml", f"key: for-{name}")
    orch.write("site.pp", WRITE % "lookup('key')")
    outcome = orch("run", "-t", "db,web", "--concurrency=1", "--format=json", code=1)
    assert "the name of the target 'db'" in outcome.items["web"]["value"]["_error"]["msg"]
    assert (original.read("/srv/out"), clone.exists("/srv/out")) == ("for-db", False)
    describe(orch, "web", facts={"networking": {"fqdn": "web", "hostname": "web"}})
    assert written(orch, clone) == "for-web"

"""orch with Debian's real PuppetDB, which also judges the store's answers."""

import json
from datetime import UTC, datetime

import pytest

from orchestrator import InputError, Message, OrchError, Session
from tests.lab import require
from tests.lab.puppetdb import PuppetDB
from tests.store.queried_fleet import CASES, DB, SITE, TARGETS, answer, target, write_project

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]
COLLECTING = SITE.replace("undef) {}", 'undef) { notify { "${title}:${port}": } }')
COLLECTING += "node lb { Member <<| tag == pool |>> }"


@pytest.fixture(scope="module")
def server(shared_lab, tmp_path_factory):
    require("apt-get", "openssl")
    with PuppetDB(tmp_path_factory.mktemp("puppetdb"), shared_lab.new_address()) as server:
        yield server


@pytest.fixture
def project(server, tmp_path, monkeypatch):
    """It talks to a PuppetDB that has no active node, over TLS with a client's certificate."""
    for node in server.query("nodes {}"):
        server.command("deactivate_node", 3, now(node["certname"]))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("ORCH_HISTORY", str(tmp_path / "store"))
    folder = tmp_path / "project"
    folder.mkdir()
    write_project(folder)
    files = {"cacert": str(server.cert), "cert": str(server.cert), "key": str(server.key)}
    settings = {
        "puppetdb": {"server_urls": server.secure_url, **files},
        "puppetdb-instances": {
            "spare": {"server_urls": ["http://127.0.0.1:1", server.url]},
            "anonymous": {"server_urls": server.secure_url, "cacert": files["cacert"]},
            "untrusted": {"server_urls": server.secure_url, **files, "cacert": None},
        },
        "orch": {"puppetdb-submit": True},
    }
    (folder / "bolt-project.yaml").write_text(json.dumps(settings))
    return folder


def now(certname):
    return {"certname": certname, "producer_timestamp": datetime.now(UTC).isoformat()}


def agent(server, certname, port=81):
    """What a Puppet server submits for a node."""
    common = now(certname) | {"environment": "production", "producer": "puppet"}
    server.command("replace_facts", 5, common | {"values": {"role": "agent"}})
    export = {"type": "Member", "title": certname, "exported": True, "tags": ["member", "pool"]}
    catalog = dict.fromkeys(["transaction_uuid", "catalog_uuid", "code_id"]) | {"version": "1"}
    catalog |= {"edges": [], "resources": [export | {"parameters": {"port": port}}]}
    server.command("replace_catalog", 9, common | catalog)


def run(server, project, targets="all", **flags):
    """The warnings about PuppetDB, and what lb has collected."""
    events = []
    with Session(project, on_event=events.append) as session:
        results = session.run(targets=targets, **flags)
    assert results.ok, [each.error for each in results]
    server.settle()
    collected = [
        it["resource"][7:-1] for r in results if r.target.name == "lb" for it in r.resources
    ]
    return [
        it.text for it in events if isinstance(it, Message) and "PuppetDB" in it.text
    ], collected


def test_the_store_answers_as_puppetdb_does(server, project):
    values = {
        "text": "12",
        "whole": 12,
        "real": 1.5,
        "flag": True,
        "list": ["x", 12],
        "map": {"x": 1},
    }
    targets = [*TARGETS]
    assert run(server, project)[0] == []
    real = [(query, answer(server.query(query), query)) for query, _ in CASES]
    assert [case for case in real if case not in CASES] == []

    targets += [target(name, "Debian", 1, v=it, o={"v": it}) for name, it in values.items()]
    nodes = [
        f"node {k} {{ member {{ m: port => {json.dumps(it).replace(':', '=>')} }} }}"
        for k, it in values.items()
    ]
    write_project(project, targets, SITE + "\n".join(nodes))
    assert run(server, project, ",".join(values))[0] == []
    (project / "bolt-project.yaml").unlink()
    tests = [
        "= 12",
        '= "12"',
        "= true",
        "= 1.5",
        '= ["x"]',
        '~ "1"',
        '~ "^.x"',
        '~ "true"',
        "> 2",
        "<= 12",
    ]
    queries = [
        form % f"{negation}({field} {test})"
        for form, field in [
            ("inventory[certname] { %s }", "facts.o.v"),
            ("inventory[certname] { %s }", "facts.v[1]"),
            ('facts[certname, value] { name = "v" and %s }', "value"),
            ('fact_contents[certname, path] { name = "v" and %s }', "value"),
            ("resources[certname, title] { %s }", "parameters.port"),
        ]
        for test in [*tests, "is null", "is not null"]
        for negation in ("", "!")
        # To PuppetDB, an item that a fact does not have is "not null".
        if not ("[1]" in field and "null" in test)
    ]
    queries += [
        'facts[value] { name = "v" order by value }',
        'facts { certname = "web1" and name !~ "^sshfp" }',
        'inventory[certname, environment, trusted] { certname ~ "db" }',
        'resources[certname, type, title, exported] { certname ~ "web" }',
    ]
    session = Session(project)
    ours, theirs = (
        [(it, answer(ask(it), it)) for it in queries] for ask in (session.query, server.query)
    )
    assert [(our, their) for our, their in zip(ours, theirs, strict=True) if our != their] == []
    for entity in ("nodes", "inventory", "facts", "fact_contents", "resources"):
        query = f"{entity} {{ limit 1 }}"
        assert session.query(query)[0].keys() == server.query(query)[0].keys()


def test_exports_come_from_agents_and_from_other_controllers(server, project, tmp_path):
    write_project(project, site=COLLECTING)
    agent(server, "agent1")
    assert run(server, project) == ([], ["agent1:81", "web1:80", "web2:80"])

    write_project(project, site=COLLECTING.replace("port => 80", "port => 90"))
    run(server, project, "web2", noop=True)
    run(server, project, "web2", code="notify { a: }")
    (tmp_path / "store").unlink()
    assert run(server, project, "lb,web1")[1] == ["agent1:81", "web1:90", "web2:80"]

    server.command("deactivate_node", 3, now("agent1"))
    agent(server, "web1", 82)
    assert run(server, project, "lb")[1] == ["web1:82", "web2:80"]

    snippet = "define member($port) {} @@member { extra: port => 1, tag => pool }"
    run(server, project, "db", code=snippet)
    agent(server, "web1", 83)
    assert run(server, project, "lb")[1] == ["extra:1", "web1:83", "web2:80"]


def test_no_secret_is_submitted_and_no_export_is_cut(server, project):
    site = """define note($content) { notify { $content: } }
    class vault($password, $word) {}
    node web3 { @@note { plain: content => "two\\nlines" } }
    node web4 { @@note { hidden: content => "key ${Sensitive('hunter2-hunter2').unwrap}" } }
    node db { class { vault: password => 'correct horse', word => Sensitive('hunter2-hunter2') } }
    node lb { Note <<| |>> }
    """
    db = {"name": "db", "facts": {"app": {"token": "t0ken-t0ken", "port": 1}}}
    write_project(project, ["web3", "web4", db, "lb"], site)
    (warning,), _ = run(server, project, "web3,web4,db")
    assert "web4: its catalog is not submitted, since an exported Note holds a secret" in warning
    everything = json.dumps(
        [server.query(f"{it} {{}}") for it in ("resources", "facts", "reports")]
    )
    assert [it for it in ("hunter2", "horse", "t0ken", "redacted") if it in everything] == []
    assert server.query("resources[parameters] { type = 'Note' }") == [
        {"parameters": {"content": "two\nlines"}}
    ]
    assert len(run(server, project, "lb")[1]) == 2


def test_reports_and_an_agents_facts(server, project):
    agent(server, "web1")
    run(server, project, "web1", code="notify { a: }", noop=True)
    assert server.query("facts[value] { certname = 'web1' }") == [{"value": "agent"}]
    (node,) = server.query("nodes {}")
    assert (node["latest_report_noop"], node["latest_report_noop_pending"]) == (True, True)
    events = server.query(
        "events[resource_title, status] { certname = 'web1' and latest_report? = true }"
    )
    assert events == [{"resource_title": "a", "status": "noop"}]


def test_selecting_plans_the_plugin_and_instances(server, project):
    run(server, project, "db")
    agent(server, "agent1.example.com")
    plan = project / "modules/m/plans/init.pp"
    plan.parent.mkdir(parents=True)
    plan.write_text("""plan m(Hash $payload) {
      $known = puppetdb_fact(['agent1.example.com'], spare)
      return [$known, puppetdb_command('deactivate node', 3, $payload).length]
    }""")
    mapping = {"name": "certname", "vars": {"role": "facts.role"}}
    found = {
        "_plugin": "puppetdb",
        "query": "nodes { certname ~ 'agent' }",
        "target_mapping": mapping,
    }
    write_project(project, groups=[{"name": "agents", "targets": [found]}])
    assert [it.vars for it in Session(project).select(targets="agents")] == [{"role": "agent"}]

    write_project(project)
    with Session(project) as session:
        chosen = session.select(query="nodes {}")
        assert [(it.name, it.ad_hoc) for it in chosen] == [
            ("db", False),
            ("agent1.example.com", True),
        ]
        assert session.query("reports[certname] { limit 1 }", puppetdb="spare")
        for instance in ("anonymous", "untrusted"):
            with pytest.raises(OrchError, match="cannot use PuppetDB"):
                session.query("nodes {}", puppetdb=instance)
        with pytest.raises(OrchError, match="PQL parse error"):
            session.query("nodes {")
        result = session.plan("m", {"payload": now("agent1.example.com")})
        assert result.value == [{"agent1.example.com": {"role": "agent"}}, 36]
        server.settle()
        assert session.query("nodes[certname] {}") == [{"certname": DB}]

        agent(server, "all")
        with pytest.raises(InputError, match="in the inventory is a group"):
            session.select(query="nodes {}")

"""Queries that the store answers: from the API, as --query, in code and in the inventory."""

import json
import pickle
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest
import trio

from orchestrator import InputError, Message, Session
from orchestrator.compile.places import WorkerProcess
from orchestrator.compile.request import CompileRequest, HostProfile, Product, Recipe
from orchestrator.language.codebase import CodePaths
from orchestrator.language.formats.text import to_string
from orchestrator.language.functions.queries import puppetdb_fact
from orchestrator.store.database import store_path
from tests.lab import require
from tests.session.stored_fleet import commit, store_facts
from tests.store.queried_fleet import CASES, DB, SITE, TARGETS, answer, target, write_project

DEBIAN = 'inventory[certname] { facts.os.family = "Debian" }'
LINUX = 'inventory[certname] { facts.kernel = "Linux" }'


@pytest.fixture(scope="module")
def applied(tmp_path_factory):
    folder = tmp_path_factory.mktemp("queried")
    (folder / "project").mkdir()
    write_project(folder / "project")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(folder))
        patch.setenv("ORCH_HISTORY", str(folder / "store"))
        with Session(folder / "project") as session:
            assert session.run(targets="all").ok
    return folder


@pytest.fixture
def project(applied, tmp_path, monkeypatch):
    """The project as it was applied, with a copy of its store."""
    shutil.rmtree(applied / "project")
    (applied / "project").mkdir()
    write_project(applied / "project")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("ORCH_HISTORY", shutil.copy(applied / "store", tmp_path))
    return applied / "project"


def selected(project, query=None, **flags):
    return [each.name for each in Session(project).select(query=query, **flags)]


def write(project, path, text):
    (project / path).parent.mkdir(parents=True, exist_ok=True)
    (project / path).write_text(text)


def run_plan(project, body, **flags):
    write(project, "modules/m/plans/init.pp", f"plan m() {{ {body} }}")
    with Session(project) as session:
        return session.plan("m", **flags)


def test_answers(project):
    events = []
    session = Session(project, on_event=events.append)
    assert [(query, answer(session.query(query), query)) for query, _ in CASES] == CASES
    assert events == []


@pytest.mark.parametrize(
    ("query", "complaint"),
    [
        ("reports {}", "<query>:1:1: the entity 'reports' is not supported"),
        ("nodes {\n  events { a = 1 } }", "<query>:2:3: the entity 'events' is not supported"),
        ("node {}", "Did you mean 'nodes'?"),
        ("nodes { certnam = 'a' }", "1:9: 'nodes' has no field 'certnam'"),
        ("nodes { facts.os = 'a' }", "Ask 'inventory'"),
        ("nodes[to_string(facts_timestamp, 'DD')] {}", "1:7: the function 'to_string' is not"),
        ("inventory { facts.a.match('b').c = 1 }", "1:13: match() in a path is not supported"),
        ("nodes { certname = web1 }", "1:20: the query cannot have 'web1' here"),
        ("nodes { certname = 'a'", "1:23: the query ends too soon"),
        ("nodes { not certname = 'a' }", "Write 'not' as '!'"),
        ("nodes { certname ~ '(' }", "1:18: this regular expression is wrong"),
        ('nodes { certname ~ "\\d" }', "1:20: this text has an unknown escape"),
        ("nodes { certname > 'a' }", "'>' cannot compare 'certname'"),
        ("nodes { facts_timestamp > 'today' }", "'facts_timestamp' is a time"),
        ("nodes[certname, count()] {}", "'certname' must be in 'group by'"),
        ("nodes { certname in facts {} }", "this subquery must list 1 of its fields"),
        ("nodes {" + "!" * 5000 + "certname = 'a' }", "nested too deeply"),
        (["from", "nodes", ["like", "certname", "a"]], "the operator 'like' is not supported"),
        ('["=", "certname", "a"]', "begins with 'from'"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_refusals(project, query, complaint):
    with pytest.raises(InputError) as error:
        Session(project).query(query)
    assert complaint in str(error.value)


def test_the_command_line(project, orch, tmp_path):
    def call(*words, code=0):
        return orch(
            *words, "--project", project, env={"ORCH_HISTORY": str(tmp_path / "store")}, code=code
        )

    assert call("query", DEBIAN).stdout == f"{DB}\nweb1\n"
    assert list(call("command", "true", "-q", DEBIAN, "--format=json").items) == ["db", "web1"]


def test_a_query_selects_targets_by_their_certnames(project):
    assert selected(project, DEBIAN) == ["db", "web1"]
    for flags, complaint in [
        ({"query": "nodes { certname = 'x' }"}, "selects no target"),
        ({"query": "facts[name] {}"}, "gives no 'certname'"),
        ({"query": DEBIAN, "targets": "lb"}, "either --targets or --query"),
    ]:
        with pytest.raises(InputError, match=complaint):
            selected(project, **flags)


def test_a_host_that_has_left_the_inventory_is_not_active(project):
    write_project(project, TARGETS[1:])
    assert selected(project, DEBIAN) == ["db"]
    gone = Session(project).query('nodes[certname] { node_state = "inactive" }')
    assert gone == [{"certname": "web1"}]


def test_a_host_that_was_never_seen_stops_whatever_it_could_change(project):
    write_project(project, [*TARGETS, target("new", "Suse", 1)])
    for query in (LINUX, "nodes {}", "nodes { !resources { type = 'X' } }", "facts { value = 16 }"):
        with pytest.raises(InputError, match=r"the store has no .* of new"):
            selected(project, query)
    assert selected(project, DEBIAN) == ["db", "web1"]
    assert selected(project, "resources { certname ~ 'db' }") == ["db"]

    events = []
    with Session(project, on_event=events.append) as session:
        assert len(session.select(query=LINUX, partial_answers=True)) == 4
        assert len(session.query(LINUX)) == 4
        assert [it.text.count("no facts of new") for it in events if isinstance(it, Message)] == [
            1,
            1,
        ]
        session.facts(targets="new")
        assert len(session.select(query=LINUX)) == 5
        session.run(code="notify { a: }", targets="new")
        with pytest.raises(InputError, match="no whole catalog of new"):
            session.select(query="resources { type = 'Member' }")

    write_project(project, [*TARGETS, {"name": "switch", "vars": {"node_queried": False}}])
    assert len(selected(project, LINUX)) == 4


@pytest.mark.parametrize(
    "query",
    [
        'resources { parameters.password = "correct horse" }',
        'resources { parameters.password != "x" }',
        'inventory { facts.db_token ~ "redacted" }',
        'nodes { !facts { name = "db_token" and value = "t0ken" } }',
    ],
)
def test_a_withheld_value_is_not_compared(project, query):
    with pytest.raises(InputError, match=f"the store withholds .* of {DB}"):
        selected(project, query)


def test_a_fact_that_only_ruby_finds_is_not_taken_for_absent(project):
    write(project, "modules/m/lib/facter/tier.rb", "Facter.add(:tier) { setcode { 'gold' } }")
    with pytest.raises(InputError, match="orch facts tier -t"):
        selected(project, 'inventory { facts.tier != "gold" }')
    with pytest.raises(InputError, match="orch facts --ruby -t"):
        selected(project, 'facts { name ~ "^(tier|role)$" }')
    known = "$known = puppetdb_fact([lb])[lb] "
    assert run_plan(project, known + "return [$known[kernel], $known[no]]").value == ["Linux", None]
    with Session(project) as session:
        for use in ("$known[tier]", "$known.dig(tier)", "'tier' in $known"):
            (result,) = session.run(code=f"{known} notice({use})", targets="lb", noop=True)
            assert "orch facts tier -t lb" in result.error.message
    assert "orch facts tier -t lb" in run_plan(project, known + "return $known[tier]").error.message


TIER = "Facter.add(:tier) { setcode { 'gold' } }\nFacter.add(:absent) { setcode { nil } }"
KNOWN = "$all = puppetdb_fact([lb]) $known = $all[lb] "


def test_code_cannot_go_through_a_set_that_lacks_ruby_facts(project):
    write(project, "modules/m/lib/facter/tier.rb", TIER)
    write(project, "modules/m/tasks/t.sh", "#!/bin/sh\ntrue")
    stop = "all facts of lb, and no run has resolved absent, tier"
    for use in (
        *("$known.keys", "$known.each |$k, $v| {}", "$known + {}", "$known == {a => 1}"),
        *("$all.to_json", "[$all].to_yaml", '"${all}"', "String($all)", "$all"),
        *("run_task('m::t', lb, all => $all)", "run_plan(puppetdb_fact, targets => lb)"),
    ):
        assert stop in run_plan(project, f"{KNOWN} return {use}").error.message, use
    harmless = "return $all.map |$name, $facts| { $facts[kernel] }"
    assert run_plan(project, KNOWN + harmless).value == ["Linux"]
    assert run_plan(project, KNOWN + "return $all", partial_answers=True).ok
    with Session(project) as session:
        (result,) = session.run(code=KNOWN + "notify { a: message => $all }", targets="web1")
    assert stop in result.error.message


def test_a_set_of_facts_is_still_watched_in_a_worker(project):
    write(project, "modules/m/lib/facter/tier.rb", TIER)
    ask = Session(project)._session.open_queries({})
    site = SimpleNamespace(evaluator=SimpleNamespace(ask_query=ask))
    copy = pickle.loads(pickle.dumps(puppetdb_fact(site, ["lb"])))
    with pytest.raises(InputError, match="no run has resolved absent, tier"):
        to_string(copy)


def test_a_query_of_all_facts_doubts_those_that_only_ruby_finds(project):
    write(project, "modules/m/lib/facter/disk.rb", 'Facter.add("disk_#{name}") {}')
    for query in ("facts { value = 'gold' }", "fact_contents { name ~ '^disk_' }"):
        with pytest.raises(InputError, match="orch facts --ruby -t"):
            selected(project, query)
    assert selected(project, "facts { name ~ '^role' and value = 'db' }") == ["db"]
    events = []
    Session(project, on_event=events.append).query("inventory { certname = 'lb' }")
    assert "orch facts --ruby -t lb" in events[-1].text


@pytest.mark.slow
def test_stored_facts_equal_the_live_ones_once_all_are_resolved(project):
    require("puppet")
    write(project, "modules/m/lib/facter/tier.rb", TIER)
    write(project, "site.pp", "notify { a: message => {all => $facts}.to_json =~ /gold/ }")
    commit(project)
    with Session(project) as session:
        assert session.diff(targets="lb")["items"][0]["status"] == "unknown"
        assert session.facts(ruby=True, targets="lb").ok
        assert session.diff(targets="lb")["items"][0]["status"] == "unchanged"
        assert "tier" in run_plan(project, KNOWN + "return $known.keys").value
        (live,) = session.run(targets="web1", noop=True)
        assert "true" in str(live.resources[0]["changes"]).lower()
        assert session.diff(targets="web1")["items"][0]["status"] == "unchanged"

        write(project, "modules/m/lib/facter/later.rb", "Facter.add(:later) { setcode { 1 } }")
        assert session.diff(targets="lb")["items"][0]["status"] == "unknown"
        assert "resolved later" in run_plan(project, KNOWN + "$known.keys").error.message


@pytest.mark.parametrize("more", [{}, {f"f{number}": 1 for number in range(5000)}])
def test_a_fact_that_is_too_large_to_keep_is_not_taken_for_absent(project, more):
    packages = {f"p{number}": "1" * 1000 for number in range(1100)}
    store_facts(store_path(), project, {"lb": more | {"packages": packages}})
    with pytest.raises(InputError, match=r"withholds 'facts\.packages\.p1' of lb"):
        selected(project, "inventory { facts.packages.p1 is not null and facts.packages.p1 != '' }")


def test_manifests_query_and_stop_on_a_doubt(project):
    code = f"puppetdb_query('{LINUX}').each |$row| {{ notify {{ $row['certname']: }} }}"
    with Session(project) as session:
        (result,) = session.run(code=code, targets="lb", noop=True)
    assert [it["resource"] for it in result.resources][:2] == [f"Notify[{DB}]", "Notify[lb]"]

    write_project(project, [*TARGETS, "new"])
    with Session(project) as session:
        (result,) = session.run(code=code, targets="lb")
        assert result.error.kind == "orch/missing-input"
        assert "orch facts -t new" in result.error.message
        assert session.run(code=code, targets="lb", noop=True, partial_answers=True).ok


@pytest.mark.parametrize(
    "use",
    [
        'notify { "${secret}": }',
        "notify { a: message => $secret }",
        "notify { a: message => $row.to_json }",
        "if 'x' == $secret {}",
        "if $secret != 'x' {}",
        "if $secret =~ /x/ {}",
        "if $secret in ['x'] {}",
        "case $secret { 'x': {} }",
    ],
)
def test_code_stops_when_it_uses_a_withheld_value(project, use):
    found = """$row = puppetdb_query('resources { title = "Role::Db" }')[0]
    $secret = $row['parameters']['password']
    notify { $row['certname']: }
    """
    session = Session(project)
    with session, pytest.raises(InputError, match="which the store withholds"):
        assert session.validate(code=found)
        session.validate(code=found + use)


def test_a_worker_asks_the_controller(project):
    code = f"notify {{ a: message => puppetdb_query('{DEBIAN}') }}"
    ask = Session(project)._session.open_queries({})

    async def compile_in_worker():
        worker = WorkerProcess()

        async def attempt(code):
            recipe = Recipe(CodePaths(code=code), Product.CATALOG)
            return await worker.compile(CompileRequest(recipe, HostProfile("a", {})), ask)

        try:
            with pytest.raises(InputError, match="the entity 'reports' is not supported"):
                await attempt("puppetdb_query('reports {}')")
            return await attempt(code)
        finally:
            await worker.aclose()

    resource = trio.run(compile_in_worker).catalog["resources"][-1]
    assert resource["parameters"]["message"] == [{"certname": DB}, {"certname": "web1"}]


def test_plans_and_their_blocks_query(project):
    result = run_plan(
        project,
        f"""$names = puppetdb_query('{DEBIAN}').map |$row| {{ $row['certname'] }}
        $applied = apply(lb, _noop => true) {{
          notify {{ puppetdb_fact([web2, none]).keys.join: }}
        }}
        run_plan(puppetdb_fact, targets => db)
        $notified = $applied.first.report['resource_statuses'].keys
        return [$names, $notified, get_target(db).facts[kernel]]
        """,
    )
    assert result.value == [[DB, "web1"], ["Notify[web2]"], "Linux"]
    refused = run_plan(project, "puppetdb_command('deactivate node', 3, {certname => lb})")
    assert "needs a real PuppetDB" in refused.error.message


def test_a_plan_can_show_a_withheld_value_and_cannot_pass_it_on(project):
    write(project, "modules/m/tasks/t.sh", "#!/bin/sh\ntrue")
    found = f"$known = puppetdb_fact(['{DB}'])['{DB}']\n"
    shown = run_plan(project, found + "out::message($known) return $known")
    assert shown.value.get("db_token") == "[redacted]", shown.error
    for use in ("run_task('m::t', lb, all => $known)", "run_command($known[db_token], lb)"):
        assert "which the store withholds" in run_plan(project, found + use).error.message


def test_the_inventory_plugin_makes_groups(project):
    mapping = {"vars": {"kind": "facts.os.family", "port": "facts.app.ports.0"}}
    found = {"_plugin": "puppetdb", "query": DEBIAN, "target_mapping": mapping}
    linux = {"name": "linux", "targets": {"_plugin": "puppetdb", "query": LINUX}}
    groups = [{"name": "debian", "targets": [found]}, linux]
    write_project(project, TARGETS[:3], groups=groups)
    session = Session(project)
    made = [(it.name, it.vars["kind"], it.vars["port"]) for it in session.select(targets="debian")]
    assert made == [("db", "Debian", None), ("web1", "Debian", 80)]
    assert selected(project, targets="linux") == ["db", "web1", "web2"]

    write_project(project, [*TARGETS, "new"], groups=groups)
    with pytest.raises(InputError, match="no facts of new"):
        selected(project, targets="linux")
    with Session(project) as session:
        assert session.facts(targets="new", partial_answers=True).ok
    assert "new" in selected(project, targets="linux")

    write_project(project, [], groups=[linux])
    assert selected(project, targets="all") == ["db", "lb", "new", "web1", "web2"]


def test_a_puppetdb_that_cannot_be_reached_stops_queries_and_collectors(project):
    settings = {
        "puppetdb": {"server_urls": ["http://127.0.0.1:1"]},
        "orch": {"puppetdb-submit": True},
    }
    write(project, "bolt-project.yaml", json.dumps(settings))
    write_project(project, site=SITE + "node lb { Member <<| |>> }")
    events = []
    with Session(project, on_event=events.append) as session:
        with pytest.raises(Exception, match=r"cannot use PuppetDB at http://127\.0\.0\.1:1"):
            session.select(query=DEBIAN)
        collector, exporter = session.run(targets="lb,web1")
    assert "Exported Member resources cannot be had" in collector.error.message
    assert exporter.ok
    assert "PuppetDB lacks news of lb, web1" in events[-1].text


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ("puppetdb: {cacert: ca.pem}", "'server_urls' must list URLs"),
        ("puppetdb: {server_url: x}", "yaml:1:12: a PuppetDB has no setting 'server_url'"),
        ("puppetdb: {server_urls: 'http://127.0.0.1:1', token: abc}", "'token' must name a file"),
        ("puppetdb: {server_urls: 'http://127.0.0.1:1', cert: site.pp}", "needs both"),
        ("puppetdb: {server_urls: 'http://127.0.0.1:1', read_timeout: 0}", "above 0"),
        ("orch: {puppetdb-submit: [fact]}", "a list of facts, catalogs and reports"),
    ],
)
def test_wrong_settings(project, settings, complaint):
    write(project, "bolt-project.yaml", settings)
    with pytest.raises(InputError, match=complaint):
        Session(project).query(DEBIAN)


def test_a_token_is_sent_and_a_preview_sends_no_command(project):
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            seen.append((self.path, self.headers["X-Authentication"]))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b'{"uuid": "queued"}')

    command = "return puppetdb_command('deactivate node', 3, {certname => 'a&b'})"
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        settings = {"server_urls": f"http://127.0.0.1:{server.server_port}", "token": "token"}
        write(project, "bolt-project.yaml", json.dumps({"puppetdb": settings}))
        write(project, "token", "abc\n")
        assert run_plan(project, command, noop=True).ok
        assert seen == []
        assert run_plan(project, command).value == "queued"
    assert seen == [("/pdb/cmd/v1?command=deactivate_node&version=3&certname=a%26b", "abc")]


@pytest.mark.parametrize("mapping", [{}, {"name": "certname"}])
def test_a_target_that_the_plugin_finds_keeps_its_address(project, mapping):
    found = {"_plugin": "puppetdb", "query": "nodes {}", "target_mapping": mapping}
    targets = ["web1", {"name": "lb", "uri": "lb.example.com"}]
    write_project(project, targets, groups=[{"name": "found", "targets": [found]}], config={})
    chosen = Session(project).select(targets="found")
    assert [each.options.host for each in chosen] == ["lb.example.com", "web1"]

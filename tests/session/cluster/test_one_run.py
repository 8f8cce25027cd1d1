"""What a user sees of a run on a cluster."""

import json
import re

import pytest
import yaml

from tests.lab.cluster import Cluster

slow = pytest.mark.slow
POOL = """
@@file { "/srv/peer-${trusted['certname']}": content => $facts['networking']['hostname'] }
File <<| |>>
"""


@pytest.fixture(scope="module")
def web(shared_lab):
    return shared_lab.hosts(4)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, shared_lab, web):
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.trust(shared_lab)
        cluster.add_workers("one", "two")
        yield cluster


@pytest.fixture
def on_cluster(orch, cluster, web):
    """The controller knows no host's key, so only the workers can log in."""
    orch.use(*web)
    (orch.home / ".ssh/known_hosts").unlink()

    def run(*arguments, code=0, targets="all", format="json"):
        flags = ("--cluster", cluster.address, "-t", targets, "--format", format)
        return orch(*arguments, *flags, code=code)

    return run


def test_two_workers_make_one_run_with_one_pool_of_exports(orch, on_cluster, cluster, web):
    orch.write("modules/motd/files/text", "hello")
    orch.write("hiera.yaml", "version: 5")
    orch.write("data/common.yaml", "place: /srv/motd")
    site = "file { lookup('place'): source => 'puppet:///modules/motd/text' }\nwarning('careful')"
    orch.write("site.pp", site + POOL)

    done = on_cluster("run", "--canary", "1", "-v")

    for host in web:
        assert host.read("/srv/motd") == "hello"
        assert [host.read(f"/srv/peer-{it.name}") for it in web] == [it.name for it in web]
    assert "to the worker one" in done.stderr and "to the worker two" in done.stderr
    assert done.stderr.count("careful") == 1
    assert str(cluster.copies) not in done.stdout
    assert not list(cluster.copies.iterdir())
    assert len(orch("history", "--format", "json").json["runs"]) == 1
    query = "resources[certname, file] { title = '/srv/motd' }"
    stored = orch("query", query, "--format", "json").json
    assert stored == [{"certname": host.name, "file": "site.pp"} for host in web]


@slow
def test_the_results_are_those_of_a_run_without_a_cluster(orch, on_cluster, web, tmp_path):
    orch.write(
        "modules/m/manifests/init.pp",
        "class m { file { '/srv/m': content => template('m/t.erb') } }",
    )
    orch.write("modules/m/templates/t.erb", "<%= __FILE__ %> <%= scope['m_fact'] %>\n")
    orch.write("modules/m/facts.d/m.txt", "m_fact=7\n")
    orch.write("modules/m/tasks/init.sh", '#!/bin/sh\necho "$PT_word"\n')
    orch.write("modules/m/files/text", "text")
    orch.write("script.sh", "#!/bin/sh\necho $1\n")
    (tmp_path / "far").mkdir()
    (tmp_path / "far/common.yaml").write_text("far: away")
    orch.write(
        "hiera.yaml", f"version: 5\ndefaults: {{datadir: {tmp_path}/far, data_hash: yaml_data}}"
    )
    orch.write("enc", "#!/bin/sh\necho 'parameters: {role: web}'").chmod(0o755)
    orch.write("env.pp", "include m notice(lookup('far'), $role, file('m/text'))")
    orch.write("bad.pp", "include m fail('no')")
    repo = web[0].lab.apt_repo()
    repo.add("puppet-agent", "8.10.0-1")
    calls = [
        (0, "apply", "env.pp", "--noop", "--diff", "--enc", "enc"),
        (0, "run", "env.pp", "--noop", "--diff", "--enc", "enc", "--tags", "m,none"),
        (1, "run", "bad.pp"),
        (0, "command", "hostname", "--health-check", "true"),
        (1, "command", "echo so far; sleep 60", "--timeout", "4"),
        (0, "script", "run", "script.sh", "word"),
        (0, "task", "run", "m", "word=it"),
        (0, "facts", "m_fact", "os.family"),
        (0, "upgrade-agent", "--noop", "--no-gpg-check", "--repo-url", repo.url),
    ]
    there = [on_cluster(*call, code=None, targets="web[1:2]") for _, *call in calls]
    orch.use(*web)
    for (code, *call), theirs in zip(calls, there, strict=True):
        ours = orch(*call, "-t", "web[1:2]", "--format", "json")
        assert (ours.code == 0) == (code == 0), ours
        assert (theirs.code, items(theirs)) == (ours.code, items(ours))
        assert sorted(theirs.stderr.splitlines()) == sorted(ours.stderr.splitlines())


@slow
def test_public_modules_and_own_types_work_on_a_worker(
    orch, on_cluster, web, puppet_modules, portable_runtime
):
    orch.write(
        "modules/m/lib/puppet/type/marker.rb",
        """Puppet::Type.newtype(:marker) do
          newparam(:name)
          newproperty(:text) do
            def retrieve; File.exist?(resource[:name]) ? File.read(resource[:name]) : ''; end
            def sync; File.write(resource[:name], should); end
          end
        end""",
    )
    orch.write("modules/m/files/tree/real", "text").with_name("link").symlink_to("real")
    orch.write(
        "site.pp",
        """marker { '/srv/marker': text => to_json([1]) }
        file { '/srv/tree': source => 'puppet:///modules/m/tree', recurse => true }
        concat { '/srv/joined': }
        concat::fragment { 'a': target => '/srv/joined', source => 'puppet:///modules/m/tree/real' }
        """,
    )
    modules = f"modules:{puppet_modules}"
    on_cluster("run", "-m", modules, targets="web1")
    assert [web[0].read(f"/srv/{it}") for it in ("marker", "joined")] == ["[1]", "text"]
    assert web[0].output("readlink /srv/tree/link") == "real"


def items(done):
    document = json.loads(re.sub(r'"time": "[^"]*"', '"time": null', done.stdout))
    return document if isinstance(document, list) else document["items"]


def outcomes(done):
    errors = (item["value"].get("_error") for item in done.json["items"])
    return [error["details"]["outcome"] if error else "ok" for error in errors]


@slow
def test_the_canary_batches_and_failure_budget_hold_for_all_workers(on_cluster):
    done = on_cluster("command", "false", "--canary", "1", code=None)
    assert outcomes(done) == ["failed", *["not-started"] * 3]
    done = on_cluster("command", "false", "--batch-size", "2", "--max-failures", "1", code=None)
    assert outcomes(done) == ["failed", "failed", "not-started", "not-started"]


@slow
def test_a_first_runs_query_is_answered_from_the_workers_hosts(orch, on_cluster, web):
    linux = """puppetdb_query('inventory[certname] { facts.kernel = "Linux" }').length"""
    orch.write("site.pp", f"file {{ '/srv/known': content => String({linux}) }}")
    on_cluster("run")
    assert [it.read("/srv/known") for it in web] == ["4"] * 4


@slow
def test_a_plans_steps_go_to_the_workers(orch, on_cluster, web):
    orch.write("bolt-project.yaml", "name: site")
    orch.write("files/note", "sent")
    web[0].add_user("deploy")
    orch.write(
        "plans/init.pp",
        """plan site(TargetSpec $targets) {
          wait_until_available($targets)
          upload_file('site/note', '/srv/note', $targets)
          $who = run_command('whoami', 'web1', _run_as => 'deploy').first['stdout']
          $host = get_target('web2')
          apply_prep($targets)
          apply($targets) {
            $known = puppetdb_query('nodes[certname] {}').length
            $note = file::read('site/note')
            file { '/srv/planned': content => "${who}${host.name} ${known} ${note}" }
          }
          return run_task('facts', 'web3').first['networking']['hostname']
        }""",
    )
    assert on_cluster("plan", "run", "site").json == "web3"
    assert {(it.read("/srv/note"), it.read("/srv/planned")) for it in web} == {
        ("sent", "deploy\nweb2 4 sent")
    }


@slow
@pytest.mark.parametrize(
    "code, complaint",
    [
        ("notice(find_file('/etc/no-such-file'), file('/etc/passwd'))", "not among the files"),
        ("file { '/srv/x': content => module_directory('m') }", "differs with every run"),
        ("notice(m::keep())", "on a worker would be lost"),
    ],
)
def test_a_catalog_that_would_differ_on_a_worker_stops_its_host(orch, on_cluster, code, complaint):
    orch.write(
        "modules/m/lib/puppet/functions/m/keep.rb",
        """Puppet::Functions.create_function(:'m::keep') do
          def keep; File.write(File.join(Puppet[:vardir], 'password'), 'new'); end
        end""",
    )
    done = on_cluster("run", "-e", code, targets="web1", code=None)
    assert complaint in done.items["web1"]["value"]["_error"]["msg"]


@slow
def test_a_host_cannot_pass_for_another_on_a_worker(orch, on_cluster, web):
    inventory = web[0].lab.inventory(web[:2])
    inventory["targets"][0]["name"], inventory["targets"][1]["name"] = "web2", "web1"
    orch.write("inventory.yaml", yaml.safe_dump(inventory))
    call = ("run", "-e", "notice($facts['networking']['hostname'])")
    theirs = on_cluster(*call, targets="web1", code=None)
    (orch.home / ".ssh/known_hosts").write_text(web[0].lab.known_hosts.read_text())
    assert theirs.code != 0
    assert theirs.items == orch(*call, "-t", "web1", "--format", "json").items


@slow
def test_a_worker_is_sent_each_content_once(orch, on_cluster, cluster, monkeypatch):
    from orchestrator import Session
    from orchestrator.session.cluster.snapshot import Snapshot

    sent, content = [], Snapshot.content
    monkeypatch.setattr(Snapshot, "content", lambda *a: sent.append(content(*a)) or sent[-1])
    monkeypatch.setenv("HOME", str(orch.home))
    orch.write("modules/m/files/same", "stays the same")
    with Session(orch.project, cluster=cluster.address, targets="all") as session:
        for version in ("first", "second"):
            orch.write("modules/m/files/other", version)
            results = session.run(code="notice(file('m/same'), file('m/other'))")
            assert all(f"stays the same {version}" in json.dumps(it.value) for it in results)
    assert sorted(sent) == sorted([b"stays the same", b"first", b"second"] * 2)

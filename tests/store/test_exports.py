"""Exported resources. The targets are local ones, and `notify` shows what was collected."""

import contextlib
import json
import os

import pytest

from orchestrator import InputError, Session

SITE = """
define member($port) { notify { "member ${title}:${port}": } }
node /^web/ { @@member { $trusted['certname']: port => %s, tag => pool } }
node /^db/ { @@member { $trusted['certname']: port => 5432 } }
node lb { Member <<| tag == 'Pool' |>> }
"""
DOWN = {"uri": "ssh://127.0.0.1:1", "config": {"transport": "ssh"}}


def inventory(orch, *names, **special):
    targets = [*names, *({"name": name, **data} for name, data in special.items())]
    orch.write("inventory.yaml", json.dumps({"targets": targets, "config": {"transport": "local"}}))


@pytest.fixture(autouse=True)
def site(orch):
    inventory(orch, "lb", "web1", "web2", "db1")
    orch.write("site.pp", SITE % 80)


def members(orch, *flags, code=0):
    value = orch("run", *flags, "--format=json", code=code).items["lb"]["value"]
    assert "_error" not in value, value["_error"]["msg"]
    return [each["resource"][len("Notify[member ") : -1] for each in value["resources"]]


def refusal(orch, *flags):
    error = orch("run", *flags, "--format=json", code=None).items["lb"]["value"]["_error"]
    assert (error["kind"], error["details"]["may_have_changed"]) == ("orch/missing-input", False)
    return error["msg"]


@pytest.mark.parametrize("flags", [[], ["--concurrency=1"], ["--canary=1"], ["--noop"]])
def test_one_run_converges_whichever_host_goes_first(orch, flags):
    assert members(orch, "-t", "all", *flags) == ["web1:80", "web2:80"]


def test_other_hosts_exports_are_those_last_applied(orch):
    orch("run", "-t", "all", code=0)
    orch.write("site.pp", SITE % 81)
    orch("run", "-t", "web1", "--noop", code=0)
    orch("run", "-e", "notify { other: }", "-t", "web1", code=0)
    assert members(orch, "-t", "lb") == ["web1:80", "web2:80"]
    assert members(orch, "-t", "lb,web2") == ["web1:80", "web2:81"]
    catalog = orch("compile", "-t", "lb", code=0)
    assert "member web2:81" in catalog.stdout
    assert "Warning" not in catalog.stderr

    inventory(orch, "lb", "db1", web2=DOWN)
    assert members(orch, "-t", "all", code=None) == ["web2:81"]
    orch("history", "forget", "web2", code=0)
    assert "web2" in refusal(orch, "-t", "lb")


def test_a_host_that_stops_exporting_leaves_the_pool(orch):
    orch("run", "-t", "all", code=0)
    orch.write("site.pp", SITE % 80 + "node web1 {}")
    orch("run", "-t", "web1", code=0)
    assert members(orch, "-t", "lb") == ["web2:80"]


def test_hosts_that_the_store_has_never_seen_are_asked_or_stop_the_collector(orch):
    inventory(orch, "lb", "web1", web2=DOWN)
    assert "web2: " in refusal(orch, "-t", "lb")
    assert members(orch, "-t", "lb", "--assume-no-exports") == []
    inventory(orch, "lb", "web1", web2=DOWN | {"vars": {"node_exports": False}})
    assert members(orch, "-t", "lb") == ["web1:80"]
    inventory(orch, "lb", web1=DOWN)  # Its facts are known by now.
    assert members(orch, "-t", "lb") == ["web1:80"]


@pytest.mark.slow
def test_a_host_that_does_not_compile_keeps_its_exports(orch):
    broken = SITE % 80 + "node web1 { fail('no') }"
    orch("run", "-t", "all", code=0)
    orch.write("site.pp", broken)
    assert members(orch, "-t", "all", code=None) == ["web1:80", "web2:80"]
    orch("history", "forget", "web1", code=0)
    assert "web1: " in refusal(orch, "-t", "all")


def test_separate_manifests_share_exports_and_never_guess_an_empty_pool(orch):
    (orch.project / "site.pp").unlink()
    inventory(orch, "lb", "web1")
    define = SITE.splitlines()[1]
    collect = ["-e", define + "Member <<| |>>", "-t", "lb"]
    assert "the store has no run of it" in refusal(orch, *collect)
    orch("run", "-e", define + "@@member { a: port => 1 }", "-t", "web1", code=0)
    assert members(orch, *collect) == ["a:1"]


def test_content_and_secrets_are_compiled_again_and_never_stored(orch, tmp_path):
    out = tmp_path / "out"
    orch.write(
        "site.pp",
        f"""
        node /^web/ {{
          @@file {{ "{out}.${{clientcert}}": content => Sensitive("s3cret-${{clientcert}}") }}
        }}
        node lb {{ File <<| |>> -> notify {{ 'member done': require => File['{out}.web2'] }} }}
        node default {{}}
        """,
    )
    orch("run", "-t", "web*", code=0)
    outcome = orch("run", "-t", "lb", "--diff", code=0)
    assert (tmp_path / "out.web2").read_text() == "s3cret-web2"
    assert "s3cret" not in outcome.stdout + outcome.stderr


def test_queries_overrides_and_duplicates(orch):
    code = """
    define member($port) { notify { "member ${title}:${port}": } }
    node /^web/ { @@member { %s: port => 80 } }
    node /^db/ { @@member { db: port => '80' } }
    node lb {
      @@member { own: port => 80 }
      Member <<| port == 80 and title != 'web1' |>> { port => 8080 }
      Member <<| title == 'web2' |>>
    }
    """
    orch.write("site.pp", code % "$clientcert")
    assert sorted(members(orch, "-t", "all")) == ["own:8080", "web2:8080"]
    orch.write("site.pp", code % "same")
    said = orch("run", "-t", "all", code=None)
    assert "web2 exports Member[same], and web1 exports it too" in said.stdout + said.stderr


def test_a_plans_blocks_export_and_collect(orch):
    (orch.project / "site.pp").unlink()
    orch.write("bolt-project.yaml", "name: p")
    orch.write(
        "plans/init.pp",
        """
        plan p() {
          apply(['web1', 'web2', 'db1']) { @@notify { "from ${clientcert}": } }
          return apply('lb') { Notify <<| |>> }.first.report['resource_statuses'].keys
        }
        """,
    )
    collected = orch("plan", "run", "p", "--format=json", code=0).json
    assert collected == [f"Notify[from {name}]" for name in ("db1", "web1", "web2")]


def test_other_code_that_exports_a_type_leaves_the_manifests_exports_in_the_pool(orch):
    define = SITE.splitlines()[1]
    inventory(orch, "lb", "web1")
    orch("run", "-t", "all", code=0)
    extra = orch.write("extra.pp", define + "@@member { extra: port => 1, tag => pool }")
    orch("run", extra, "-t", "web1", code=0)
    assert sorted(members(orch, "-t", "lb")) == ["extra:1", "web1:80"]
    extra.write_text("")
    orch("run", extra, "-t", "web1", code=0)
    assert members(orch, "-t", "lb") == ["web1:80"]


def test_without_an_inventory_no_host_has_left_it(orch):
    (orch.project / "inventory.yaml").unlink()
    orch("run", "-t", "web1", "--transport=local", code=0)
    assert members(orch, "-t", "lb", "--transport=local") == ["web1:80"]


def test_targets_that_a_plan_makes_export_to_its_later_blocks(orch):
    (orch.project / "site.pp").unlink()
    inventory(orch, "lb")
    orch.write("bolt-project.yaml", "name: p")
    orch.write(
        "plans/init.pp",
        """
        plan p() {
          $new = Target.new(name => 'new', config => { transport => 'local' })
          apply($new) { @@notify { "from ${clientcert}": } }
          return apply('lb') { Notify <<| |>> }.first.report['resource_statuses'].keys
        }
        """,
    )
    assert orch("plan", "run", "p", "--format=json", code=0).json == ["Notify[from new]"]


def test_blocks_that_take_all_of_a_hosts_turns_can_still_collect(orch):
    inventory(orch, "lb")
    orch.write("bolt-project.yaml", "name: p")
    orch.write(
        "plans/init.pp",
        """
        plan p() {
          $results = parallelize([1, 2, 3, 4]) |$n| {
            apply('lb', _noop => true) { Notify <<| |>> }
          }
          return $results.map |$each| { $each.ok }
        }
        """,
    )
    assert orch("plan", "run", "p", "--format=json", code=0).json == [True] * 4


def test_inventories_that_use_the_same_names_stay_apart(orch, monkeypatch):
    monkeypatch.setenv("HOME", str(orch.home))
    monkeypatch.setenv("ORCH_HISTORY", str(orch.home / "store"))
    for name in ("staging", "prod"):
        inventory(orch, "lb", web1={"vars": {"port": name}})
        (orch.project / "inventory.yaml").rename(orch.project / f"{name}.yaml")
    orch.write("site.pp", SITE % "$port")
    with Session(orch.project, inventory=orch.project / "prod.yaml") as prod:
        assert prod.run(targets="all").ok
        with Session(orch.project, inventory=orch.project / "staging.yaml") as staging:
            assert staging.query("nodes[certname] { facts_timestamp is not null }") == []
            assert staging.report(orch.project / "page")["statuses"]["never-seen"] == ["lb", "web1"]
            assert staging.run(targets="web1").ok
        with pytest.raises(InputError, match=r"those of staging\.yaml, not prod\.yaml"):
            prod.select(rerun="all")

    # Neither another way to the file nor an edit loses what is stored.
    inventory(orch, "lb", web1=DOWN)
    (orch.project / "inventory.yaml").rename(orch.project / "prod.yaml")
    (orch.project / "inventory.yaml").symlink_to("prod.yaml")
    with Session(orch.project) as session:
        (result,) = session.run(targets="lb")
    assert [it["resource"] for it in result.resources] == ["Notify[member web1:prod]"]


@pytest.mark.parametrize("way", ["variable", "pipe"])
def test_inventories_without_a_file_stay_apart(orch, monkeypatch, way):
    monkeypatch.setenv("HOME", str(orch.home))
    monkeypatch.setenv("ORCH_HISTORY", str(orch.home / "store"))
    orch.write("site.pp", SITE % "$port")

    @contextlib.contextmanager
    def fleet(name, password="one", step=1):
        targets = ["lb", {"name": "web1", "vars": {"port": name}}][::step]
        config = {"transport": "local", "ssh": {"password": password}}
        text = json.dumps({"targets": targets, "config": config}, indent=step + 1)
        reading, writing = os.pipe()
        os.write(writing, text.encode())
        os.close(writing)
        monkeypatch.setenv("BOLT_INVENTORY", text * (way == "variable"))
        pipe = f"/dev/fd/{reading}" if way == "pipe" else None
        with open(reading), Session(orch.project, inventory=pipe) as session:
            yield session

    seen = "nodes[certname] { facts_timestamp is not null }"
    with fleet("prod") as prod:
        assert prod.run(targets="web1").ok
    with fleet("staging") as staging:
        assert staging.query(seen) == []
        with pytest.raises(InputError, match="are those of text:"):
            staging.select(rerun="all")
        (result,) = staging.run(targets="lb")
        assert [it["resource"] for it in result.resources] == ["Notify[member web1:staging]"]
    with fleet("prod", "another", step=-1) as prod:
        assert prod.query(seen) == [{"certname": "web1"}]
        # Other flags load the inventory again, which a pipe does not allow.
        assert len(prod.select(targets="all", user="other")) == 2

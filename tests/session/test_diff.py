"""`orch diff`. The hosts' names lead nowhere, so a test fails if one is contacted."""

import json
import sqlite3
import tempfile

import pytest

from orchestrator import InputError, Session
from orchestrator.session.diff.side import Side
from orchestrator.store.database import store_path
from tests.lab.module_server import ModuleServer
from tests.language.fleets import host_facts
from tests.session.stored_fleet import commit, git, store_facts

NAMES = ["web1", "web2", "db1", "lb1"]
INVENTORY = """
config: {ssh: {host: 127.0.0.1, port: 1}}
groups:
  - {name: web, vars: {role: web}, targets: [web1, web2]}
  - {name: db, vars: {role: db}, targets: [db1]}
  - {name: lb, vars: {role: lb}, targets: [lb1]}
"""
HIERA = """
version: 5
hierarchy:
  - {name: all, paths: ["nodes/%{trusted.certname}.yaml", "roles/%{role}.yaml", common.yaml]}
"""
MOTD = """file { '/etc/motd': content => "${trusted['certname']}\\nport ${lookup('port')}\\n" }"""


class Site:
    def __init__(self, orch):
        self.write, self.folder = orch.write, orch.project
        self.write("environment.conf", "modulepath = site:modules\n")
        self.write(".gitignore", "/modules/\n/keys/\n*.local\n")
        self.write("inventory.yaml", INVENTORY)
        self.write("hiera.yaml", HIERA)
        self.write("data/common.yaml", "port: 80\n")
        self.code(MOTD)
        self.know({name: {} for name in NAMES})

    def know(self, facts):
        basics = {"kernel": "Linux", "os": {"family": "Debian", "name": "Debian"}}
        store_facts(store_path(), self.folder, {name: basics | it for name, it in facts.items()})

    def code(self, text):
        self.write("manifests/site.pp", text)

    def commit(self):
        commit(self.folder)

    def diff(self, *ref, **flags):
        with Session(self.folder) as session:
            self.found = session.diff(*ref, **flags)
        self.items = {each["target"]: each for each in self.found["items"]}
        return {name: it["resources"] for name, it in self.items.items() if it["resources"]}

    def kinds(self):
        return {(each["kind"], *each["targets"]) for each in self.found["problems"]}

    def is_quiet(self):
        return self.diff() == {} and self.found["ok"] and not self.found["problems"]


@pytest.fixture
def site(orch, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(orch.home))
    for name in ("XDG_STATE_HOME", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    yield Site(orch)
    assert list(scratch.glob("orch-diff-*")) == []


def diffs(resources):
    return {
        (each["resource"], attribute["name"]): attribute.get("diff")
        for each in resources
        for attribute in each["attributes"]
    }


def test_a_line_of_hiera_shows_on_exactly_the_hosts_that_it_affects(site, orch):
    site.write("data/roles/db.yaml", "port: 5432\n")
    site.write("data/nodes/lb1.yaml", "port: 443\n")
    site.commit()
    assert site.is_quiet()
    site.write("data/common.yaml", "port: 81\n")

    done = orch("diff", "--detailed-exitcodes", code=2)

    assert done.stdout.splitlines()[:-1] == [
        "web[1-2] (2 of 4):",
        "  ~ File[/etc/motd]",
        "      content:",
        "         <host>",
        "        -port 80",
        "        +port 81",
        "",
        "2 would change: web[1-2]",
        "2 unchanged: db1, lb1",
    ]
    site.commit()
    assert site.is_quiet()
    assert site.diff("HEAD~1").keys() == {"web1", "web2"}
    assert git(site.folder, "status", "--porcelain") == ""


def test_resources_come_and_go_and_their_place_in_the_code_is_no_change(site):
    paths = "notify { \"in ${module_directory('app')}\": message => $settings::environmentpath }"
    site.write("site/app/manifests/init.pp", "class app($unused = 1) { package { 'a': } }")
    site.code(f"include app {paths} package {{ 'b': ensure => '1' }} package {{ 'c': }}")
    site.commit()
    site.write("site/app/manifests/init.pp", "\n\nclass app($unused = 2) { package { 'a': } }")
    site.code(f"package {{ 'd': }}\npackage {{ 'b': ensure => '2' }}\n{paths} include app")

    assert site.diff(targets="db1")["db1"] == [
        {"resource": "Package[d]", "change": "added", "attributes": []},
        {
            "resource": "Package[b]",
            "change": "changed",
            "attributes": [{"name": "ensure", "before": "1", "after": "2"}],
        },
        {"resource": "Package[c]", "change": "removed", "attributes": []},
    ]


def test_content_is_compared_wherever_it_comes_from(site):
    files = ("templates/a.epp", "files/one", "files/tree/sub/two", "files/piece")
    site.code("""
        file { '/a': content => epp('app/a.epp') }
        file { '/b': source => 'puppet:///modules/app/one' }
        file { '/c': source => 'puppet:///modules/app/tree', recurse => true }
        concat_file { '/d': }
        concat_fragment { 'd': target => '/d', source => 'puppet:///modules/app/piece' }
    """)
    site.write("site/app/files/tree/ignored.local", "the same on both sides")
    for text in ("old\n", "new\n"):
        for name in files:
            site.write(f"site/app/{name}", text)
        if text == "old\n":
            site.commit()

    assert diffs(site.diff(targets="db1")["db1"]) == {
        ("File[/a]", "content"): "-old\n+new",
        ("File[/b]", "content"): "-old\n+new",
        ("File[/c]", "content of sub/two"): "-old\n+new",
        ("Concat_file[/d]", "content"): "-old\n+new",
    }


def test_a_changed_secret_shows_as_changed_and_no_more(site):
    code = """
        $secret = Sensitive('VALUE-1')
        file { '/a': content => $secret }
        file { '/b': content => "key ${secret.unwrap.upcase}" }
        file { '/c': content => 'VALUE-2', show_diff => false }
        file { '/d': source => 'puppet:///modules/app/key', show_diff => false }
        concat_file { '/e': }
        concat_fragment { 'e': target => '/e', content => Sensitive('VALUE-3') }
        user { 'app': password => 'VALUE-4' }
        exec { 'x': command => "/bin/login ${secret.unwrap}" }
    """
    site.code(code.replace("VALUE", "earlier") + "file { '/f': content => 'earlier-5' }")
    site.write("site/app/files/key", "earlier-6")
    site.commit()
    site.code(code.replace("VALUE", "later") + "file { '/f': content => Sensitive('later-5') }")
    site.write("site/app/files/key", "later-6")

    changed = site.diff(targets="db1")["db1"]

    assert [[it["hidden"] for it in each["attributes"]] for each in changed] == [[True]] * 8
    assert not any(word in json.dumps(site.found).lower() for word in ("earlier", "later"))


def test_ignored_keys_and_modules_serve_both_sides(site):
    site.write("Puppetfile", "forge 'http://127.0.0.1:1'\nmod 'lab/app', '1.0.0'\n")
    site.write("modules/app/manifests/init.pp", "class app { notify { lookup('key'): } }")
    site.write("hiera.yaml", HIERA + "  - {name: e, lookup_key: eyaml_lookup_key, path: e.eyaml,"
        " options: {pkcs7_private_key: keys/private_key.pkcs7.pem}}")  # fmt: skip
    with Session(site.folder) as session:
        session.secret_createkeys()
        site.write("data/e.eyaml", f"key: {session.secret_encrypt('open sesame')}")
    site.code("include app")
    site.commit()
    assert site.is_quiet()


def test_a_changed_puppetfile_shows_and_leaves_the_installed_modules_alone(site, tmp_path):
    with ModuleServer(tmp_path) as server:
        for name, version in (("app", "1.0.0"), ("app", "2.0.0"), ("same", "1.0.0")):
            code = f"class {name} {{ notify {{ '{name}': message => '{version}' }} }}"
            server.release(f"lab-{name}", version, files={"manifests/init.pp": code})
        puppetfile = f"forge '{server.url}'\nmod 'lab/same', '1.0.0'\nmod 'lab/app', '1.0.0'\n"
        site.write("Puppetfile", puppetfile)
        site.code("include app, same")
        with Session(site.folder) as session:
            session.module_install()
            site.commit()
            site.write("Puppetfile", puppetfile.replace("app', '1", "app', '2"))
            before_installing = site.diff(targets="db1")
            assert "1.0.0" in (site.folder / "modules/app/manifests/init.pp").read_text()
            session.module_install()
        assert site.diff(targets="db1") == before_installing
    (change,) = before_installing["db1"]
    assert change["attributes"] == [{"name": "message", "before": "1.0.0", "after": "2.0.0"}]
    assert "2.0.0" in (site.folder / "modules/app/manifests/init.pp").read_text()


def test_the_inventory_and_environment_conf_are_those_of_each_side(site):
    site.write("site/app/manifests/init.pp", "class app { notify { $role: } }")
    site.write("other/app/manifests/init.pp", "class app { }")
    site.write("inventory.yaml", INVENTORY + "vars: {node_environment: production}")
    site.code("include app")
    site.commit()
    git(site.folder, "checkout", "-qb", "feature")
    site.write("inventory.yaml", INVENTORY.replace("role: db", "role: sql"))
    assert site.diff("production").keys() == {"db1"}
    git(site.folder, "checkout", "inventory.yaml")
    site.write("environment.conf", "modulepath = other\n")
    assert site.diff("production").keys() == set(NAMES)


def test_a_changed_export_shows_on_its_collector(site):
    site.code("""
        if $role == 'web' { @@notify { $trusted['certname']: message => "${lookup('port')}" } }
        if $role == 'lb' { Notify <<| |>> }
    """)
    site.commit()
    site.write("data/nodes/web2.yaml", "port: 81\n")
    assert site.diff() == site.diff(targets="lb1")
    assert diffs(site.diff()["lb1"]).keys() == {("Notify[web2]", "message")}
    assert site.diff(targets="web") == {}
    assert site.kinds() == {("changed-exports", "web2")}

    site.write("inventory.yaml", INVENTORY.replace("web1, web2", "web2, web3"))
    changes = {each["resource"]: each["change"] for each in site.diff()["lb1"]}
    assert changes == {"Notify[web1]": "removed", "Notify[web2]": "changed"}
    assert site.kinds() >= {("unknown-exports", "web3"), ("removed-host", "web1")}


def test_hosts_that_fail_on_either_side_are_reported(site):
    site.code("if $role == 'db' { fail('was broken') }")
    site.commit()
    site.code("if $role == 'web' { fail(\"broke ${trusted['certname']}\") }")
    site.diff()
    statuses = [site.items[name]["status"] for name in NAMES]
    assert statuses == ["failed", "failed", "repaired", "unchanged"]
    assert site.kinds() == {("failed", "web1", "web2"), ("failed-at-ref", "db1")}
    assert not site.found["ok"]
    assert "orch-diff-" not in json.dumps(site.found)


def test_hosts_with_doubtful_facts_are_named(site):
    site.write("site/app/lib/facter/rack.rb", "Facter.add(:rack) { setcode { 1 } }")
    site.code("if $role == 'lb' { notify { \"${facts['rack']}\": } }")
    site.write("inventory.yaml", INVENTORY.replace("web2]", "web2, web3]"))
    site.commit()
    site.know({"web2": {"db_password": "open sesame"}})
    database = sqlite3.connect(store_path())
    with database:
        database.execute("UPDATE hosts SET facts_time = facts_time - 864000 WHERE name = 'db1'")
    database.close()
    site.diff()
    assert site.kinds() == {
        ("missing-facts", "web3"),
        ("old-facts", "db1"),
        ("withheld-facts", "web2"),
        ("missing-input", "lb1"),
    }
    assert "rack" in site.items["lb1"]["problems"][0]["message"]


def test_text_stays_text_in_markdown(site, orch):
    from markdown_it import MarkdownIt

    site.commit()
    site.know({"db1": {"said": "``` <img src=x> \x1b[2J @all"}})
    site.code("""notify { "x\\n````\\n# ${facts['said']}": message => "a\\n```\\n<b>b</b>" }""")
    text = orch("diff", "--format", "markdown", "-t", "db1", code=0).stdout
    page = MarkdownIt().render(text)
    assert (page.count("<pre>"), page.count("<h")) == (1, 2)
    assert "&lt;img src=x&gt;" in page
    assert "<b>" not in page
    assert "\x1b" not in text


def test_a_wrong_ref_or_no_repository_is_refused(site):
    with pytest.raises(InputError, match="Git repository"):
        site.diff()
    site.commit()
    for ref in ("nowhere", "--all", "HEAD:data"):
        with pytest.raises(InputError, match="names no commit"):
            site.diff(ref)


def test_a_classifier_a_submodule_and_code_beside_the_project_are_the_refs(site, tmp_path):
    def write_all(word):
        enc = site.write("enc", f"#!/bin/sh\necho 'parameters: {{word: {word}}}'")
        enc.chmod(0o755)
        for name in ("beside", "sub"):
            path = tmp_path / f"shared/{name}/manifests/init.pp"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"class {name} {{ notify {{ '{name} {word}': }} }}")
        commit(tmp_path / "shared/sub")

    site.write("environment.conf", "modulepath = ../shared\n")
    site.write("bolt-project.yaml", "orch: {enc: ./enc}\n")
    site.code('include beside, sub notify { "enc ${word}": }')
    (tmp_path / ".gitignore").write_text("/home\n/scratch\n")
    (tmp_path / ".gitmodules").write_text('[submodule "sub"]\npath = shared/sub\nurl = ./sub\n')
    write_all("old")
    commit(tmp_path)
    write_all("new")

    changes = {(each["change"], each["resource"]) for each in site.diff(targets="db1")["db1"]}

    assert changes == {
        (change, f"Notify[{name} {word}]")
        for change, word in (("removed", "old"), ("added", "new"))
        for name in ("beside", "sub", "enc")
    }


@pytest.mark.slow
def test_public_modules_differ_only_where_the_change_is(site, puppet_modules):
    code = """
        class { 'apache': default_vhost => false }
        apache::vhost { 'site': port => 80, docroot => '/srv/old' }
    """
    (site.folder / "modules").symlink_to(puppet_modules)
    site.write(".gitignore", "/modules\n")
    site.know({"web1": host_facts("debian12", 1)})
    site.code(code)
    site.commit()
    assert site.diff(targets="web1") == {}
    assert site.found["ok"], site.found["problems"]
    site.code(code.replace("/srv/old", "/srv/new"))
    changed = diffs(site.diff(targets="web1")["web1"])
    (text,) = (diff for (ref, _), diff in changed.items() if ref.startswith("Concat_file"))
    assert '-  DocumentRoot "/srv/old"\n+  DocumentRoot "/srv/new"' in text


def test_a_fault_on_both_sides_is_told_once(site, monkeypatch):
    monkeypatch.chdir(site.folder)
    site.code("fail('no')")
    site.commit()
    site.diff()
    assert [each["kind"] for each in site.found["problems"]] == ["failed"]


@pytest.mark.parametrize(
    ("path", "text", "changed", "compiles"),
    [
        ("data/roles/db.yaml", "port: 2", ["db1"], 5),
        ("data/nodes/web2.yaml", "port: 2", ["web2"], 5),
        ("data/common.yaml", "port: 2", ["lb1", "web1", "web2"], 8),
        ("data/roles/db.yaml", None, ["db1"], 8),
        ("data/linked.yaml", "port: 2", ["lb1"], 8),
        ("site/m/files/tail.yaml", "other", sorted(NAMES), 8),
    ],
)
def test_a_host_that_reads_no_changed_data_is_compiled_once(
    site, monkeypatch, path, text, changed, compiles
):
    site.code(MOTD + "file { '/etc/tail': content => file('m/tail.yaml') }")
    for name, content in {"data/roles/db.yaml": "port: 1", "data/linked.yaml": "{}"}.items():
        site.write(name, content)
    site.write("site/m/files/tail.yaml", "tail")
    (site.folder / "data/roles/lb.yaml").symlink_to("../linked.yaml")
    site.commit()
    site.write(path, text) if text else (site.folder / path).unlink()
    asked, answer = [], Side.answer
    monkeypatch.setattr(Side, "answer", lambda *given: asked.append(1) or answer(*given))

    assert (sorted(site.diff()), len(asked)) == (changed, compiles)

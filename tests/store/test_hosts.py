import contextlib
import hashlib
import os
import re
import sqlite3
import zlib

import pytest

from orchestrator.fleet.learned import Learned
from orchestrator.inventory.target import Target
from orchestrator.project.fleet_key import FleetKey
from orchestrator.secrecy import Secrets
from orchestrator.store import host_writer
from orchestrator.store.database import open_database
from orchestrator.store.hosts import Hosts, Report
from orchestrator.withholding import Withholder
from tests.lab import require
from transports.options import LocalOptions

# As the first release wrote it.
FORMAT_1 = """
CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT, project TEXT NOT NULL, action TEXT NOT NULL,
    object TEXT, noop INTEGER NOT NULL, rerunnable INTEGER NOT NULL,
    started REAL NOT NULL, ended REAL);
CREATE TABLE results (
    id INTEGER PRIMARY KEY, run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    target TEXT NOT NULL, ad_hoc INTEGER NOT NULL, outcome TEXT NOT NULL,
    may_have_changed INTEGER NOT NULL DEFAULT 0, kind TEXT, summary TEXT,
    UNIQUE (run, target));
PRAGMA user_version = 1;
INSERT INTO runs VALUES (7, '%s', 'run', 'site.pp', 1, 1, 1700000000, 1700000002);
INSERT INTO results VALUES (1, 7, 'a', 0, 'succeeded', 0, NULL, 'no changes'),
    (2, 7, 'b', 0, 'succeeded', 0, NULL, '12 noop'),
    (3, 7, 'c', 0, 'unreachable', 0, 'puppetlabs.tasks/connect-error', NULL);
"""


@pytest.fixture
def file(orch, tmp_path):
    orch.write("inventory.yaml", "targets: [a, b, c]\nconfig: {transport: local}\n")
    orch.env["ORCH_HISTORY"] = str(tmp_path / "store")
    return tmp_path / "store"


@contextlib.contextmanager
def hosts_in(file, project):
    with contextlib.closing(open_database(file)) as database:
        yield Hosts(database, FleetKey(project))


def all_text(file):
    with contextlib.closing(sqlite3.connect(file)) as database:
        tables = [
            name
            for (name,) in database.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")
        ]
        cells = [
            it for name in tables for row in database.execute(f"SELECT * FROM {name}") for it in row
        ]
    return " ".join(str(zlib.decompress(it) if isinstance(it, bytes) else it) for it in cells)


def test_a_history_of_format_1_migrates_whole(orch, file):
    with contextlib.closing(sqlite3.connect(file)) as database:
        database.executescript(FORMAT_1 % orch.project)
    run = orch("history", "show", "7", "--format=json", code=0).json
    assert [(it["target"], it["outcome"], it["state"], it["summary"]) for it in run["items"]] == [
        ("a", "succeeded", "unchanged", "no changes"),
        ("b", "succeeded", "drifted", "12 noop"),
        ("c", "unreachable", None, None),
    ]
    rerun = ["run", "-e", "notify { x: }", "--format=json", "--rerun"]
    assert list(orch(*rerun, "failure", code=0).items) == ["c"]
    assert list(orch(*rerun, "drifted", "--from-run=7", code=0).items) == ["b"]
    assert "no run 99" in orch(*rerun, "all", "--from-run=99", code=2).stderr
    assert "--rerun" in orch("command", "true", "-t", "a", "--from-run=7", code=2).stderr


def test_a_run_leaves_facts_a_catalog_and_a_report(orch, file, tmp_path):
    orch.write("site.pp", f"if $clientcert == a {{ file {{ '{tmp_path}/x': ensure => file }} }}")
    orch("run", "-t", "a,b", "--noop", code=0)
    assert "--noop: 1 drifted, 1 unchanged" in orch("history", code=0).stdout
    orch("run", "-t", "a", code=0)
    orch("run", "-t", "a", "-e", "exec { '/bin/false': }", code=None)
    with hosts_in(file, orch.project) as hosts:
        host = hosts.all()["a"]
        assert hosts.facts(host).own["kernel"] == "Linux"
        failed, changed, drifted = hosts.reports(host)
        assert [failed.status, changed.status, drifted.status] == ["failed", "changed", "drifted"]
        assert [(it["resource"], it["attributes"]) for it in drifted.resources] == [
            (f"File[{tmp_path}/x]", ["ensure"])
        ]
        types = [each["type"] for each in hosts.resources(host.catalog)]
        assert "File" in types
        assert "Exec" not in types


def test_it_holds_no_secret_and_no_content(orch, file, tmp_path):
    orch.write("modules/m/facts.d/x.yaml", "db: {api_token: hush-fact}\nrack: r7\nurl: hush-named")
    orch.write(
        "site.pp",
        f"""
        class app($db_password, $dsn_text, $wrapped, $port, $banner) {{
          file {{ '{tmp_path}/y': content => "${{banner}}\\n" }}
          exec {{ "/bin/echo -p${{db_password}}": }}
          @@site {{ 's': files => {{ '/z' => {{ 'content' => 'hush-nested' }} }} }}
          file {{ '{tmp_path}/x': content => 'hush-content' }}
          exec {{ 'login': command => '/bin/sh -c "echo hush-command; exit 1"' }}
          @@file {{ '/y': content => 'hush-export' }}
          @@host {{ 'h': comment => "is ${{wrapped.unwrap}}" }}
        }}
        class {{ app: db_password => 'hush-named', dsn_text => 'x://u:hush-url@h',
          wrapped => Sensitive('hush-wrapped'), port => 8123, banner => 'hush-banner' }}
        define site($files) {{}}
        """,
    )
    orch("run", "-t", "a", "--diff", "--show-sensitive", code=None)
    text = all_text(file)
    assert "8123" in text
    assert "r7" in text
    assert re.findall(r"hush-\w+", text) == []


def test_a_plain_secret_is_withheld_wherever_it_flows(orch, file):
    require("ruby")
    orch.write(
        "inventory.yaml",
        "targets: [{name: a, vars: {admin_pw: hush-variable}}, b]\nconfig: {transport: local}",
    )
    orch.write(
        "hiera.yaml",
        "version: 5\nhierarchy: [{name: v, lookup_key: 'm::vault'}, {name: c, path: c.yaml}]",
    )
    orch.write(
        "data/c.yaml",
        """
        db::password: hush-key
        db: {user: kept-user, logins: [{token: hush-nested}]}
        inner_secret: hush-inner
        outer: "a %{lookup('inner_secret')}"
        password_encryption: kept-scram
        """,
    )
    orch.write(
        "modules/m/lib/puppet/functions/m/vault.rb",
        """Puppet::Functions.create_function(:'m::vault') do
          def vault(key, _, context) = key == 'thing' ? 'hush-vault' : context.not_found
        end""",
    )
    orch.write(
        "site.pp",
        """
        define box($a = 1, $b = 1, $c = 1, $d = 1, $e = 1) { notify { "in ${title}": } }
        class given($password) { @@box { 'shared': a => $password, b => lookup('db::password') } }
        node a {
          $root_pass = 'Hush-1x'
          $settings = { 'api_key' => 'hush-entry' }
          class { given: password => 'hush-class' }
          box { $root_pass: a => $admin_pw, b => $settings['api_key'], c => lookup('thing') }
          box { 'x': a => lookup('db'), b => lookup('outer'), c => lookup('password_encryption') }
          box { 'y': a => lookup('db').dig('logins', 0, 'token'), b => sha256($root_pass) }
        }
        node b { Box <<| |>> }
        """,
    )
    assert "Notify[in Hush-1x]" in orch("run", "-t", "a,b", code=0).stdout
    text = all_text(file)
    assert re.findall(r"(?i)hush-\w+", text) == []
    assert hashlib.sha256(b"Hush-1x").hexdigest() not in text
    assert {*re.findall(r"kept-\w+", text)} == {"kept-user", "kept-scram"}


@pytest.mark.parametrize(
    "text",
    [
        "$6$salt$hushhushhushhush",
        "bob:$2y$10$hushhushhushhush",
        "{SSHA}hushhushhushhush",
        "SCRAM-SHA-256$4096:hushhushhush",
        "-----BEGIN PRIVATE KEY----- hush",
        "glpat-hushhushhushhush",
        "Server=db;Pwd=hush;",
        "https://example.test/?access_token=hush&a=1",
        "postgres://app:hush@db/app",
        '{"password": "hush"}',
        "Authorization: Basic hush",
        "register --password 'hush'",
        "/usr/bin/mysql -u root -phush db",
        "curl -s -u bob:hush localhost",
        "echo 'bob:hush' | chpasswd",
    ],
)
def test_a_secret_is_known_by_its_shape(text):
    withholder = Withholder(Secrets())
    assert withholder.value([text]) == ["[redacted]"]
    assert "hush" not in withholder.label(text)


def test_what_only_resembles_a_secret_is_kept():
    withholder = Withholder(Secrets(["postgres"]))
    for text in (
        *("Class[Vault::Token::Renew]", "{md5}" + "a" * 32, "/etc/passwd", "use_token=true"),
        *("mysql --protocol tcp", "docker login --password-stdin", "mkdir -p /a", "echo $1$2"),
    ):
        assert withholder.value(text) == withholder.label(text) == text
    assert withholder.label("postgresql-client") == "postgresql-client"


def test_its_size_is_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(host_writer, "MOST_BYTES", 400_000)
    report = Report(1, 0, 0, False, "unchanged", None, None, None, {}, [])
    with contextlib.closing(open_database(tmp_path / "store")) as database:
        writer, hosts = (
            host_writer.HostWriter(database, FleetKey(tmp_path)),
            Hosts(database, FleetKey(tmp_path)),
        )
        huge = {"small": 1, "huge": ["x" * 1000] * 2000}
        for _ in range(30):
            writer.write(Target("big", "local", LocalOptions()), Learned(huge), report)
        big = hosts.all()["big"]
        assert (hosts.facts(big).own, big.withholds_facts) == (
            {"small": 1, "huge": "[redacted]"},
            True,
        )
        assert len(list(hosts.reports(big))) == host_writer.KEPT_REPORTS
        for number in range(100):
            facts = {"noise": [os.urandom(500).hex() for _ in range(20)]}
            writer.write(Target(f"h{number}", "local", LocalOptions()), Learned(facts), report)
        writer.trim()
        assert "h99" in hosts.all()
        assert 10 < len(hosts.all()) < 40

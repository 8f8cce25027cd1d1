"""A small fleet of local targets, and queries with the answers that PuppetDB gives about it."""

import json

SITE = """
define member($port, $options = [], $password = undef) {}
class role::web { @@member { $trusted['certname']: port => 80, options => [a, b], tag => pool } }
class role::db($password) { member { local: port => 5432 } }
node /^web/ { include role::web }
node /^db/ { class { 'role::db': password => 'correct horse' } }
node default {}
"""


def target(name, family, cores, certname=None, **facts):
    stated = {"os": {"family": family}, "cores": cores, **facts}
    return {"name": name, "facts": stated, "vars": {"node_certname": certname or name}}


TARGETS = [
    target("web1", "Debian", 2, role="web", app={"ports": [80, 443], "a.b": 1, "on": True}),
    target("web2", "RedHat", 4, role="web", app={"ports": [8080], "on": False, "owner": None}),
    target("db", "Debian", 16, "db1.example.com", role="db", app={"ports": "12"}, db_token="t0ken"),
    target("lb", "Suse", 1.5),
]
DB = "db1.example.com"


def write_project(folder, targets=TARGETS, site=SITE, **more):
    inventory = {"targets": targets, "config": {"transport": "local"}, **more}
    (folder / "inventory.yaml").write_text(json.dumps(inventory))
    (folder / "site.pp").write_text(site)


def answer(rows, query):
    """Each row's values, in an order that can be compared."""
    values = [[row[key] for key in sorted(row)] for row in rows]
    values = [each[0] if len(each) == 1 else each for each in values]
    return values if "order" in str(query) else sorted(values, key=json.dumps)


CASES = [
    ("nodes[certname] {}", [DB, "lb", "web1", "web2"]),
    ("nodes[certname]{certname~'^web\\d$' and certname!='web1'}", ["web2"]),
    ('nodes[certname] { certname in ["lb", "none"] or certname ~ "(?i)^DB" }', [DB, "lb"]),
    ('nodes[certname] { !(certname = "lb" or certname !~ "[[:digit:]]$") }', ["web1", "web2"]),
    ('nodes[certname] { certname ~ "\\\\yexample\\\\y" }', [DB]),
    ("nodes[certname] { order by certname desc limit 2 offset 1 }", ["web1", "lb"]),
    ("nodes[count()] { deactivated is null and expired is null }", [4]),
    ('nodes[count()] { report_timestamp > "2020-01-01T02:00:00+02:00" }', [4]),
    ('nodes[count()] { facts_timestamp < "2020-01-01" }', [0]),
    ('nodes[count()] { latest_report_status = "unchanged" and latest_report_noop = false }', [4]),
    ("nodes[catalog_environment, count()] { group by catalog_environment }", [["production", 4]]),
    ('nodes[certname] { resources { type = "Class" and title = "Role::Db" } }', [DB]),
    ('nodes[certname] { !facts { name = "role" } }', ["lb"]),
    ("nodes[certname] { certname in inventory[certname] { facts.cores > 2 } }", [DB, "web2"]),
    ('inventory[certname] { facts.os.family = "Debian" }', [DB, "web1"]),
    ('inventory[certname] { facts.osfamily = "RedHat" }', ["web2"]),
    ('inventory[certname] { facts.role != "web" }', [DB, "lb"]),
    ('inventory[certname] { facts.role !~ "web" }', [DB]),
    ("inventory[certname] { facts.role is not null }", [DB, "web1", "web2"]),
    ("inventory[certname] { facts.app.owner is null }", ["web2"]),
    ("inventory[certname] { facts.app.on = true }", ["web1"]),
    ('inventory[certname] { facts.app."a.b" = 1 }', ["web1"]),
    ("inventory[certname] { facts.app.ports[1] = 443 }", ["web1"]),
    ("inventory[certname] { facts.app.ports = [443] }", ["web1"]),
    ('inventory[certname] { facts.app.ports ~ "80" }', ["web1", "web2"]),
    ('inventory[certname] { trusted.domain = "example.com" }', [DB]),
    ('inventory[facts.os.family, facts.role] { certname = "lb" }', [["Suse", None]]),
    ('facts[value] { name = "cores" and value >= 4 order by value desc }', [16, 4]),
    ('facts[value, count()] { name = "role" group by value }', [[1, "db"], [2, "web"]]),
    ('facts[sum(value), max(value)] { name = "cores" }', [[16, 23.5]]),
    ('facts[certname] { name = "clientcert" and value in ["lb", "db"] }', ["lb"]),
    ('facts[name] { name ~ "^(role|trusted)$" and certname = "web1" }', ["role", "trusted"]),
    ("fact_contents[certname] { path = ['app', 'ports', 0] and value > 80 }", ["web2"]),
    ("fact_contents[value] { path ~> ['app', '^o.$'] }", [False, True]),
    ('resources[title] { type = "Member" and exported = true }', ["web1", "web2"]),
    ('resources[certname] { type = "Member" and tag = "Pool" }', ["web1", "web2"]),
    ('resources[parameters.port] { type = "Member" and parameters.port > 80 }', [5432]),
    ('resources[parameters.options] { title = "web1" and type = "Member" }', [["a", "b"]]),
    (
        'resources[title, count()] { title ~ "^Role::" group by title }',
        [[1, "Role::Db"], [2, "Role::Web"]],
    ),
    (
        'facts[value] { name = "cores" and [certname, environment] in\n'
        '  resources[certname, environment] { type = "Member" and exported = false } }',
        [16],
    ),
    (["from", "nodes", ["extract", "certname", ["=", ["fact", "role"], "db"]]], [DB]),
    (
        [
            "from",
            "resources",
            ["extract", [["function", "count"]], ["=", ["parameter", "port"], 80]],
        ],
        [2],
    ),
    (
        [
            *("from", "nodes"),
            [
                "extract",
                "certname",
                ["in", "certname", ["extract", "certname", ["select_facts", ["=", "name", "app"]]]],
            ],
            *(["order_by", [["certname", "desc"]]], ["limit", 2]),
        ],
        ["web2", "web1"],
    ),
]

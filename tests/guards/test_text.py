"""Whatever people and targets write stays text: on screens, in shells and in files."""

import json
import re

import pytest

from orchestrator.catalog.registry import builtin_types
from orchestrator.errors import InputError
from tests.compiling import Site

SHELL = "a'b\"c $(touch /ran) `touch /ran` [bold]m[/bold] [/x] %s {0} \\n"
ESCAPES = "\x1b]0;t\x07\x1b[2J\x9b2J\r\u202e"
NASTY = f"{SHELL}{ESCAPES}\nend"
CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]")
RECORDS = {
    "cron": {"command": "a", "user": "root"},
    "host": {"ip": "192.0.2.1"},
    "mount": {"device": "a", "fstype": "b", "name": "/m"},
    "ini_setting": {"path": "/a", "setting": "a", "value": "b"},
    "ini_subsetting": {"path": "/a", "setting": "a", "subsetting": "b"},
    "yumrepo": {},
    "ssh_authorized_key": {"user": "a", "type": "rsa", "key": "A"},
    "sshkey": {"type": "rsa", "key": "A"},
    "mailalias": {},
    "nagios_host": {"address": "a"},
    "user": {},
    "group": {},
}


def literal(text):
    return '"' + "".join(c if c.isalnum() else f"\\u{{{ord(c):x}}}" for c in text) + '"'


def is_accepted(kind, attributes):
    body = ", ".join(f"{name} => {literal(value)}" for name, value in attributes.items())
    code = f"{kind} {{ 'x': {body} }}"
    site = Site(manifest=None, code=code, modulepath=[], project_module=None, hiera_config=None)
    try:
        site.result("a", {})
    except InputError:
        return False
    return True


def test_no_command_lets_text_act_on_the_terminal_or_in_a_shell(orch, shared_host):
    host = shared_host
    orch.use(host)
    inventory = host.lab.inventory([host])
    inventory["targets"][0] |= {"name": "w$(id)`id`'\"[bold]", "vars": {"v": NASTY}}
    orch.write("inventory.yaml", json.dumps(inventory))
    host.run("mkdir -p /etc/facter/facts.d")
    host.write("/etc/facter/facts.d/odd.json", json.dumps({"odd": NASTY, NASTY: 1}))
    host.write("/srv/odd", NASTY)
    orch.write("hiera.yaml", "version: 5\nhierarchy: [{name: A, path: a.yaml}]")
    orch.write("data/a.yaml", "key: '%{facts.odd}'")
    orch.write("bolt-project.yaml", "name: site")
    orch.write("tasks/init.sh", '#!/bin/sh\nprintf %s "$PT_text" | tee /srv/task; exit 1')
    orch.write(
        "plans/init.pp",
        """plan site(TargetSpec $targets, String $text) {
          out::message($text) log::info($text) warning($text)
          run_command('cat /srv/odd', $targets, $text)
          fail_plan($text, $text, {$text => $text})
        }""",
    )
    orch.write(
        "site.pp",
        """
        notice($odd) warning($odd)
        notify { $odd: }
        file { "/srv/${odd.regsubst('/', '', 'G')}": content => $odd, validate_cmd => 'test -f %' }
        exec { "x${odd}": command => '/bin/cat /srv/odd /missing', environment => "A=${odd}" }
        """,
    )
    script = orch.write(f"-{ESCAPES}$(id).sh", '#!/bin/sh\nprintf %s "$1" | tee /srv/script')
    commands = [
        ("run", "--diff"),
        ("command", 'printf %s "$A" | tee /srv/command >&2', "--env-var", f"A={NASTY}", "--stream"),
        ("script", "run", script, NASTY),
        ("task", "run", "site", f"text={NASTY}"),
        ("plan", "run", "site", f"text={NASTY}"),
        ("file", "upload", script, f"/srv/up{ESCAPES}`id`"),
        ("file", "download", f"/srv/{NASTY}", "got"),
        *(("facts", "odd"), ("lookup", "key"), ("compile",), ("graph",)),
        ("inventory", "show", "--detail"),
    ]
    shown = {}
    for words in commands:
        flags = () if words[0] == "inventory" else ("-v", "--log-file", "log")
        outcome = orch(*words, "-t", "all", *flags)
        assert outcome.code in (0, 1), outcome
        shown[words[:2]] = outcome.stdout + outcome.stderr
    shown["history"] = "".join(orch("history", *w, code=0).stdout for w in ([], ["show"]))
    shown["log"] = (orch.project / "log").read_text()
    shown["json"] = orch("facts", "odd", "-t", "all", "--format=json", code=0).stdout
    assert [name for name, text in shown.items() if CONTROLS.search(text)] == []
    assert SHELL in shown["run", "--diff"]
    assert json.loads(shown["json"])["items"][0]["value"] == {"odd": NASTY}
    for name in ("command", "script", "task", NASTY.replace("/", "")):
        assert host.path(f"/srv/{name}").read_bytes() == NASTY.encode()
    assert not host.exists("/ran")


@pytest.mark.parametrize("kind", RECORDS)
def test_no_value_can_add_a_line_to_a_file_of_records(kind):
    base = RECORDS[kind]
    assert is_accepted(kind, base)
    # These are not written into the file, or are indented as its format asks.
    harmless = {"path", "target", "owner", "purge_ssh_keys", "exclude", "includepkgs"}
    harmless |= {"name"} if kind.startswith("ini") else set()
    attributes = builtin_types()[kind].attributes
    harmless |= {name for name in attributes if "no effect on Linux" in attributes[name].doc}
    accepted = {
        name
        for name in attributes.keys() - harmless
        for value in ("a\nb", "/a\nb", "A=a\nb", "1\r1", "/a\rb")
        if is_accepted(kind, base | {name: value})
    }
    assert accepted == set()


def test_records_hold_odd_text_and_find_it_again(runs):
    runs.host.run("mkdir -p /srv/r /etc/yum.repos.d")
    text = literal(SHELL + " ; # = , x")
    runs.converge(
        f"""
        $t = {text}
        cron {{ $t: command => $t, environment => "A=${{t}}", hour => 1 }}
        host {{ 'h': ip => '192.0.2.1', comment => $t, target => '/srv/r/hosts' }}
        mount {{ "/${{t}}": ensure => present, device => $t, fstype => a, target => '/srv/r/fs' }}
        ini_setting {{ 'a': path => '/srv/r/ini', section => '"', setting => '-a', value => $t }}
        yumrepo {{ 'a': descr => $t, enabled => 0, exclude => "a\\n[b]\\rc=1" }}
        ssh_authorized_key {{ $t: target => '/srv/r/keys', type => rsa, key => 'AAAA' }}
        mailalias {{ '-a': recipient => [$t, b], target => '/srv/r/aliases' }}
        nagios_host {{ $t: alias => $t, notes => $t, target => '/srv/r/nagios' }}
        """,
        "cat /srv/r/*",
    )
    assert runs.host.output("cd /srv/r; cat hosts fs keys aliases | wc -l") == "4"
    assert not re.search(r"(?m)^(\[b|c=)", runs.host.read("/etc/yum.repos.d/a.repo"))
    assert not runs.host.exists("/ran")


@pytest.mark.parametrize(
    ("kind", "attributes"),
    [
        *((kind, {"name": "--help"}) for kind in ("package", "service", "user", "group")),
        ("package", {"ensure": "--help"}),
        ("host", {**RECORDS["host"], "name": "-h"}),
        ("group", {"members": "-a,b"}),
    ],
)
def test_a_name_that_would_be_an_option_is_refused(kind, attributes):
    assert not is_accepted(kind, attributes)

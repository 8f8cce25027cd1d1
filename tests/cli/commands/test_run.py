import json
import signal

import pytest

from tests.lab import wait_until
from tests.runs import Runs

MOTD = "file { '/etc/motd': content => \"I am ${facts['networking']['hostname']}\\n\" }"


def test_a_fleet_converges_on_one_login_each(hosts, orch):
    fleet = hosts(["web1", "web2", "db1"])
    orch.use(*fleet)
    orch.write("manifests/site.pp", MOTD)

    first = orch("run", "--targets", "web*", code=0)
    second = orch("run", "--targets", "web*", "--detailed-exitcodes", code=0)

    assert [host.read("/etc/motd") for host in fleet[:2]] == ["I am web1\n", "I am web2\n"]
    assert [host.logins for host in fleet] == [2, 2, 0]
    assert "web1 (1 of 2):\n  File[/etc/motd]: content" in first.stdout
    assert "web[1-2] (2): succeeded\n  0 changed, 0 failed, 1 unchanged" in second.stdout


def test_a_preview_shows_a_diff_and_leaves_no_trace(host, orch):
    orch.use(host)
    host.write("/etc/motd", "old\n")
    listing = "find /etc/motd /root /tmp /var/lib /var/tmp -maxdepth 2 -printf '%p %T@\\n'"
    before = host.output(listing)
    code = "file { '/etc/motd': content => \"new\\n\", noop => false }"

    done = orch("run", "-e", code, "-t", "web1", "--noop", "--diff", "--detailed-exitcodes", code=2)

    assert "-old" in done.stdout
    assert "+new" in done.stdout
    assert host.output(listing) == before


@pytest.mark.parametrize(
    ("manifest", "code"),
    [
        ("exec { '/bin/true': }", 2),
        ("exec { '/bin/false': }", 4),
        ("exec { ['/bin/false', '/bin/true']: }", 6),
        ("fail('no')", 1),
        ("exec { ", 1),
    ],
)
def test_detailed_exit_codes(orch, shared_host, manifest, code):
    orch.use(shared_host)
    assert orch("run", "-e", manifest, "-t", "web1", "--detailed-exitcodes").code == code


def test_a_syntax_error_touches_no_target(orch, shared_host):
    orch.use(shared_host)
    orch.write("site.pp", "notify { 'a': }\nfile { '/x' ensure => file }\n")
    logins = shared_host.logins
    assert "site.pp:2:" in orch("run", "-t", "web1", code=2).stderr
    assert shared_host.logins == logins


def test_an_invalid_catalog_changes_nothing(runs):
    report = runs("file { '/tmp/first': ensure => file }\nfile { '/tmp/x': mode => 644 }", code=1)
    assert "site.pp:2" in report.error
    assert report.value["_error"]["details"]["may_have_changed"] is False
    assert not runs.host.exists("/tmp/first")


@pytest.mark.parametrize(
    ("version", "path"), [("3.6", "/usr/libexec/platform-python"), ("newest", "/usr/bin/python3")]
)
def test_the_oldest_and_newest_python(host, orch, version, path):
    host.install_python(version, path)
    manifest = """
    file { '/tmp/snø': ensure => directory }
    file { '/tmp/snø/☃': content => '☃' }
    ~> exec { '/bin/cp /tmp/snø/☃ /tmp/snø/copy': refreshonly => true }
    """
    Runs(orch, host).converge(manifest, "ls /tmp/snø")
    assert host.read("/tmp/snø/copy") == "☃"


def test_a_host_without_python_says_what_to_install(host, orch):
    host.hide("python3", "python")
    report = Runs(orch, host)(MOTD, code=1)
    assert report.value["_error"]["kind"] == "orch/no-python"
    assert "Install the package python3" in report.error


def test_sudo_a_noisy_profile_and_a_project_with_its_own_tasks(host, orch):
    host.add_user("deploy", password="sesame", sudo="password")
    host.write("/home/deploy/.bashrc", "echo welcome; printf 'no newline' >&2\n")
    orch.use(host, ssh={"user": "deploy", "run-as": "root", "sudo-password": "sesame"})
    orch.write("tasks.py", "raise SystemExit('the wrong tasks')")
    orch("run", "-e", MOTD, "-t", "web1", env={"PYTHONPATH": str(orch.project)}, code=0)
    assert host.read("/etc/motd") == "I am web1\n"


def test_ctrl_c_ends_the_command_and_reports_what_is_known(orch, shared_host):
    orch.use(shared_host)
    code = "notify { 'first': } -> exec { '/bin/sleep 612': }"
    process = orch.start("run", "-e", code, "-t", "web1", "--format", "json")
    wait_until(lambda: shared_host.succeeds("pgrep -f 'slee[p] 612'"), "the command to start")
    process.send_signal(signal.SIGINT)
    value = orch.finish(process, code=130).items["web1"]["value"]

    assert [entry["resource"] for entry in value["resources"]] == ["Notify[first]"]
    assert value["_error"]["details"]["may_have_changed"] is True
    wait_until(lambda: not shared_host.succeeds("pgrep -f 'slee[p] 612'"), "the command to end")


def test_facts_feed_compile_and_variables_reach_the_manifest(orch, shared_host):
    orch.use(shared_host)
    picked = orch("facts", "os.family", "osfamily", "-t", "web1", "--format", "json", code=0)
    assert picked.items["web1"]["value"] == {"os.family": "Debian", "osfamily": "Debian"}

    orch.write("web1.json", orch("facts", "-t", "web1", "--format", "json", code=0).stdout)
    offline = orch("compile", "-e", MOTD, "--facts", "web1.json", code=0).json
    online = orch("compile", "-e", MOTD, "-t", "web1", code=0).json
    assert offline["resources"] == online["resources"]
    assert offline["name"] == "web1"
    assert "I am web1" in json.dumps(offline)


def test_an_unquoted_glob_is_explained(orch, shared_host):
    orch.use(shared_host)
    orch.write("site.pp", MOTD)
    for name in ("web.conf", "web.log"):
        orch.write(name, "")
    assert "unquoted pattern" in orch("run", "-t", "web.conf", "web.log", code=2).stderr


def test_a_catalog_without_resources_gets_one_warning(hosts, orch):
    orch.use(*hosts(["web1", "web2", "db1"]))
    orch.write("site.pp", "class db { notify { 'a': } } node db1 { include db } node default {}")
    done = orch("run", "-t", "all", "--skip-tags", "db", "--format", "json", code=0)
    (warning,) = [line for line in done.stderr.splitlines() if "no resources" in line]
    assert "for web[1-2]. " in warning


def test_the_summary_counts_what_tags_left_out(orch, shared_host):
    orch.use(shared_host)
    code = "notify { 'a': tag => wanted } notify { ['b', 'c']: } anchor { 'd': }"
    done = orch("run", "-e", code, "-t", shared_host.name, "--tags", "wanted", code=0)
    assert "1 changed, 0 failed, 0 unchanged, 2 left out by tags" in done.stdout

"""orch refuses what would end its own access, and nothing else. Real sshd and sudo judge."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.runs import Runs

slow = pytest.mark.slow
KEYS = "/root/.ssh/authorized_keys"
CONFIG = "/etc/ssh/test.conf"
PURGE = "user { root: purge_ssh_keys => true }"
PASSWORD = "correct horse"
STATE = (
    "cat /etc/passwd /etc/shadow /etc/group; "
    "find /root /home /etc/ssh /etc/sudoers.d -name .local -prune "
    "-o -type d -printf '%p %u %m\\n' -o -printf '%p %u %m %s\\n' | sort"
)
AS_DEPLOY = {"user": "deploy", "run-as": "root"}
LOGINS = {
    "root": {},
    "plain": {"user": "deploy"},
    "sudo": AS_DEPLOY,
    "sudo password": {**AS_DEPLOY, "sudo-password": PASSWORD},
    "password": {**AS_DEPLOY, "private-key": None, "password": PASSWORD},
}


def public(key):
    return Path(f"{key}.pub").read_text().split()[:2]


def declared(title, key, more=""):
    kind, data = public(key)
    attributes = f"user => root, type => '{kind}', key => '{data}', {more}"
    return f"ssh_authorized_key {{ '{title}': {attributes} }}"


def scene(orch, host, login="root", config=""):
    """root has the lab's key as `mine`. deploy has it too, and sudo through the group `ops`."""
    host.write(KEYS, " ".join([*public(host.lab.key), "mine\n"]), 0o600)
    if login != "root":
        host.add_user("deploy", password=PASSWORD)
        host.run("groupadd ops; groupadd door; usermod -G ops,door deploy")
        tag = "PASSWD" if login == "sudo password" else "NOPASSWD"
        host.write("/etc/sudoers.d/ops", f"%ops ALL=(ALL:ALL) {tag}: ALL\n", 0o440)
    if config:
        host.restart_sshd(config=config)
    runs = Runs(orch, host)
    orch.use(host, ssh=LOGINS[login])
    return runs


def gets_in(orch, host):
    if host.exists(CONFIG):
        host.restart_sshd(config=host.read(CONFIG))
    return "inside" in orch("command", "echo in''side", "-t", host.name).stdout


def case(manifest, reason, login="root", config="", marks=slow):
    return pytest.param(manifest, reason, login, config, marks=marks, id=f"{login}: {manifest}")


def mine(more):
    return "ssh_authorized_key { mine: user => root, " + more + " }"


def sshd(text):
    return f"file {{ '{CONFIG}': content => \"{text}\\n\" }}"


LOCKOUTS = [
    case(PURGE, "no key that orch holds", marks=()),
    case(mine("ensure => absent"), "no key"),
    case(mine("key => 'AAAA'"), "no key"),
    case(mine("type => rsa"), "no key"),
    case(mine("options => 'command=\"/bin/true\"'"), "no key"),
    case(mine("options => 'from=\"192.0.2.0/24\"'"), "no key"),
    case(mine("options => 'expiry-time=\"20010101\"'"), "no key"),
    case(mine("options => 'no-such-option'"), "no key"),
    case(f"file {{ '{KEYS}': content => '' }}", "no key", marks=()),
    case(f"file {{ '{KEYS}': ensure => link, target => '/etc/hostname' }}", "no key"),
    case(f"file {{ '{KEYS}': mode => '0666' }}", "owner and mode"),
    case("file { '/root': owner => daemon }", "owner and mode"),
    case("file { '/root/.ssh': ensure => absent, force => true }", "no key"),
    case("file { '/root/.ssh': ensure => directory, recurse => true, purge => true }", "no key"),
    case(
        f"file_line {{ a: path => '{KEYS}', ensure => absent, match => mine, "
        "match_for_absence => true }",
        "no key",
    ),
    case(
        f"concat_file {{ '{KEYS}': }} concat_fragment {{ a: target => '{KEYS}', content => '#' }}",
        "no key",
    ),
    case("user { root: shell => '/usr/sbin/nologin' }", "would run no commands"),
    case("user { root: expiry => '2001-01-01' }", "expired"),
    case("user { root: password => '!' }", "locked"),
    case("file { '/home/deploy/.ssh/authorized_keys': ensure => absent }", "no key", "plain"),
    case("file { '/home/deploy/.ssh': owner => root, mode => '0700' }", "owner and mode", "sudo"),
    case("user { deploy: groups => [door], membership => inclusive }", "sudo", "sudo", marks=()),
    case("group { ops: members => [], auth_membership => true }", "sudo", "sudo"),
    case("group { door: ensure => absent }", "AllowGroups", "sudo", "AllowGroups door"),
    case("file { '/etc/sudoers.d': recurse => true, purge => true }", "sudo", "sudo"),
    case("file { '/etc/sudoers.d/z': content => \"deploy ALL=ALL\\n\" }", "password", "sudo"),
    case("user { deploy: password => '*' }", "sudo would ask", "sudo password"),
    case("user { deploy: password => '$6$a$b' }", "would no longer work", "password"),
    case(sshd("PasswordAuthentication no"), "way of logging in", "password"),
    case(sshd("PermitRootLogin no"), "PermitRootLogin"),
    case(sshd("AllowUsers other"), "AllowUsers"),
    case(sshd("AuthorizedKeysFile /etc/ssh/keys/%u"), "/etc/ssh/keys/root"),
    case(sshd("AuthenticationMethods publickey,password"), "way of logging in"),
    case(sshd("Match User root Address 127.0.0.0/8\\nForceCommand true"), "ForceCommand"),
]


@pytest.mark.parametrize(("manifest", "reason", "login", "config"), LOCKOUTS)
def test_a_lockout_is_refused_unless_allowed(orch, host, manifest, reason, login, config):
    runs = scene(orch, host, login, config)
    before = host.output(STATE)
    for flags in (["--noop"], []):
        error = runs(manifest, *flags, code=1).error
        assert reason in error
        assert "--allow-lockout" in error
    assert host.output(STATE) == before

    runs(manifest, "--allow-lockout")
    assert not gets_in(orch, host)


@slow
@pytest.mark.parametrize("change", ["ensure => absent", "home => '/srv'"])
def test_the_login_user_keeps_its_account_and_home(orch, host, change):
    report = scene(orch, host, "sudo")(f"user {{ deploy: {change} }}", "--noop", code=1)
    assert "--allow-lockout" in report.error


HARMLESS = [
    case(mine("options => ['no-pty', 'from=\"127.0.0.0/8\"']"), ""),
    case("user { root: password => '*', expiry => '2099-01-01', shell => '/bin/sh' }", ""),
    case("user { root: password => '!' }", "", config="UsePAM yes"),
    case(PURGE + "user { deploy: password => '*' }", "", "sudo"),
    case("user { deploy: purge_ssh_keys => true }", "", "password"),
    case("user { deploy: groups => [ops], membership => inclusive }", "", "sudo"),
    case(sshd("PasswordAuthentication no\\nMatch User other\\nForceCommand true"), ""),
    case(
        "file { '/etc/sudoers.d': recurse => true, purge => true } -> "
        "file { '/etc/sudoers.d/new': content => \"User_Alias A = x, deploy\\n"
        'A ALL = NOPASSWD: /bin/ls, ALL\\n" }',
        "",
        "sudo",
    ),
    case(
        "user { deploy: groups => [door], membership => inclusive } -> "
        "file { '/etc/sudoers.d/new': content => \"%door ALL=(root) NOPASSWD: ALL\\n\" }",
        "",
        "sudo",
    ),
    case(sshd("AllowGroups new") + "group { new: } user { root: groups => new }", ""),
]


@pytest.mark.parametrize(("manifest", "reason", "login", "config"), HARMLESS)
def test_what_leaves_a_way_in_goes_through(orch, host, manifest, reason, login, config):
    scene(orch, host, login, config).converge(manifest, STATE)
    assert gets_in(orch, host)


@slow
def test_a_new_hash_of_the_same_password_goes_through(orch, host):
    runs = scene(orch, host, "password")
    host.run("useradd other; chpasswd", input=f"other:{PASSWORD}\n")
    hashed = host.output("getent shadow other").split(":")[1]
    runs.converge(f"user {{ deploy: password => '{hashed}' }}", STATE)
    assert gets_in(orch, host)


def test_a_purge_waits_for_the_key_that_the_manifest_keeps(orch, host):
    runs = scene(orch, host)
    host.authorize(host.lab.new_key())
    kept = declared("renamed", host.lab.key, "require => Exec[step]")

    failed = runs(PURGE + kept + "exec { step: command => '/bin/false' }", code=1)
    assert "User[root] was left unfinished" in repr(failed)
    assert gets_in(orch, host)

    runs.converge(PURGE + kept + "exec { step: command => '/bin/true', creates => '/' }", STATE)
    assert host.read(KEYS) == " ".join([*public(host.lab.key), "renamed\n"])


@slow
def test_a_rotation_needs_a_key_that_the_controller_holds(orch, host):
    runs, new = scene(orch, host), host.lab.new_key()
    rotation = PURGE + declared("new", new)
    assert "no key that orch holds" in runs(rotation, code=1).error

    shutil.copy(new, orch.home / ".ssh/id_ed25519")
    (orch.home / ".ssh/config").write_text("IdentityFile ~/.ssh/id_ed25519\n")
    runs.converge(rotation, STATE)
    assert "mine" not in host.read(KEYS)
    assert gets_in(orch, host)


@slow
def test_a_preview_adds_up_its_changes(orch, host):
    runs = scene(orch, host)
    host.run(f"cp {KEYS} {KEYS}2")
    both = f"file {{ ['{KEYS}', '{KEYS}2']: ensure => absent }}"
    assert runs(both, "--noop", code=1).having("failed") == [f"File[{KEYS}2]"]


@slow
def test_a_login_that_does_not_use_the_file_may_purge_it(orch, host):
    runs = scene(orch, host, config="AuthorizedKeysFile /etc/ssh/keys-%u")
    host.run(f"cp {KEYS} /etc/ssh/keys-root")
    runs.converge(PURGE, STATE)
    assert "no key" in runs("file { '/etc/ssh/keys-root': ensure => absent }", code=1).error


@slow
def test_a_certificate_needs_its_authority(orch, host):
    runs, authority, key = scene(orch, host), host.lab.new_key(), host.lab.new_key()
    subprocess.run(
        ["ssh-keygen", "-qs", authority, "-I", "a", "-n", "root", f"{key}.pub"], check=True
    )
    host.run(f"cat >>{KEYS}", input=" ".join(["cert-authority", *public(authority), "ca\n"]))
    orch.use(host, ssh={"private-key": str(key)})
    runs(mine("ensure => absent"))
    assert "no key" in runs(PURGE, code=1).error


@slow
def test_the_oldest_python_sees_a_lockout(orch, host):
    runs = scene(orch, host, "sudo")
    host.install_python("3.6")
    assert "sudo would not" in runs("group { ops: ensure => absent }", code=1).error


def test_the_newest_sshd_and_sudo_rs(orch, sid_host):
    runs = scene(orch, sid_host, "sudo")
    assert "sudo would not" in runs("group { ops: ensure => absent }", code=1).error
    assert "DenyGroups" in runs(sshd("DenyGroups door"), code=1).error
    runs.converge("group { door: ensure => absent }", STATE)


@slow
def test_a_plan_is_refused_too_unless_allowed(orch, host):
    scene(orch, host)
    orch.write("modules/m/plans/init.pp", f"plan m() {{ apply('web1') {{ {PURGE} }} }}")
    assert "--allow-lockout" in repr(orch("plan", "run", "m", code=1))
    orch("plan", "run", "m", "--allow-lockout", code=0)
    assert not gets_in(orch, host)


@pytest.mark.parametrize("way", ["own master", pytest.param("user's master", marks=slow)])
def test_the_ssh_program_is_guarded_too(orch, host, way):
    scene(orch, host)
    orch.use(host, ssh={"native-ssh": True, "kex-algorithms": ["curve25519-sha256"]})
    socket = host.lab.folder / "master"
    (orch.home / ".ssh/config").write_text(f"ControlPath {socket}")
    ssh = ["ssh", *host.lab.ssh_options, "-S", socket, f"root@{host.address}"]
    if way == "user's master":
        subprocess.run([*ssh, "-MNf"], check=True)  # It ends with the host.
    done = orch("run", "-e", PURGE, "-t", host.name, code=1)
    assert "no key that orch holds" in " ".join((done.stdout + done.stderr).split())
    assert host.logins == 1
    assert host.read(KEYS).endswith("mine\n")

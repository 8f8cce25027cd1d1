"""Purging with `resources`. tests/twins/test_resources.py compares it with Puppet."""

import pytest

from tests.lab import require
from tests.runs import Runs
from tests.tasks.runner.providers.package.managers import Site

pytestmark = pytest.mark.slow


@pytest.fixture
def runs(orch, host):
    return Runs(orch, host)


def purged(report):
    changes = (change for entry in report.resources.values() for change in entry["changes"])
    return {each["note"].removeprefix("removed ") for each in changes if "note" in each}


def told(report):
    return "\n".join(log["message"] for entry in report.resources.values() for log in entry["logs"])


def test_accounts_go_and_orchs_own_stay(orch, host):
    host.add_user("deploy")
    host.write("/etc/sudoers.d/ops", "%ops ALL=(ALL:ALL) NOPASSWD: ALL\n", 0o440)
    host.run(
        "groupadd ops; usermod -G ops deploy; groupadd stray; groupadd named; groupadd shared\n"
        "for u in untagged aliased owner; do useradd $u; done; useradd -u 7001 listed\n"
        "useradd -m -g shared gone; useradd -r service"
    )
    runs = Runs(orch, host)
    orch.use(host, ssh={"user": "deploy", "run-as": "root"})
    manifest = """
        resources { 'group': purge => true; 'user': purge => true, unless_uid => '7001' }
        user { 'left out': name => 'untagged', tag => off; 'other': alias => 'aliased' }
        file { '/srv/file': content => '', owner => 'owner', group => 'named' }
    """
    before = host.read("/etc/passwd"), host.read("/etc/group")
    preview = runs(manifest, "--noop", "--skip-tags", "off")
    assert (host.read("/etc/passwd"), host.read("/etc/group")) == before

    report = runs(manifest, "--skip-tags", "off", "--allow-lockout")
    assert {"User[gone]", "Group[stray]", "Group[shared]"} <= purged(report) <= purged(preview)
    assert "User[deploy] stays: orch needs it" in told(report)
    assert "Group[ops] stays: orch needs it" in told(report)
    host.run("for u in untagged aliased owner listed service; do id $u || exit; done")
    assert host.succeeds("! id gone && test -d /home/gone && getent group named")
    assert runs(manifest).statuses == {}

    runs(
        "resources { 'user': purge => true, unless_system_user => false, noop => false }", code=None
    )
    assert not host.succeeds("id service")
    assert orch("command", "id -un", "-t", host.name, code=0).stdout.count("root")


def test_one_removal_that_fails_stops_no_other(runs):
    host = runs.host
    host.run("useradd busy; useradd idle")
    host.run("sleep 600 >/dev/null 2>&1 </dev/null &", user="busy")
    report = runs("resources { 'user': purge => true }", code=1)
    assert "cannot remove User[busy]" in report.message("Resources[user]")
    assert "User[idle]" in purged(report)
    assert "User[busy]" not in purged(report)
    assert host.succeeds("id busy && ! id idle")


def test_entries_of_files(runs):
    host = runs.host
    require("crontab")
    files = {
        "/etc/hosts": ("# note\n127.0.0.1 localhost\n", "192.0.2.1 old old2 # why\n"),
        "/etc/aliases": ("root: ops\n", 'old: a,\n  b\n"old one": c\n'),
        "/etc/ssh/ssh_known_hosts": (
            "@cert-authority * ssh-rsa AAAA\ngit,git2 ssh-rsa AAAA\n",
            "git ssh-ed25519 AAAA\n|1|c2FsdA==|aGFzaA== ssh-rsa AAAA\n",
        ),
        "/etc/yum.repos.d/both.repo": ("[mine]\nenabled=1\n", "[old]\npassword=hunter22\n"),
        "/etc/nagios/nagios_service.cfg": (
            "define host {\n\thost_name other\n}\ndefine service {\n\t_naginator_name mine\n}\n",
            "define service {\n"
            "\t## --PUPPET_NAME-- (called '_naginator_name' in the manifest)  old\n}\n",
        ),
    }
    for path, (kept, unwanted) in files.items():
        host.write(path, kept + unwanted)
    jobs = "MAILTO=ops\n# Puppet Name: mine\n1 * * * * /bin/a\n2 * * * * /bin/adopted\n"
    host.add_user("guest")
    host.run("crontab -", input=jobs + "# Puppet Name: old\nA=1\n@daily /bin/b\n")
    host.run("crontab -u guest -", input="2 * * * * /bin/adopted\n@reboot login hunter22\n" * 2)
    manifest = """
        resources { [host, mailalias, sshkey, yumrepo, nagios_service, cron, file]: purge => true }
        resources { 'user': }
        host { 'loopback': name => 'localhost' }
        mailalias { 'root': }
        sshkey { 'git': type => rsa, key => 'AAAA' }
        yumrepo { 'mine': }
        nagios_service { 'mine': }
        cron { 'mine': minute => 1; 'new': command => '/bin/adopted', minute => 2 }
    """
    assert "hunter22" not in runs(manifest, "--noop", "--diff").outcome.stdout

    runs.converge(manifest, f"cat {' '.join(files)}; crontab -l; crontab -u guest -l")

    assert {path: host.read(path) for path in files} == {p: both[0] for p, both in files.items()}
    assert host.output("crontab -l; crontab -u guest -l") == jobs.strip()
    assert host.succeeds("grep -r 'old old2' /var/lib/orch/backups")


def test_mounts(runs):
    host = runs.host
    kept = (
        "/dev/root / ext4 defaults 0 1\nproc /proc proc defaults 0 0\nm /srv/a/mine tmpfs rw 0 0\n"
    )
    host.write("/etc/fstab", kept + "old /srv/old tmpfs rw 0 0\nnever /srv/never tmpfs rw 0 0\n")
    host.run("for m in a a/mine old old/inside; do mount --mkdir -t tmpfs m /srv/$m; done")
    manifest = "resources { 'mount': purge => true } mount { ['/srv/a/mine/', '/opt/lab']: }"

    report = runs.converge(manifest, "cat /etc/fstab /proc/mounts")

    assert purged(report) == {"Mount[/srv/old]", "Mount[/srv/old/inside]", "Mount[/srv/never]"}
    assert host.read("/etc/fstab") == kept
    assert "Mount[/] stays" in told(report)


@pytest.mark.parametrize("manager", ["dnf4", pytest.param("apt", marks=pytest.mark.slow)])
def test_packages(lab, orch, manager):
    site = Site(lab.host(os="rocky9" if manager == "dnf4" else None), orch, manager)
    needed = {"openssh-server", "libwrap0", "libpython3.11-stdlib"}
    listed = site.host.output("dpkg-query -Wf '${Package}\\n'") if site.is_debian else "lab-base"
    others = sorted(set(listed.split()) - needed)
    site.repo.add("lab-lib")
    site.repo.add("lab-app", requires=["lab-lib"])
    site.repo.add("lab-stray")
    site.run("package { ['lab-app', 'lab-stray']: }")
    manifest = f"""
        resources {{ 'package': purge => true }}
        package {{ 'lab-app': ; {others}: tag => off }}
    """
    assert purged(site.run(manifest, "--noop", "--skip-tags", "off")) == {"Package[lab-stray]"}

    report = site.run(manifest, "--skip-tags", "off", "--allow-lockout")

    assert site.installed() == ["lab-app 1.0", "lab-lib 1.0"]
    assert "Package[lab-lib] stays" in told(report)
    for name in needed if site.is_debian else ():
        assert f"Package[{name}] stays: orch needs it" in told(report)

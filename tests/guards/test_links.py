"""Root works in a user's folder, which holds links to a vault that only root may read."""

import pytest

VAULT = "find /srv/vault -printf '%p %y %m %u %g %s\\n' -type f -exec cat {} + | sort"
KEY = "type => 'ssh-rsa', key => 'AAAA', user => guest"
WRITERS = {
    "content": "file { 'PATH': content => 'x', links => follow, backup => '.bak' }",
    "owner": "file { 'PATH': owner => guest, links => follow }",
    "mode": "file { 'PATH': mode => '0666', links => follow }",
    "source": "file { '/srv/copy-NAME': source => 'PATH', links => follow }",
    "line": "file_line { 'NAME': path => 'PATH', line => 'x', match => 'treasure' }",
    "ini": "ini_setting { 'NAME': path => 'PATH', setting => a, value => b }",
    "host": "host { 'NAME': target => 'PATH', ip => '192.0.2.1' }",
    "alias": "mailalias { 'NAME': target => 'PATH', recipient => a }",
    "fstab": "mount { '/NAME': ensure => present, target => 'PATH', device => a, fstype => b }",
    "nagios": "nagios_host { 'NAME': target => 'PATH', address => a, owner => guest }",
    "known": "sshkey { 'NAME': target => 'PATH', type => 'ssh-rsa', key => 'AAAA' }",
    "key": f"ssh_authorized_key {{ 'NAME': target => 'PATH', {KEY} }}",
    "deferred": "notify { 'NAME': message => Deferred('file', ['PATH']) }",
}


@pytest.fixture(scope="module")
def host(shared_host):
    shared_host.add_user("guest")
    shared_host.run("mkdir -m 700 /srv/vault; install -d -o guest /srv/a")
    return shared_host


@pytest.fixture
def vault(host):
    """Call it when the vault is filled; it must be the same when the test ends."""
    seen = []
    yield lambda: seen.append(host.output(VAULT))
    assert seen == [host.output(VAULT)]


def test_no_type_reads_or_writes_through_a_planted_link(runs, host, vault):
    plain, planted, manifest = [], ["ln -s /srv/vault /srv/a/folder"], []
    for writer, code in WRITERS.items():
        for how in ("soft", "hard", "above"):
            name = f"{writer}-{how}"
            path = f"/srv/a/folder/{name}" if how == "above" else f"/srv/a/{name}"
            plain.append(f"echo treasure >/srv/vault/{name}")
            if how == "soft":
                planted.append(f"ln -s /srv/vault/{name} {path}")
            elif how == "hard":  # As guest could where fs.protected_hardlinks is 0.
                plain.append(f"ln /srv/vault/{name} {path}")
            manifest.append(code.replace("PATH", path).replace("NAME", name))
    host.run("\n".join(plain))
    host.run("\n".join(planted), user="guest")
    vault()
    report = runs("\n".join(manifest), "--diff", code=1)
    assert len(report.having("failed")) == len(manifest), report.having("changed")
    assert all("refusing to" in report.message(ref) for ref in report.resources)
    assert "treasure" not in repr(report)
    assert not host.succeeds("grep -rq treasure /var/lib/orch /srv/copy-*")


def test_recursion_and_purging_stay_in_the_tree(runs, host, vault):
    host.run(
        "cd /srv; echo treasure >vault/t; mkdir -p own; echo x >own/a; ln own/a own/b;"
        "for d in given purged; do install -d -o guest $d; ln vault/t $d/hard; done"
    )
    host.run("cd /srv; ln -s ../vault given/soft; ln -s ../vault purged/soft", user="guest")
    vault()
    report = runs(
        """
        file { ['/srv/given', '/srv/own']: recurse => true, owner => guest, mode => '0666' }
        file { '/srv/purged': ensure => directory, recurse => true, purge => true, force => true }
        """,
        code=1,
    )
    assert report.having("failed") == ["File[/srv/given]"]
    assert host.output("ls -A /srv/purged") == ""
    # Root's own hard links were there before the folder became guest's.
    assert host.output("stat -c %U /srv/own/b") == "guest"


def test_homes_and_mount_points_are_not_reached_through_a_link(runs, host, vault):
    host.run("ln -s /srv/vault /srv/a/way", user="guest")
    host.run("for u in carl dora; do useradd -m $u; done; useradd -M -d /srv/a/way erik")
    vault()
    report = runs(
        """
        user { 'bot': ensure => present, home => '/srv/a/way/bot', managehome => true }
        user { 'carl': home => '/srv/a/way/carl', uid => 4322 }
        user { 'erik': uid => 4321 }
        user { 'dora': purge_ssh_keys => ['/srv/a/way/keys'] }
        mount { '/srv/a/way': ensure => mounted, device => tmpfs, fstype => tmpfs }
        vcsrepo { '/srv/a/way/repo': owner => guest }
        """,
        code=1,
    )
    assert len(report.having("failed")) == 6
    assert all("refusing to follow" in report.message(ref) for ref in report.resources)


def test_roots_git_is_not_steered_by_the_owner_of_a_repository(runs, host, vault):
    tricks = {
        "log": "ln -sf /srv/vault/g .git/FETCH_HEAD",
        "gitfile": "mv .git old; echo 'gitdir: /srv/vault/repo/.git' >.git",
        "alternates": "echo /srv/vault/repo/.git/objects >.git/objects/info/alternates",
        "filter": "git config filter.x.smudge 'touch /srv/vault/ran'",
        "inner": "git -C lib config filter.x.smudge 'touch /srv/vault/ran'",
        "worktree": "git config -f .git/modules/lib/config core.worktree /srv/vault",
        "honest": "ln -s /bin/false .git/hooks/post-checkout",
    }
    host.run(
        """set -e
        git config --system user.name T; git config --system user.email t@example.com
        git config --system protocol.file.allow always
        echo treasure >/srv/vault/g; git init -q /srv/vault/repo
        git init -q /srv/lib; git -C /srv/lib commit -q --allow-empty -m 1
        git init -q /srv/src; cd /srv/src; git submodule -q add /srv/lib lib; git commit -qm 1
        git clone -q --no-local --recurse-submodules /srv/src /srv/clone
        git commit -q --allow-empty -m 2"""
    )
    host.run(f"cd /srv/a; for n in {' '.join(tricks)}; do cp -r ../clone $n; done", user="guest")
    for name, trick in tricks.items():
        host.run(f"cd /srv/a/{name}; {trick}", user="guest")
    vault()
    paths = [f"/srv/a/{name}" for name in tricks]
    manifest = f"vcsrepo {{ {paths}: ensure => latest, source => '/srv/src', owner => guest }}"
    report = runs(manifest, code=1)
    assert report.having("changed") == ["Vcsrepo[/srv/a/honest]"]
    assert all("refusing to run git" in report.message(ref) for ref in report.having("failed"))


def test_transfers_and_temporary_folders_do_not_follow_a_link(orch, host, vault):
    host.run("echo treasure >/srv/vault/d; ln -s /srv/a/out /srv/roots")
    host.run(
        "cd /srv/a; ln -s /srv/vault out; ln -s /srv/vault/d leaf; mkdir mine; ln -s mine fine;"
        "ln -s /srv/vault /tmp/scripts",
        user="guest",
    )
    vault()
    orch.use(host, ssh={"script-dir": "scripts"})
    orch.write("new.sh", "#!/bin/sh\n")
    for words in (
        ("upload", "new.sh", "/srv/a/out"),
        ("upload", "new.sh", "/srv/roots/d"),
        ("download", "/srv/a/out/d", "got"),
        ("download", "/srv/a/leaf", "got"),
    ):
        assert "refusing to follow" in repr(orch("file", *words, "-t", "web1", code=1))
    orch("file", "upload", "new.sh", "/srv/a/fine/", "-t", "web1", code=0)
    assert host.exists("/srv/a/mine/new.sh")
    orch("script", "run", "new.sh", "-t", "web1", code=1)

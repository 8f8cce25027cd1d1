"""Local work survives, and what was cut short is finished."""

import json

import pytest

from tests.runs import Runs

pytestmark = pytest.mark.slow

SOURCE = """
set -e
git config --system user.name Test; git config --system user.email test@example.com
git config --system protocol.file.allow always
git init -q -b main /srv/lib; cd /srv/lib; echo 1 >l; git add l; git commit -qm 1
git init -q -b main /srv/src; cd /srv/src; git submodule -q add /srv/lib lib
mkdir docs; seq 9 >conf; echo 1 | tee a m z docs/d >/dev/null; echo '*.env' >.gitignore
echo 'm filter=trap' >.gitattributes; git add .; git commit -qm 1
"""
ADVANCE = """
set -e
cd /srv/lib; echo 2 >l; git commit -qam 2; cd /srv/src; git -C lib pull -q
sed -i 1s/1/first/ conf; echo 2 | tee a m z new new.env >/dev/null; git add -f .; git commit -qm 2
"""
# A filter that git runs halfway through a checkout. It kills that git, and the runner.
KILL = """#!/bin/sh
[ -e /srv/armed ] || exec cat
rm /srv/armed; process=$PPID victims=
while victims="$victims $process"; ! grep -q python /proc/$process/comm; do
  process=$(ps -o ppid= -p $process | tr -d ' ')
done
kill -9 $victims
"""
REPO = "Vcsrepo[/srv/app]"


@pytest.fixture
def runs(orch, host):
    host.run(SOURCE)
    return Runs(orch, host)


def repo(rest="", ensure="latest", source="/srv/src"):
    return f"vcsrepo {{ '/srv/app': ensure => {ensure}, source => '{source}', {rest} }}"


def git(runs, command):
    return runs.host.output(f"git -c safe.directory='*' -C /srv/app {command}")


def words(report):
    return " ".join(log["message"] for log in report.resources[REPO].get("logs", ()))


def backups(host):
    """The file with each path's content."""
    index = map(json.loads, host.read("/var/lib/orch/backups/v1/index").splitlines())
    return {entry["path"]: f"/var/lib/orch/backups/v1/{entry['sha256']}" for entry in index}


def arm(host):
    host.write("/usr/local/bin/trap-git", KILL, 0o755)
    host.run("git config --system filter.trap.smudge trap-git; touch /srv/armed")


def test_what_a_checkout_overwrites_is_saved_and_named(runs):
    host = runs.host
    runs(repo())
    host.run(
        """cd /srv/app; echo mine >own; git add own; git commit -qm mine
        git -C lib commit -q --allow-empty -m inner; git update-index --assume-unchanged z
        for name in a z new new.env spared; do echo my $name >$name; done"""
    )
    host.run(ADVANCE)
    assert "would give way" in words(runs(repo(), "--noop"))
    said = words(runs(repo()))
    assert "a, new, new.env, z" in said
    assert "orch-saved/main-" in said
    saved = {path: host.read(kept) for path, kept in backups(host).items()}
    assert saved == {f"/srv/app/{name}": f"my {name}\n" for name in ("a", "z", "new", "new.env")}
    assert "mine" in git(runs, "log --branches --format=%s")
    assert "inner" in git(runs, "-C lib log --branches --format=%s")
    assert host.output("cd /srv/app; cat a z lib/l spared") == "2\n2\n2\nmy spared"


def test_no_backup_is_claimed_where_they_are_off(runs):
    runs(repo())
    runs.host.run(f"echo mine >/srv/app/a; {ADVANCE}")
    assert "not be kept: a" in words(runs(repo(), "--noop", "--backup-limit", "0"))
    assert "were not kept" in words(runs(repo(), "--backup-limit", "0"))
    assert not runs.host.exists("/var/lib/orch/backups")


def test_keep_local_changes_keeps_commits_and_merges_edits(runs):
    host, manifest = runs.host, repo("keep_local_changes => true")
    runs(manifest)
    host.run("cd /srv/app; echo last >>conf; echo mine >a; git commit -qam mine")
    assert runs(manifest).statuses == {}
    host.run(ADVANCE)
    assert "has local commits" in runs(manifest, code=1).message(REPO)
    assert git(runs, "log -1 --format=%s") == "mine"
    git(runs, "reset -q HEAD^")
    assert "conflict with the new revision: a." in runs(manifest, code=1).message(REPO)
    assert host.output("cd /srv/app; cat a z") == "mine\n1"
    git(runs, "checkout -q a")
    runs(manifest)
    assert host.read("/srv/app/conf").split() == ["first", *"23456789", "last"]
    assert git(runs, "status -sb").splitlines() == ["## main...origin/main", " M conf"]


@pytest.mark.parametrize("rest", ["", "depth => 1"])
def test_a_rewritten_source_is_not_taken_for_local_commits(runs, rest):
    manifest = repo("keep_local_changes => true, " + rest)
    runs(manifest)
    for message in ("again", "and again"):
        runs.host.run(f"git -C /srv/src commit -q --amend -m '{message}'")
        git(runs, "fetch -q")
        runs(manifest)
    assert git(runs, "log --branches --format=%s") == "and again"


@pytest.mark.parametrize("setup", ["true", pytest.param("mkdir /srv/app", marks=pytest.mark.slow)])
def test_a_clone_that_was_killed_is_made_again(runs, setup):
    runs.host.run(setup)
    arm(runs.host)
    runs(repo(ensure="present"), code=1)
    assert not runs.host.exists("/srv/app/a")
    runs(repo(ensure="present"))
    assert runs.host.output("cd /srv/app; cat a z lib/l; git status -s") == "1\n1\n1"
    assert runs.host.output("find /srv -name '*.orch-new'") == ""


@pytest.mark.parametrize("keep", ["false", pytest.param("true", marks=pytest.mark.slow)])
def test_a_checkout_that_was_killed_is_finished(runs, keep):
    host, manifest = runs.host, repo(f"owner => daemon, keep_local_changes => {keep}")
    runs(manifest)
    host.run(ADVANCE + "echo last >>/srv/app/conf")
    arm(host)
    runs(manifest, code=1)
    assert host.output("cd /srv/app; cat a z; ls .git/*.lock") == "2\n1\n.git/index.lock"
    runs.converge(manifest, "cat /srv/app/z")
    assert host.output("cd /srv/app; cat m z lib/l; find . ! -user daemon") == "2\n2\n2"
    assert git(runs, "status -s").strip() == ("M conf" if keep == "true" else "")
    assert not host.exists("/var/lib/orch/unfinished.json")


def test_a_submodule_that_was_killed_is_finished(runs):
    host = runs.host
    runs(repo("submodules => false"))
    host.run(
        """cd /srv/lib; echo 'l filter=trap' >.gitattributes; git add .; git commit -qm trap
        cd /srv/src; git -C lib pull -q; git commit -qam lib"""
    )
    arm(host)
    runs(repo(), code=1)
    runs.converge(repo(), "cat /srv/app/lib/l")
    assert host.output("cd /srv/app; cat lib/l; git status -s") == "1"


@pytest.mark.parametrize(
    "half",
    [
        "git clone -qn /srv/src /srv/app; cd /srv/app; cp ../src/a .; touch m .git/index.lock",
        "git init -q /srv/app; git -C /srv/app remote add origin /srv/src",
    ],
)
def test_half_a_clone_that_another_program_left_is_finished(runs, half):
    runs.host.run(half)
    runs.converge(repo(ensure="present"), "cat /srv/app/z")
    assert git(runs, "status -sb") == "## main...origin/main"


def test_a_lock_that_is_not_orchs_stays(runs):
    runs(repo())
    runs.host.run(ADVANCE + "touch -d '1 hour ago' /srv/app/.git/index.lock")
    for _ in range(2):
        assert "index.lock" in runs(repo(), code=1).message(REPO)


@pytest.mark.parametrize(
    "manifest",
    [
        repo(ensure="absent"),
        pytest.param(repo("force => true", source="/srv/lib"), marks=pytest.mark.slow),
    ],
)
def test_removal_spares_mounts_and_saves_local_work(runs, manifest):
    host = runs.host
    runs(repo())
    host.run(
        """cd /srv/app; git commit -q --allow-empty -m mine; mkdir /srv/data; touch /srv/data/x
        for name in a lib/l my.env; do echo mine >$name; done; mount --bind /srv/data docs"""
    )
    assert "is a mount point" in runs(manifest, code=1).message(REPO)
    host.run("test -e /srv/data/x -a -e /srv/app/a && umount /srv/app/docs")
    assert "git bundle" in words(runs(manifest))
    assert not host.exists("/srv/app/a")
    saved = backups(host)
    bundle = saved.pop("/srv/app/.git/local-commits.bundle")
    assert sorted(saved) == ["/srv/app/a", "/srv/app/lib/l", "/srv/app/my.env"]
    host.run(f"git -C /srv/src fetch -q {bundle} main:back")
    assert host.output("git -C /srv/src log -1 --format=%s back") == "mine"


def test_a_source_is_followed_only_if_it_shares_history(runs):
    runs(repo())
    assert "force => true" in runs(repo(source="/srv/lib"), code=1).message(REPO)
    runs.host.run(ADVANCE + "git clone -q --bare /srv/src /srv/moved")
    runs.converge(repo(source="/srv/moved"), "cat /srv/app/a")
    assert runs(repo(source="/srv/moved/")).statuses == {}


@pytest.mark.parametrize("rest", ["", "user => daemon"])
def test_a_repository_changes_its_kind_and_keeps_its_commits(runs, rest):
    runs.host.run("git config --system safe.directory '*'")
    runs(repo(rest))
    runs.host.run("cd /srv/app; git commit -q --allow-empty -m mine; echo mine >a")
    for ensure, bare in (("bare", "true"), ("mirror", "true"), ("latest", "false")):
        assert runs(repo(rest, "present")).statuses == {}
        runs.converge(repo(f"keep_local_changes => true, {rest}", ensure), "cat /srv/app/config")
        assert git(runs, "rev-parse --is-bare-repository") == bare
        assert git(runs, "log -1 --format=%s") == "mine"
    assert runs.host.output("cd /srv/app; cat a lib/l") == "1\n1"
    assert runs.host.read(backups(runs.host)["/srv/app/a"]) == "mine\n"


def test_the_modules_other_attributes(runs):
    host = runs.host
    manifest = """vcsrepo { '/srv/app': ensure => latest, revision => 'origin/main',
      source => { origin => '/srv/src', %s }, includes => %s, skip_hooks => %s,
      safe_directory => %s, owner => daemon, excludes => "cache/\\n*.log", umask => '27',
      http_proxy => { other => 'http://127.0.0.1:9' }, tmpdir => '/tmp', submodules => false }"""
    settings = "config --get-regexp 'hookspath|safe.directory|remote.*url' /"
    runs.converge(manifest % ("lib => '/srv/lib'", "['docs', 'a']", "true", "true"), "ls /srv/app")
    assert host.output("cd /srv/app; ls; stat -c %a a") == "a\ndocs\n640"
    assert sorted(git(runs, settings).split()[1::2]) == [
        "/dev/null",
        "/srv/app",
        "/srv/lib",
        "/srv/src",
    ]
    assert git(runs, "log --format=%s lib/main") == "1"
    host.run(ADVANCE + "mkdir /srv/app/cache")
    runs.converge(manifest % ("", "z", "false", "false"), "ls /srv/app")
    assert host.output("cd /srv/app; ls; cat z; stat -c %U cache") == "cache\nz\n2\nroot"
    assert git(runs, settings) == "remote.origin.url /srv/src"

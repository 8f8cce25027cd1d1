import shutil
from pathlib import Path

import pytest

from tests.runs import Runs

pytestmark = pytest.mark.slow

STATE = "find /srv/r -type f -exec md5sum {} + | sort"
SOURCE = """
set -e
git config --system user.name Test; git config --system user.email test@example.com
git config --system protocol.file.allow always
git init -q -b main /srv/lib; git -C /srv/lib commit -q --allow-empty -m lib
git init -q -b main /srv/src; cd /srv/src
git submodule -q add /srv/lib lib
echo 1 > f; git add f; git commit -qm 1; git tag -am v1 v1; git update-ref refs/tags/-v v1
git checkout -qb dev; echo dev > f; git commit -qam dev
git checkout -q main; echo 2 > f; git commit -qam 2
"""


def test_repositories_are_cloned_followed_and_removed(runs):
    host = runs.host
    host.run(SOURCE)
    first = host.output("git -C /srv/src rev-parse v1^{}")
    host.run("mkdir -p /srv/r/forced; touch /srv/r/forced/junk")
    repositories = {
        "latest": "ensure => latest, owner => daemon, group => adm, excludes => ['x']",
        "stays": "revision => main, submodules => false",
        "branch": "revision => dev, depth => 1",
        "tag": "ensure => latest, revision => '-v'",
        "sha": f"revision => '{first[:9]}', depth => 1",
        "forced": "force => true",
        "bare": "ensure => bare",
        "mirror": "ensure => mirror",
    }
    manifest = "".join(
        f"vcsrepo {{ '/srv/r/{name}': source => '/srv/src', {rest} }}\n"
        for name, rest in repositories.items()
    )
    manifest += "vcsrepo { '/srv/r/empty': user => daemon }"
    runs.converge(manifest, STATE)
    files = "cd /srv/r; cat latest/f stays/f branch/f tag/f sha/f forced/f"
    assert host.output(files).split() == ["2", "2", "dev", "1", "1", "2"]
    assert host.output("git -C /srv/r/branch rev-list --count HEAD") == "1"
    assert host.output("git -C /srv/r/mirror config remote.origin.mirror") == "true"
    assert host.exists("/srv/r/latest/lib/.git")
    assert not host.exists("/srv/r/stays/lib/.git")

    host.run("cd /srv/src; echo 3 > f; git commit -qam 3")
    assert runs.converge(manifest, STATE).having("changed") == ["Vcsrepo[/srv/r/latest]"]
    assert host.read("/srv/r/latest/f") == "3\n"
    assert host.output("find /srv/r/latest /srv/r/empty ! -user daemon") == ""

    paths = [f"/srv/r/{name}" for name in (*repositories, "empty")]
    runs.converge(f"vcsrepo {{ {paths}: ensure => absent }}", STATE)
    assert host.output("ls -A /srv/r") == ""


def test_a_failed_clone_loses_nothing_and_shows_no_login(runs, shared_lab):
    runs.host.run("mkdir -p /srv/kept; touch /srv/kept/data")
    report = runs(
        f"""
        vcsrepo {{ '/srv/kept': source => '--version', force => true }}
        vcsrepo {{ '/srv/login': source => 'http://me:hunter2@{shared_lab.new_address()}:9/r' }}
        """,
        code=None,
    )
    assert len(report.having("failed")) == 2
    assert "'--version' does not exist" in report.resources["Vcsrepo[/srv/kept]"]["message"]
    assert "hunter2" not in report.outcome.stdout
    assert runs.host.exists("/srv/kept/data")


@pytest.mark.parametrize("edge", ["", "before => Vcsrepo['/srv/r']"])
def test_git_arrives_in_the_same_run(orch, host, edge):
    host.run(SOURCE + "cp /usr/bin/git /srv/git-program")
    host.hide("git")
    runs = Runs(orch, host)
    manifest = f"""
        vcsrepo {{ '/srv/r': source => '/srv/src', submodules => false }}
        file {{ '/usr/bin/git': source => '/srv/git-program', mode => '0755', {edge} }}
    """
    assert runs(manifest, "--noop").having("deferred") == ["Vcsrepo[/srv/r]"]
    assert runs(manifest).having("changed") == ["File[/usr/bin/git]", "Vcsrepo[/srv/r]"]
    assert host.read("/srv/r/f") == "2\n"
    assert runs(manifest).having("changed") == []


def test_a_login_and_an_identity_reach_the_source(runs, shared_lab):
    host, server = runs.host, shared_lab.web_server()
    host.run(
        """set -e
        git init -q -b main /srv/private; cd /srv/private; echo hi > f; git add f
        git -c user.name=T -c user.email=t@example.com commit -qm 1; git update-server-info
        ssh-keygen -q -t ed25519 -N '' -f '/root/deploy key'"""
    )
    host.write("/root/.ssh/known_hosts", Path(shared_lab.known_hosts).read_text())
    shutil.copytree(host.path("/srv/private/.git"), server.folder / "r")
    server.auth = ("me", "hunter@2")
    url = server.url.replace("://", "://me:hunter%402@").rstrip("/")
    key = host.read("/root/deploy key.pub").split()[1]
    report = runs(
        f"""
        ssh_authorized_key {{ 'deploy': user => root, type => ed25519, key => '{key}' }}
        vcsrepo {{ '/srv/web': ensure => latest, source => '{url}/r' }}
        vcsrepo {{ '/srv/ssh': identity => '/root/deploy key',
          source => 'ssh://root@{host.address}:{host.port}/srv/private' }}
        """
    )
    assert host.output("cat /srv/web/f /srv/ssh/f") == "hi\nhi"
    assert "hunter" not in report.outcome.stdout + host.read("/srv/web/.git/config")

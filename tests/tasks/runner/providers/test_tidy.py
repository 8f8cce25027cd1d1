"""tests/twins/test_tidy.py compares what is selected with Puppet."""

import pytest

pytestmark = pytest.mark.slow


def left(host, folder):
    return host.output(f"cd {folder}; find . -mindepth 1 | cut -c3- | LC_ALL=C sort").split()


def test_old_files_go_with_a_backup_and_a_refresh(runs):
    host = runs.host
    host.run(
        "mkdir -p /srv/logs/deep; cd /srv/logs; echo precious >old.log\n"
        "touch -d '8 days ago' old.log old.txt managed.log edited.log deep/old.log; touch new.log"
    )
    manifest = """
        tidy { '/srv/logs/': recurse => 1, matches => '*.log', age => '1w', type => mtime }
        ~> exec { '/bin/touch /srv/refreshed': refreshonly => true }
        file { '/srv/logs/managed.log': }
        host { 'none': ensure => absent, target => '/srv/logs/edited.log' }
    """
    report = runs.converge(manifest, "find /srv")
    assert [each["path"] for each in report.resources["Tidy[/srv/logs/]"]["changes"]] == [
        "/srv/logs/old.log"
    ]
    assert host.succeeds("test -e /srv/refreshed && grep -rx precious /var/lib/orch/backups")


def test_links_mounts_and_managed_files_are_respected(runs):
    host = runs.host
    host.run(
        "mkdir -p /srv/outside /srv/t/mounted /srv/t/a/b/mounted /srv/t/c/d /srv/t/e/f; cd /srv/t\n"
        "touch ../outside/data c/d/managed e/f/file; ln -s ../outside link\n"
        "mount --bind ../outside mounted; mount --bind ../outside a/b/mounted"
    )
    runs("""
        tidy { '/srv/t': recurse => 1, rmdirs => true, backup => false }
        tidy { 'deeper': path => '/srv/t', recurse => true }
        file { '/srv/t/c/d/managed': }
    """)
    assert left(host, "/srv/t") == [
        *("a", "a/b", "a/b/mounted", "a/b/mounted/data", "c", "c/d", "c/d/managed"),
        *("mounted", "mounted/data"),
    ]


def test_refusals_change_nothing(runs):
    runs.host.run("mkdir /srv/many; touch /srv/many/1 /srv/many/2")
    manifest = "tidy { '/srv/many': recurse => true, max_files => 1; '/root/.ssh': recurse => 1 }"
    report = runs(manifest, code=1)
    assert "max_files" in report.message("Tidy[/srv/many]")
    assert "lock orch out" in report.message("Tidy[/root/.ssh]")
    assert left(runs.host, "/srv/many") == ["1", "2"]


def test_the_state_folder_is_left_alone(runs):
    runs.host.write("/var/lib/orch/kept", "")
    assert runs("tidy { '/var/lib/orch': recurse => true, rmdirs => true }").statuses == {}

import pytest

pytestmark = pytest.mark.slow

RECORD = "/var/lib/orch/audited.json"


def told(report):
    return [log["message"] for entry in report.resources.values() for log in entry["logs"]]


def test_a_difference_is_told_once_and_refreshes(runs):
    host = runs.host
    host.write("/tmp/watched/conf", "hunter22", 0o644)
    manifest = """
        file { '/tmp/watched': audit => [content, mode], recurse => true }
        ~> exec { '/bin/sh -c "echo >>/tmp/refreshes"': refreshonly => true }
    """
    runs(manifest, "--noop")
    assert not host.exists(RECORD)
    first = runs(manifest)
    assert "audit: mode of /tmp/watched/conf is recorded as 0644" in told(first)
    assert first.statuses == {}

    host.write("/tmp/watched/conf", "hunter23", 0o600)
    expected = [
        "audit: content of /tmp/watched/conf has changed",
        "audit: mode of /tmp/watched/conf has changed from 0644 to 0600",
    ]
    assert told(runs(manifest, "--noop")) == expected
    assert not host.exists("/tmp/refreshes")
    assert told(runs(manifest)) == expected
    assert told(runs(manifest)) == []
    assert host.read("/tmp/refreshes") == "\n"


def test_each_type_is_read_and_nothing_is_made_or_shown(runs):
    host = runs.host
    manifest = """
        user { 'seen': audit => all }
        group { 'seen': audit => all }
        package { 'lab-absent': audit => ensure }
        service { 'lab-absent': audit => all }
        host { 'seen': audit => all }
        mailalias { 'seen': audit => all }
        mount { '/seen': audit => all }
        cron { 'seen': audit => all }
        notify { 'stateless': audit => all, noop => true }
    """
    assert runs(manifest).having("changed") == []
    host.run(
        "useradd -u 4321 -p hash-of-hunter22 seen; echo 192.0.2.1 seen >>/etc/hosts\n"
        "echo seen: root >>/etc/aliases; echo none /seen tmpfs noauto >>/etc/fstab\n"
        "printf '# Puppet Name: seen\\n7 * * * * login hunter22\\n' | crontab -"
    )
    report = runs(manifest)
    assert {
        "audit: uid has changed from absent to 4321",
        "audit: gid has changed from absent to 4321",
        "audit: password has changed",
        "audit: ip has changed from absent to 192.0.2.1",
        "audit: recipient has changed from absent to root",
        "audit: ensure has changed from absent to unmounted",
        "audit: minute has changed from absent to 7",
        "audit: command has changed",
    } <= set(told(report))
    assert "hunter22" not in report.outcome.stdout + host.read(RECORD)

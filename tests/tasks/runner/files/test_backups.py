import hashlib
import json

FOLDER = "/var/lib/orch/backups/v1"


def backed_up(host):
    """The index by path, which must list the contents that are there and no others."""
    entries = [json.loads(line) for line in host.read(f"{FOLDER}/index").splitlines()]
    assert set(host.output(f"ls {FOLDER}").split()) == {"index", *(e["sha256"] for e in entries)}
    return {entry["path"]: entry for entry in entries}


def test_a_run_evicts_only_earlier_backups_and_lists_what_is_there(runs):
    host, contents = runs.host, [bytes([number]) * 400_000 for number in range(4)]
    for number, content in enumerate(contents):
        host.write(f"/tmp/b/{number}", content, 0o640)
    host.write("/tmp/b/4", b"x" * 2_000_000)
    host.write("/tmp/conf", "small")

    report = runs(
        """file { '/tmp/b': ensure => directory, recurse => true, purge => true }
        -> file { '/tmp/conf': content => '' }""",
        *("--backup-limit", "1"),
    )

    index = backed_up(host)
    assert list(index) == ["/tmp/b/0", "/tmp/b/1", "/tmp/conf"]
    digest = hashlib.sha256(contents[1]).hexdigest()
    assert (index["/tmp/b/1"]["sha256"], index["/tmp/b/1"]["mode"]) == (digest, "0640")
    assert host.path(f"{FOLDER}/{digest}").read_bytes() == contents[1]
    assert host.output(f"stat -c %a /var/lib/orch {FOLDER}/{digest}").split() == ["700", "600"]
    assert "/tmp/b/3 does not fit" in report.outcome.stderr
    assert "/tmp/b/4 is larger than the backup limit" in report.outcome.stderr

    # An earlier release left entries without a content.
    stale = json.dumps({**index["/tmp/conf"], "path": "/tmp/stale", "sha256": "0" * 64})
    host.run(f"cat >>{FOLDER}/index", input=stale + "\n")
    host.write("/tmp/next", contents[3])
    runs("file { '/tmp/next': ensure => absent }", "--backup-limit", "1")
    assert list(backed_up(host)) == ["/tmp/b/1", "/tmp/conf", "/tmp/next"]

    host.write("/tmp/asked", b"x" * 2_000_000)
    runs("file { '/tmp/asked': content => '', backup => 'puppet' }", "--backup-limit", "1")
    assert "/tmp/asked" in backed_up(host)


def test_many_edits_keep_one_backup_and_what_others_wrote_in_between(runs):
    host = runs.host
    host.write("/tmp/many", "first = 0\n")
    host.run("echo '# mine' | crontab -")
    runs(r"""
        Ini_setting { path => '/tmp/many', value => 1 }
        ini_setting { 'a': setting => 'a' } -> ini_setting { 'b': setting => 'b' }
        -> file_line { 'c': path => '/tmp/many', line => 'c = 1' }
        -> exec { '/bin/cp /tmp/many /tmp/seen; /bin/echo d = 0 >>/tmp/many': provider => shell }
        -> ini_setting { 'd': setting => 'd' } -> ini_setting { 'e': setting => 'e' }
        cron { ['x', 'y', 'z']: command => '/bin/true', minute => 1 }
    """)

    seen = "first = 0\na = 1\nb = 1\nc = 1\n"
    assert host.read("/tmp/seen") == seen
    assert host.read("/tmp/many") == seen + "d = 1\ne = 1\n"
    entries = [json.loads(line) for line in host.read(f"{FOLDER}/index").splitlines()]
    kept = [host.read(f"{FOLDER}/{it['sha256']}") for it in entries if it["path"] == "/tmp/many"]
    assert kept == ["first = 0\n", seen + "d = 0\n"]
    assert sum("crontabs" in entry["path"] for entry in entries) == 1

"""What Ruby providers write is backed up and shown, as built-in edits are."""

import json

import pytest

from tests.tasks.ruby.conftest import afresh

WAYS = {
    "write": 'File.write(path, "new\\n")',
    "open": 'File.open(path, "w") { |file| file.puts "new" }',
    "flags": 'File.open(path, File::RDWR) { |file| file.puts "new" }',
    "keyword": 'open(path, mode: "w") { |file| file.puts "new" }',
    "pathname": 'Pathname(path).binwrite("new\\n")',
    "rename": 'File.write("#{path}~", "new\\n"); FileUtils.mv("#{path}~", path)',
    "anew": 'File.delete(path); File.write(path, "new\\n")',
    "replace": 'Puppet::FileSystem.replace_file(path) { |file| file.puts "new" }',
    "util": 'Puppet::Util.replace_file(path, 0644) { |file| file.puts "new" }',
    # Ruby compiles and keeps this library on the way, which is no write of the provider's.
    "loading": 'require "observer"; File.write(path, "new\\n")',
    "filetype": 'require "puppet/util/filetype"; '
    'Puppet::Util::FileType.filetype(:flat).new(path).write("new\\n")',
}


def writer(name, code, folder="/srv/t"):
    return f"trouble {{ '{name}': changing => 'path = \"{folder}/{name}\"; {code}' }}\n"


def diff_of(report, ref):
    return "".join(change.get("diff", "") for change in report.resources[ref]["changes"])


def backups(host):
    folder = "/var/lib/orch/backups/v1"
    entries = map(json.loads, host.read(f"{folder}/index").splitlines())
    return [(each["path"], host.read(f"{folder}/{each['sha256']}")) for each in entries]


@pytest.fixture
def runs(runs):
    runs.host.run("rm -rf /var/lib/orch/backups /var/lib/orch/secret-files.json")
    return runs


def test_each_way_to_write_gives_one_backup_and_a_diff(runs):
    for name in WAYS:
        runs.host.write(f"/srv/t/{name}", "old\n")
    runs.host.write("/srv/t/entries", "a=0\n")
    manifest = "".join(writer(*way) for way in WAYS.items()) + "entry { ['a=1', 'b=2']: }"
    report = runs(manifest, "--diff")
    for name in WAYS:
        expected = f"--- /srv/t/{name}\n+++ /srv/t/{name}\n@@ -1 +1 @@\n-old\n+new\n"
        assert diff_of(report, f"Trouble[{name}]") == expected
    assert diff_of(report, "Entry[b=2]").endswith("@@\n+b=2\n")
    kept = [(f"/srv/t/{name}", "old\n") for name in WAYS]
    assert backups(runs.host) == [*kept, ("/srv/t/entries", "a=0\n")]


@pytest.mark.slow
def test_a_diff_gives_no_secret_away(runs):
    runs.host.run("cd /srv/t; echo hunter1 >closed; chmod 600 closed; echo hunter2 >key")
    report = runs(
        writer("closed", 'File.write(path, File.read(path) + "x"); File.chmod(0644, path)')
        + writer("made", 'File.write(path, "hunter#{3}", perm: 0600)')
        + """
        entry { 'a': value => Deferred('kit::read', ['/srv/t/key', true]) }
        record { 'r': password => 'hunter4' }
        """,
        "--diff",
    )
    assert len(report.having("changed")) == 4
    later = runs("entry { 'a=plain': } record { 'r': ensure => absent }", "--diff")
    assert len(later.having("changed")) == 2
    diffs = [diff_of(each, ref) for each in (report, later) for ref in each.resources]
    assert all(diffs)
    assert "hunter" not in "".join(diffs)


@pytest.mark.slow
def test_puppets_own_file_has_a_diff_in_a_preview_and_may_refuse_a_backup(runs):
    runs.host.write("/srv/t/f", "old\n")
    manifest = """
    file { '/srv/t/f': content => "new\n", backup => false, mode => Deferred('strip', ['0644']) }
    """
    for flags in ["--noop"], []:
        assert diff_of(runs(manifest, "--diff", *flags), "File[/srv/t/f]").endswith("-old\n+new\n")
    assert not runs.host.exists("/var/lib/orch/backups/v1/index")


@pytest.mark.slow
def test_augeas_saves_are_seen(orch, kit, with_puppet):
    runs = afresh(orch, with_puppet)
    with_puppet.write("/srv/t/hosts", "192.0.2.1 old\n")
    code = """require "augeas"; Augeas.open(nil, nil, Augeas::NO_MODL_AUTOLOAD) { |tree|
      tree.transform(lens: "Hosts.lns", incl: path); tree.load!
      tree.set("/files#{path}/1/canonical", "new"); tree.save! }"""
    report = runs(writer("hosts", code), "--diff")
    assert diff_of(report, "Trouble[hosts]").endswith("-192.0.2.1 old\n+192.0.2.1 new\n")
    assert ("/srv/t/hosts", "192.0.2.1 old\n") in backups(with_puppet)


@pytest.mark.slow
def test_a_planted_symlink_is_not_written_through(runs):
    runs.host.run("cd /srv/t; echo old >roots; mkdir d; ln -s ../roots d/f; chown -hR nobody d")
    report = runs(writer("f", WAYS["write"], "/srv/t/d"), code=1)
    assert "refusing to follow the symlink" in report.message("Trouble[f]")
    assert runs.host.read("/srv/t/roots") == "old\n"

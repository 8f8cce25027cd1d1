"""Modules' own types and providers, under the engine's promises."""

import json
import shutil

import pytest

from tests.runs import snapshot
from tests.tasks.ruby.conftest import ENTRYCTL, afresh
from tests.tasks.windows.test_ruby import REBOOT

STATE = "cd /srv/t; grep -r . | sort"
WHOLE_SITE = f"""
entry {{ 'a=1': after_file => '/srv/t/first', tells => 'tell' }}
entry {{ 'second': name => 'b', value => '2' }}
exec {{ 'tell': command => '/bin/sh -c "echo told >>/srv/t/told"', refreshonly => true }}
package {{ 'box': ensure => present, provider => shelf }}
file {{ '/srv/t/first': content => 'x' }}
file {{ '/usr/local/bin/entryctl': content => '{ENTRYCTL}', mode => '0755' }}
"""


def converge_whole_site(runs):
    runs.host.remove("/usr/local/bin/entryctl")
    before = snapshot(runs.host, "/srv", "/var/lib/orch", "/tmp", "/var/tmp", "/root")
    preview = runs(WHOLE_SITE, "--noop")
    assert snapshot(runs.host, "/srv", "/var/lib/orch", "/tmp", "/var/tmp", "/root") == before
    assert preview.having("deferred") == ["Entry[second]", "Entry[a=1]"]
    assert "the command '/usr/local/bin/entryctl'" in preview.message("Entry[second]")
    assert preview.changes("Package[box]") == [("ensure", "absent", "present")]

    report = runs(WHOLE_SITE)
    order = report.having("changed")
    assert order.index("File[/srv/t/first]") < order.index("Entry[a=1]") < order.index("Exec[tell]")
    assert runs.host.output("sort /srv/t/entries; cat /srv/t/told") == "a=1\nb=2\ntold"
    assert runs.host.exists("/srv/t/box.shelved")
    assert sorted(report.value["ruby"]["resources"]) == [
        "Entry[a=1]",
        "Entry[second]",
        "Package[box]",
    ]
    assert report.resources["Entry[second]"]["line"] == 3
    assert runs(WHOLE_SITE).statuses == {}
    return report.value["ruby"]["runtime"]


def test_a_host_without_ruby_converges_when_the_command_comes_in_the_same_run(runs):
    assert converge_whole_site(runs).endswith("portable")
    assert not runs.host.succeeds("command -v ruby || command -v puppet")
    assert runs.host.output("find /var/lib/orch -name marker.rb") == ""


def test_an_installed_puppet_8_serves_and_keeps_its_own_state(orch, kit, with_puppet):
    with_puppet.run("puppet config set server nowhere.example; puppet config set noop true")
    own = ("/etc/puppet", "/var/lib/puppet", "/var/cache/puppet")
    before = snapshot(with_puppet, *own)
    assert converge_whole_site(afresh(orch, with_puppet)).endswith("installed")
    assert snapshot(with_puppet, *own) == before


def test_a_file_that_both_kinds_of_type_edit_loses_no_record(runs):
    manifest = """
    entry { 'a=1': } -> file_line { 'b': path => '/srv/t/entries', line => 'b=2' }
    -> entry { ['b=2', 'c=3']: }
    """
    assert runs(manifest).having("changed") == ["Entry[a=1]", "File_line[b]", "Entry[c=3]"]
    assert runs.host.read("/srv/t/entries") == "a=1\nb=2\nc=3\n"


def test_a_refresh_is_owed_until_it_is_delivered(runs):
    manifest = "file { '/srv/t/f': content => 'x' } ~> entry { 'a=1': } ~> trouble { 't': }"
    runs.host.write("/srv/t/busy", "")
    failed = runs(manifest, code=1)
    assert (failed.message("Entry[a=1]"), failed.owed) == ("not now", ["Entry[a=1]"])
    runs.host.remove("/srv/t/busy")
    assert runs(manifest).owed == []
    assert runs.host.read("/srv/t/refreshed") == "a\n"


@pytest.mark.slow
def test_a_purge_spares_what_is_managed_under_any_title_or_tag(runs):
    runs.host.run(
        "cd /srv/t; printf 'a=1\\nb=2\\nstray=3\\n' >entries; mkdir markers; touch markers/old"
    )
    manifest = """
    resources { ['entry', 'marker']: purge => true }
    entry { 'first': name => 'a', value => '1'; 'b=9': tag => 'later' }
    marker { 'new': text => 'hi' }
    file { '/srv/t/markers': ensure => directory }
    """
    before = runs.host.output(STATE)
    preview = runs(manifest, "--skip-tags=later", "--noop")
    assert runs.host.output(STATE) == before
    (change,) = preview.resources["Resources[entry]"]["changes"]
    assert (change["resource"], change["after"]) == ("Entry[stray]", "absent")
    report = runs(manifest, "--skip-tags=later")
    assert report.having("changed") == ["Marker[new]", "Resources[entry]", "Resources[marker]"]
    assert runs.host.output("cd /srv/t; cat entries; ls markers") == "a=1\nb=2\nnew"


@pytest.mark.slow
def test_a_provider_that_crashes_hangs_or_prints_costs_one_resource(runs):
    report = runs(
        r"""
        trouble {
          'prints':  reading => 'puts "@orch@{}"; STDOUT.write("x" * 1e6); warn 1; STDIN.read';
          'raises':  changing => 'nil.size';
          'exits':   changing => 'STDERR.puts "giving up"; exit 3';
          'crashes': reading => 'Process.kill(:KILL, $$)';
          'hangs':   changing => 'system("trap \'touch /srv/t/tidied\' TERM; sleep 777 & wait")';
        }
        entry { 'a=1': }
        notify { 'dependent': require => Trouble['exits'] }
        """,
        "--ruby-timeout=8",
        code=1,
    )
    assert report.having("changed") == ["Trouble[prints]", "Entry[a=1]"]
    assert report.having("skipped") == ["Notify[dependent]"]
    assert "undefined method" in report.message("Trouble[raises]")
    assert report.message("Trouble[exits]") == "Ruby ended with exit code 3: giving up"
    assert report.message("Trouble[crashes]") == "Ruby was killed by signal 9"
    assert "--ruby-timeout" in report.message("Trouble[hangs]")
    assert runs.host.exists("/srv/t/tidied")
    assert not runs.host.succeeds("pgrep -f 'sleep 77[7]|main[.]rb'")


@pytest.mark.parametrize(
    ("manifest", "complaint"),
    [
        ("\nentry { 'a b': }", "site.pp:2: Entry[a b]: Parameter name: no spaces, please"),
        (
            "entry { 'a': after_file => '/srv/t/f' } -> notify { 'n': } -> File['/srv/t/f']",
            "cycle: ",
        ),
    ],
)
def test_a_mistake_that_only_the_type_knows_stops_the_host_before_any_change(
    runs, manifest, complaint
):
    report = runs("file { '/srv/t/f': content => 'x' } " + manifest, code=1)
    assert complaint in report.error
    assert report.value["_error"]["details"]["may_have_changed"] is False
    assert not runs.host.exists("/srv/t/f")


def test_secrets_and_deferred_calls_reach_the_provider_and_no_report(runs):
    runs.host.run("cd /srv/t; echo hunter2 >key; echo bad-hunter3 >bad; echo a=old-secret >entries")
    report = runs(
        """
        entry { 'a': value => Sensitive('swordfish') }
        entry { 'b': value => Deferred('kit::read', ['/srv/t/key', true]) }
        entry { 'c': value => Deferred('kit::read', ['/srv/t/bad', true]) }
        file { '/srv/t/late': content => '0600' }
        -> file { '/srv/t/mode': ensure => file, mode => Deferred('kit::read', ['/srv/t/late']) }
        file { '/srv/t/copy': content => Deferred('kit::read', ['/srv/t/key', true]) }
        file { '/srv/t/epp': content => Deferred('inline_epp', ['<%= $a * 2 %>', {'a' => 21}]) }
        """,
        "--diff",
        code=1,
    )
    assert report.having("failed") == ["Entry[c]"]
    assert runs.host.read("/srv/t/entries") == "a=swordfish\nb=hunter2\n"
    assert runs.host.output("cd /srv/t; stat -c %a mode; cat copy epp") == "600\nhunter242"
    shown = report.outcome.stdout + report.outcome.stderr
    assert [each for each in ("swordfish", "hunter", "old-secret") if each in shown] == []


@pytest.mark.slow
def test_a_release_that_no_port_was_compared_with_runs_as_itself(runs, puppet_modules):
    for name in ("stdlib", "concat"):
        shutil.copytree(puppet_modules / name, runs.orch.project / "modules" / name)
    runs.orch.write("modules/kit/files/part", "from a file\n")
    manifest = """
    concat { '/srv/t/joined': mode => '0640' }
    concat::fragment {
      'b': target => '/srv/t/joined', source => 'puppet:///modules/kit/part', order => 2;
      'a': target => '/srv/t/joined', content => "first\n", order => 1;
    }
    """
    assert "ruby" not in runs.orch("validate", "-e", manifest, "--format=json").json["nodes"][0]
    type_file = runs.orch.project / "modules/concat/lib/puppet/type/concat_file.rb"
    type_file.write_text(
        type_file.read_text().replace("def should_content", "def should_content\n''.dup")
    )
    metadata = runs.orch.project / "modules/concat/metadata.json"
    metadata.write_text(json.dumps(json.loads(metadata.read_text()) | {"version": "99.0.0"}))

    assert "Needs Ruby" in runs.orch("validate", "-e", manifest, code=0).stdout
    report = runs.converge(manifest, STATE)
    assert "Concat_file[/srv/t/joined]" in report.value["ruby"]["resources"]
    assert runs.host.output("cd /srv/t; cat joined; stat -c %a joined") == "first\nfrom a file\n640"
    assert runs.host.output("find /var/lib/orch /tmp /var/tmp -name part") == ""

    # Each kind of fragment stays part of the file, though its own turn is later or never comes.
    manifest = """
    concat_file { '/srv/t/joined': tag => 'all' }
    concat_fragment {
      'a': target => '/srv/t/joined', content => Deferred('upcase', ['deferred ']);
      'b': target => 'elsewhere', tag => 'all', content => 'tagged ';
      'c': target => '/srv/t/joined', tag => 'later', content => 'skipped';
    }
    """
    runs(manifest, "--skip-tags=later")
    assert runs.host.read("/srv/t/joined") == "DEFERRED tagged skipped"


@pytest.mark.slow
def test_a_reboot_is_reported_until_it_is_allowed(runs, orch):
    orch.write(
        "modules/reboot/lib/puppet/type/reboot.rb", REBOOT.replace("#{ENV['LAB']}", "/srv/t")
    )
    manifest = "entry { 'a=1': } ~> reboot { 'x': }"
    for _ in range(2):
        assert runs(manifest).value["reboot_required"]
        assert not runs.host.exists("/srv/t/rebooted")

    assert runs(manifest, "--allow-reboot").value["rebooting"]
    assert runs.host.exists("/srv/t/rebooted")
    runs.host.run("rm /run/orch-reboot-needed.*")  # as a boot does
    assert not runs(manifest).value["reboot_required"]

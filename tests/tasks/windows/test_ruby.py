"""The runner's glue to the Ruby helper, under PowerShell for Linux with this machine's Puppet."""

import json
import shutil
from pathlib import Path

import pytest

from orchestrator.session.blocking import Session
from tests.lab import require
from tests.lab.windows.agents import recorder_exe
from tests.runs import Runs

MODULES = Path(__file__).parents[1] / "ruby/modules"
PUPPET = "Puppet Labs/Puppet"
DEEP = "lib/puppet_x/" + "a long name, snø/" * 12 + "far.rb"
# The parts of puppetlabs-reboot that orch relies on, as a release that it has not compared.
REBOOT = """
Puppet::Type.newtype(:reboot) do
  newparam(:name)
  defaults = { message: 'now', timeout: 60, apply: :immediately }
  defaults.each { |name, value| newparam(name) { defaultto value } }
  def refresh = provider.reboot
end
Puppet::Type.type(:reboot).provide(:any) do
  attr_accessor :reboot_required
  def reboot = at_exit { File.write("#{ENV['LAB']}/rebooted", '') }
end
"""


@pytest.fixture
def windows(on_linux):
    require("puppet")
    on_linux.write(f"{PUPPET}/VERSION", "7.23.0\n")
    # This machine's OpenSSL must not look for the agent's configuration.
    ruby = '#!/bin/sh\nunset OPENSSL_CONF\nexec /usr/bin/ruby "$@"\n'
    on_linux.write(f"{PUPPET}/puppet/bin/ruby.exe", ruby, 0o755)
    kit = shutil.copytree(MODULES / "kit", on_linux.project / "modules/kit")
    shutil.rmtree(kit / "lib/facter")
    for file in kit.rglob("*.rb"):
        text = file.read_text().replace("/srv/t", str(on_linux.root))
        file.write_text(text.replace("/usr/local/bin", str(on_linux.root)))
    on_linux.write("entryctl", f"#!/bin/sh\ncat {on_linux.root}/entries || true\n", 0o755)
    on_linux.write("entries", "")
    on_linux.write(f"project/modules/kit/{DEEP}", "FAR = 'found'")
    fact = "Facter.add(:kit) { confine kernel: :windows; setcode { { 'n' => 1.0, 's' => 'snø' } } }"
    on_linux.write("project/modules/kit/lib/facter/kit.rb", fact)
    return on_linux


def test_types_and_facts_run_in_the_hosts_puppet(windows):
    windows.write("project/modules/kit/files/key", "private")
    report = windows.run(f"""
    entry {{ 'a': value => "${{facts['kit']['s']}} ${{facts['kit']['n']}}" }} ~> entry {{ 'b=2': }}
    trouble {{ 'noisy':
      about => 'puppet:///modules/kit/key',
      changing => 'puts "{{}}"; system("cat; echo {{}}"); require "{DEEP[4:]}"
        require "puppet/file_serving/content"
        file = Puppet::FileServing::Content.indirection.find(resource[:about])
        Puppet.notice(FAR + " " + file.content)',
    }}
    """)

    assert report.having("changed") == ["Entry[a]", "Entry[b=2]", "Trouble[noisy]"], report
    assert windows.read("entries") == "a=snø 1.0\nb=2\n"
    assert windows.read("refreshed") == "b\n"
    assert report.resources["Trouble[noisy]"]["logs"][0]["message"] == "found private"
    assert report.value["ruby"]["runtime"] == "Puppet 7.23.0, installed"
    assert not list(windows.root.glob("tmp/orch-*"))
    assert not list(windows.root.glob("state/**/key"))


@pytest.mark.slow
def test_a_preview_leaves_nothing_and_a_run_keeps_the_code_until_it_is_cleaned(windows):
    assert windows.run("entry { 'a=1': }", noop=True).statuses == {"Entry[a=1]": "noop"}
    assert not list(windows.root.glob("state")) + list(windows.root.glob("tmp/orch-*"))

    windows.run("entry { 'a=1': }")
    [helper] = windows.root.glob("state/ruby-1/*/helper/main.rb")
    [cut_short] = windows.root.glob("state/ruby-1/*/kit/lib/puppet/type/entry.rb")
    before = helper.stat().st_mtime_ns
    cut_short.write_text("")
    again = windows.run("entry { 'a=1': }")
    assert (again.statuses, again.error) == ({}, None)
    assert helper.stat().st_mtime_ns == before

    with windows.session() as session:
        [result] = session.runtime_clean()
    assert result.to_json()["value"]["removed_bytes"] > 0
    assert not list(windows.root.glob("state/ruby-1"))


@pytest.mark.slow
def test_a_provider_that_fails_crashes_or_hangs_costs_only_its_resource(windows):
    report = windows.run(
        """
        entry { 'a': value => Sensitive('bad hunter22') } -> notify { 'blocked': }
        trouble { 'crash': changing => 'STDERR.puts "dying"; exit!(3)'; 'hang': reading => 'sleep' }
        entry { 'b=2': }
        """,
        ruby_timeout=20,
    )
    assert report.message("Entry[a]").endswith("cannot store [redacted]")
    assert report.having("skipped") == ["Notify[blocked]"]
    assert report.message("Trouble[crash]") == "Ruby ended with exit code 3: dying"
    assert "no answer within 20 seconds" in report.message("Trouble[hang]")
    assert windows.read("entries") == "b=2\n"


@pytest.mark.slow
def test_types_are_checked_first_and_ordered_and_a_purge_comes_last(windows):
    windows.write("entries", "stray=1\n")
    invalid = windows.run("notify { 'first': } entry { 'a b': }")
    assert "no spaces, please" in invalid.error
    assert invalid.statuses == {}

    windows.write(
        "project/modules/kit/lib/puppet/type/follower.rb",
        "Puppet::Type.newtype(:follower) { newparam(:name); autorequire(:notify) { self[:name] } }",
    )
    cycle = windows.run("follower { 'x': } -> notify { 'y': } -> notify { 'x': }")
    assert "dependency cycle: Notify[y] => Notify[x] => Follower[x] => Notify[y]" in cycle.error

    report = windows.run("""
    resources { 'entry': purge => true }
    follower { 'x': } -> entry { 'a=1': }
    notify { 'x': }
    """)
    assert report.having("changed") == ["Notify[x]", "Entry[a=1]", "Resources[entry]"], report.error
    assert report.resources["Resources[entry]"]["changes"][0]["resource"] == "Entry[stray]"
    assert windows.read("entries") == "a=1\n"


@pytest.mark.slow
def test_the_agent_is_kept_out_while_ruby_changes_the_host(windows):
    lock = windows.write("PuppetLabs/puppet/cache/state/agent_catalog_run.lock", "999999999")
    holds = f'raise unless File.read("{lock}") == Process.pid.to_s'
    assert windows.run(f"trouble {{ 'x': changing => '{holds}' }}").having("changed")
    assert not lock.exists()


@pytest.mark.slow
def test_a_reboot_in_ruby_is_made_by_the_runner_and_only_if_allowed(windows):
    windows.write("project/modules/reboot/lib/puppet/type/reboot.rb", REBOOT)
    windows.write("System32/shutdown.exe", '#!/bin/sh\necho "$@" >> "$LAB/shutdown"\n', 0o755)
    code = "entry { 'a=1': } ~> reboot { 'x': } -> entry { 'b=2': }"

    report = windows.run(code)
    assert report.value["reboot_required"]
    assert report.message("Entry[b=2]") == "Reboot[x] waits for a reboot"
    assert not (windows.root / "shutdown").exists()

    assert windows.run(code, allow_reboot=True).value["rebooting"]
    assert windows.read("shutdown") == "/r /t 60 /d p:4:1 /c now\n"
    assert not (windows.root / "rebooted").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("version", "said"), [(None, "has neither"), ("6.28.0", "Puppet 6.28.0 is too old")]
)
def test_without_a_puppet_nothing_is_changed(windows, version, said):
    shutil.rmtree(windows.root / PUPPET) if not version else windows.write(
        f"{PUPPET}/VERSION", version
    )
    report = windows.run("notify { 'first': } entry { 'a=1': }")
    assert "'entry' is a Ruby type of the module kit" in report.error
    assert said in report.error
    assert report.statuses == {}
    assert "'kit'" in windows.run("notice($facts['kit'])").error


@pytest.mark.slow
def test_an_automatic_relationship_finds_a_path_in_any_spelling(windows):
    windows.write(
        "project/modules/kit/lib/puppet/type/access.rb",
        "Puppet::Type.newtype(:access) { newparam(:name); autorequire(:file) { self[:name] } }",
    )
    report = windows.run(r"access { 'C:/Temp': } -> notify { 'x': } -> file { 'c:\TEMP': }")
    assert "dependency cycle" in report.error


# As ruby-pwsh's provider does, it keeps what was declared and what it has read.
DSC = """
require 'puppet/resource_api'
module Puppet::Provider::Dsc; end
class Puppet::Provider::Dsc::Dsc
  def initialize = (@cached_canonicalized_resource, @cached_query_results = [], [])
  def canonicalize(_, resources) = resources.each { |each| @cached_canonicalized_resource << each }
  def set(_, _) = nil

  def get(_)
    raise 'no credential' unless @cached_canonicalized_resource.any? { |each| each[:credential] }

    @cached_query_results[0] ||= File.read("#{ENV['LAB']}/entries")
    %w[first second].map { |name| { name: name, seen: @cached_query_results[0] } }
  end
end
attributes = { name: :namevar, credential: :parameter, seen: nil }.transform_values do |behaviour|
  { type: 'Optional[String]', desc: '', behaviour: behaviour }.compact
end
Puppet::ResourceApi.register_type(
  name: 'dsc', desc: '', features: ['canonicalize'], attributes: attributes
)
"""


@pytest.mark.slow
def test_dsc_reads_again_after_a_change_and_keeps_its_credential(windows):
    windows.write("project/modules/kit/lib/puppet/type/dsc.rb", DSC)
    windows.write("project/modules/kit/lib/puppet/provider/dsc/dsc.rb", "")
    report = windows.run(r"""
    dsc { 'first': credential => 'x', seen => '' } -> entry { 'a=1': }
    -> dsc { 'second': credential => 'x', seen => "a=1\n" }
    """)
    assert report.statuses == {"Entry[a=1]": "changed"}, report.error


@pytest.mark.slow
def test_code_is_unpacked_kept_and_cleaned_under_wine(orch, windows_host):
    """There is no Ruby for Wine here, so a program that only records its arguments stands in."""
    host, run = windows_host, Runs(orch, windows_host)
    host.write("C:/agent/VERSION", "8.10.0")
    host.write("C:/agent/puppet/bin/ruby.exe", recorder_exe("C:/started", 7))
    key = r'"HKLM\Software\Puppet Labs\Puppet"'
    host.cmd(rf"reg add {key} /v RememberedInstallDir64 /d C:\agent\ /f")
    shutil.copytree(MODULES / "kit", orch.project / "modules/kit")
    orch.write(f"modules/kit/{DEEP}", "far")

    for flags in ["--noop"], []:
        assert "Ruby ended with exit code 7" in run("entry { 'a=1': }", *flags, code=1).error
    previewed, kept = (line.split("\t")[1] for line in host.read("C:/started").splitlines())
    assert not host.exists(previewed)
    assert host.read(kept).startswith("# The Ruby helper")
    assert len(list(host.path("C:/ProgramData/orch/ruby-1").glob(f"*/kit/{DEEP}"))) == 1

    orch("runtime", "clean", "-t", "win1", code=0)
    assert not host.exists("C:/ProgramData/orch/ruby-1")


@pytest.mark.slow
def test_a_plan_lists_resources(windows):
    windows.write("entries", "a=1\n")
    plan = "plan site { return get_resources('win', Entry).first['resources'] }"
    windows.write("project/plans/init.pp", plan)
    with Session(windows.project) as session:
        [found] = session.plan("site").value
    assert (found["title"], found["parameters"]["value"]) == ("a", "1")


@pytest.mark.slow
def test_dsc_can_signal_to_the_built_in_reboot(windows):
    windows.write("project/modules/kit/lib/reboot.rb", REBOOT)
    report = windows.run("""
    trouble { 'dsc': changing => 'require "reboot"
      resource.catalog.resource(:reboot, "dsc_reboot").provider.reboot_required = true' }
    ~> reboot { ['other', 'dsc_reboot']: when => pending, onlyif => reboot_required }
    """)
    assert report.having("changed") == ["Trouble[dsc]", "Reboot[dsc_reboot]"], report.error
    assert report.value["reboot_required"]
    assert report.value["ruby"]["resources"] == ["Trouble[dsc]"]


@pytest.mark.slow
def test_a_fact_reads_the_agents_settings(windows):
    windows.write(
        "PuppetLabs/puppet/etc/puppet.conf",
        "\ufeff[main]\r\nserver=main.invalid\r\ncertname = 'mine'\r\n[agent]\r\n"
        "server = agent.invalid\r\nruninterval=1h\r\n[user]\r\nenvironment = other\r\n",
    )
    names = "%i[server runinterval environment hostcert]"
    fact = f"Facter.add(:kit) {{ setcode {{ {names}.map {{ |name| Puppet[name] }}.join(' ') }} }}"
    windows.write("project/modules/kit/lib/facter/kit.rb", fact)
    windows.run("entry { 'a': value => $facts['kit'] }")
    certificate = windows.root / "PuppetLabs/puppet/etc/ssl/certs/mine.pem"
    assert windows.read("entries") == f"a=agent.invalid 3600 production {certificate}\n"


@pytest.mark.slow
def test_what_a_provider_writes_is_backed_up_once_and_shown(windows):
    windows.write("entries", "a=0\n")
    code = "entry { ['a=1', 'b=2']: } entry { 'c': value => Sensitive('hunter2') }"
    report = windows.run(code, diff=True, show_sensitive=True)
    assert report.resources["Entry[a=1]"]["changes"][0]["diff"].endswith("-a=0\n+a=1\n")
    [line] = windows.read("state/backups/v1/index").splitlines()
    assert windows.read(f"state/backups/v1/{json.loads(line)['sha256']}") == "a=0\n"

    [change] = windows.run("entry { 'c=3': }", diff=True).resources["Entry[c=3]"]["changes"]
    assert "old content is hidden" in change["diff"]


@pytest.mark.slow
def test_generated_resources_keep_their_order_and_refreshes(windows):
    report = windows.run("""
    entry { ['told=1', 'untold=1']: }
    brood { 'b': early => [
      [entry, 'own=1', {subscribe => 'Notify[first]', notify => 'Entry[told=1]'}],
      [entry, 'idle', {ensure => absent, notify => 'Entry[untold=1]'}],
    ] }
    notify { 'first': }
    """)
    assert report.having("changed")[:2] == ["Notify[first]", "Brood[b]"], report
    assert windows.read("refreshed") == "own\ntold\n"
    assert not (windows.root / "state/owed.json").exists()

    code = "brood { 'b': early => [[entry, 'a', {require => 'Notify[x]'}]] } -> notify { 'x': }"
    assert "generates Entry[a], which must come after Notify[x]" in windows.run(code).error


@pytest.mark.slow
def test_a_service_in_ruby_does_not_stop_the_way_in(windows):
    stop = f"/bin/touch {windows.root}/stopped"
    attributes = f"provider => base, ensure => stopped, status => '/bin/true', stop => '{stop}'"
    code = f"brood {{ 'b': early => [[service, 'WinRM', {{ {attributes} }}]] }}"
    assert "would lock orch out" in windows.run(code).message("Brood[b]")
    assert not (windows.root / "stopped").exists()
    windows.run(code, allow_lockout=True)
    assert (windows.root / "stopped").exists()

"""Facts that modules define in Ruby."""

import json

import pytest
import yaml

from orchestrator.actions.ruby_facts import with_answer
from orchestrator.actions.runner.protocol import ResolvedFacts
from tests.lab import wait_until
from tests.runs import Runs, snapshot

# Each fact shows that it is needed only once the one before it has a value.
CHAIN = "".join(f"assert_type(Integer, $facts['kit_link_{number}'])\n" for number in range(1, 9))
CHAIN += 'notify { "reached ${kit_link_8}": }'
METADATA_SERVICE = """
import fcntl, http.server, os, socket, socketserver, struct
os.chdir("/srv/t")
address = struct.pack("16sH2x4s16x", b"lo:1", socket.AF_INET, socket.inet_aton("169.254.169.254"))
fcntl.ioctl(socket.socket(), 0x8916, address)  # SIOCSIFADDR
server = socketserver.TCPServer(("169.254.169.254", 80), http.server.SimpleHTTPRequestHandler)
open("listening", "w").close()
server.serve_forever()
"""


def test_only_the_facts_that_the_code_reads_are_resolved(runs):
    runs.orch.write(
        "hiera.yaml", "{version: 5, hierarchy: [{name: a, path: '%{kit_family}.yaml'}]}"
    )
    runs.orch.write("data/Debian family.yaml", "word: found")
    report = runs("""
        notify { [lookup('word'), "none: ${'kit_none' in $facts}", $facts['timezone']]: }
        notify { "broken: ${facts['kit_broken']}; ${facts['kit_cloud']}": }
    """)
    assert report.having("changed") == [
        "Notify[found]",
        "Notify[none: false]",
        "Notify[Kit Time]",
        "Notify[broken: ; no cloud]",
    ]
    assert "out of order" in report.outcome.stderr
    assert runs.host.read("/srv/t/resolved") == "kit_family\n"
    looked_up = runs.orch("lookup", "word", "-t", "all", "--format=json", code=0)
    assert looked_up.items["web1"]["value"]["value"] == "found"


@pytest.mark.slow
def test_a_long_chain_takes_few_turns_and_later_hosts_take_one(runs):
    inventory = runs.orch.project / "inventory.yaml"
    count = runs.orch.project / "count"
    manifest = f"kit::tally('{count}') {CHAIN}"  # A dot for each compile.
    assert runs(manifest).having("changed") == ["Notify[reached 9]"]
    alone = len(count.read_text())
    assert alone <= 5

    count.unlink()
    listed = yaml.safe_load(inventory.read_text())
    listed["targets"] = [listed["targets"][0] | {"name": f"t{number}"} for number in range(3)]
    inventory.write_text(json.dumps(listed))
    runs.orch("run", "-t", "all", "--concurrency=1", code=0)
    assert len(count.read_text()) == alone + 2


@pytest.mark.slow
def test_hosts_that_differ_early_compile_only_up_to_the_first_ruby_fact(runs):
    inventory = runs.orch.project / "inventory.yaml"
    listed = yaml.safe_load(inventory.read_text())
    listed["targets"] = [listed["targets"][0] | {"name": f"t{number}"} for number in range(3)]
    inventory.write_text(json.dumps(listed))
    count = runs.orch.project / "count"
    manifest = f"""
    $title_of = "${{trusted['certname']}} ${{inline_template('<%= @kit_family %>')}}"
    kit::tally('{count}')
    notify {{ "${{title_of}} ${{facts['kit_link_1']}}": }}
    """
    items = runs.orch("run", "-e", manifest, "-t", "all", "--format=json", "--concurrency=1").items
    for name, item in items.items():
        assert item["value"]["resources"][0]["resource"] == f"Notify[{name} Debian family 2]"
    assert len(count.read_text()) == 1 + 3


OWN_FACT = """Facter.add(:own_word) do
  setcode { File.write('/srv/t/asked', '.', mode: 'a') && eval(File.read('/srv/t/word')) }
end"""


class OwnFact:
    """A module that reads a fact of its own, so that the entry manifest can stay as it is."""

    def __init__(self, runs):
        self._runs, self._count = runs, runs.orch.project / "count"
        runs.orch.write("modules/own/lib/facter/own.rb", OWN_FACT)
        self.reads("$facts['own_word']")

    def reads(self, expression):
        code = f"class own {{ kit::tally('{self._count}') notify {{ {expression}: }} }}"
        self._runs.orch.write("modules/own/manifests/init.pp", code)

    def run(self, word):
        """What it changed, and how often it was compiled and asked."""
        self._runs.host.write("/srv/t/word", word)
        self._runs.host.write("/srv/t/asked", "")
        self._count.write_text("")
        [changed] = self._runs("include own").having("changed")
        return changed, len(self._count.read_text()), len(self._runs.host.read("/srv/t/asked"))


def test_a_later_run_compiles_once_and_never_takes_an_old_value(runs):
    own = OwnFact(runs)
    assert own.run("'a'") == ("Notify[a]", 2, 1)
    assert own.run("'a'") == ("Notify[a]", 1, 1)
    assert own.run("'b'") == ("Notify[b]", 2, 1)


@pytest.mark.slow
def test_what_was_expected_and_is_not_so_fails_no_run(runs):
    own = OwnFact(runs)
    own.run("'a'")
    own.reads("$facts['own_word'] ? { 'a' => fail('old'), default => $facts['own_word'] }")
    assert own.run("'b'") == ("Notify[b]", 2, 1)
    own.reads("$facts['kit_family']")
    assert own.run("exit!") == ("Notify[Debian family]", 2, 1)
    assert own.run("'b'") == ("Notify[Debian family]", 1, 0)
    own.reads("$facts['own_word']")
    assert own.run("'b'")[0] == "Notify[b]"
    runs.host.write("/srv/t/word", "exit!")
    assert "own_word" in runs("include own", code=1).error


def test_a_target_cannot_slip_in_a_name_with_its_modules_facts():
    answer = ResolvedFacts(facts={"fqdn": "db1", "clientcert": "db1", "mine": 1}, unavailable={})
    assert with_answer({}, ["*"], answer, ()) == {"*": None, "mine": 1}


@pytest.mark.slow
def test_orch_facts_and_compile_show_them_and_leave_nothing(orch, kit, lab):
    host = lab.systemd_host()
    host.run("mkdir /srv/t")
    Runs(orch, host)
    before = snapshot(host, "/var/lib", "/tmp", "/var/tmp", "/root")

    def facts(*arguments):
        return orch("facts", *arguments, "-t", "all", "--format=json", code=0).items["web1"][
            "value"
        ]

    assert "kit_family" not in facts()
    assert facts("kit_family") == {"kit_family": "Debian family"}
    everything = facts("--ruby")
    assert everything["kit_link_9"] == 10
    vardir, environments = everything["kit_folders"]
    assert (vardir, environments[:11]) == ("/var/lib/orch/puppet", "/etc/puppet")
    compiled = orch("compile", "-e", "notify { $facts['kit_family']: }", "-t", "all", code=0)
    assert "Debian family" in compiled.stdout
    assert snapshot(host, "/var/lib", "/tmp", "/var/tmp", "/root") == before


def test_the_metadata_service_is_asked_only_when_that_is_allowed(runs):
    # The host's network is private, and the service is the test's own.
    runs.host.write("/srv/t/id", "i-1")
    runs.host.write("/srv/t/metadata.py", METADATA_SERVICE)
    runs.host.run("systemd-run -p StandardError=file:/srv/t/asked python3 /srv/t/metadata.py")
    wait_until(lambda: runs.host.exists("/srv/t/listening"), "the metadata service")
    manifest = """notify { "id ${facts['kit_instance']}": }"""
    assert "--cloud-facts" in runs(manifest, code=1).error
    assert runs.host.read("/srv/t/asked") == ""
    assert runs(manifest, "--cloud-facts").having("changed") == ["Notify[id i-1]"]


def test_the_inventorys_word_needs_no_ruby(runs):
    runs.orch.write("bolt-project.yaml", "name: site")
    runs.orch.write("facts.d/kit.yaml", "{kit_family: mine, timezone: here}")
    report = runs("notify { [$kit_family, $facts['timezone']]: }")
    assert report.having("changed") == ["Notify[mine]", "Notify[here]"]
    assert not runs.host.exists("/srv/t/resolved")


def test_a_plan_reads_them_after_apply_prep(runs):
    runs.orch.write("bolt-project.yaml", "name: site")
    runs.orch.write(
        "plans/init.pp",
        """plan site(TargetSpec $targets) {
          apply_prep($targets)
          return get_target(web1).facts['kit_family']
        }""",
    )
    assert runs.orch("plan", "run", "site", "-t", "all", "--format=json").json == "Debian family"


@pytest.mark.slow
def test_ruby_is_started_early_only_after_a_run_that_needed_it(runs):
    mark, reads = "/var/lib/orch/used-ruby", "notify { $facts['kit_family']: }"
    runs(reads)
    assert runs.host.exists(mark)
    assert runs(reads).having("changed") == ["Notify[Debian family]"]

    assert runs("notify { 'plain': }").having("changed") == ["Notify[plain]"]
    assert not runs.host.exists(mark)
    assert not runs.host.succeeds("pgrep -x ruby")


def test_a_fact_reads_the_agents_settings_and_puppet_does_not(orch, with_puppet):
    with_puppet.write(
        "/etc/puppet/puppet.conf",
        "[main]\nserver = main.invalid\ncodedir = /srv/code\nvardir = /srv/agent\n"
        "[agent]\nserver = agent.invalid\nruninterval = 1h\nnoop = true\ncertname = mine\n"
        "ssldir = ${vardir}/ssl { mode = 0771 }\n[server]\nenvironment = other\n",
    )
    orch.write(
        "modules/own/lib/facter/own.rb",
        """Facter.add(:own) do
          setcode do
            Puppet.settings.use(:main, :ssl)
            [Puppet[:server], Puppet.settings[:ca_server], Puppet.settings.value(:runinterval),
             *%i[noop environmentpath hostcert environment].map { |name| Puppet[name] }]
          end
        end""",
    )
    orch.use(with_puppet)
    value = orch("facts", "own", "-t", "all", "--format=json", code=0).items["web1"]["value"]
    assert value["own"] == [
        *("agent.invalid", "agent.invalid", 3600, True),
        *("/srv/code/environments", "/srv/agent/ssl/certs/mine.pem", "production"),
    ]
    assert not with_puppet.exists("/srv/agent")


@pytest.mark.slow
def test_an_installed_puppet_is_compiled_once_and_again_when_it_changes(orch, with_puppet):
    runs, host = Runs(orch, with_puppet), with_puppet
    library = "/usr/lib/ruby/vendor_ruby/edition.rb"
    runs.orch.write(
        "modules/own/lib/facter/edition.rb",
        "require 'edition'; Facter.add(:edition) { setcode { EDITION } }",
    )
    kept = "/var/lib/orch/ruby-1/*/compiled/"
    inodes = set()
    for edition in "12":
        # As a package may: the same size and the same time.
        host.run(f"echo 'EDITION = {edition}' >{library}; touch -d @0 {library}")
        report = runs('notify { "edition ${facts[edition]}": }')
        assert report.having("changed") == [f"Notify[edition {edition}]"]
        assert host.succeeds(f"ls {kept}*+edition.rb")
        inodes.add(host.output(f"stat -c %i {kept}*+vendor_ruby+puppet.rb"))
    assert len(inodes) == 1

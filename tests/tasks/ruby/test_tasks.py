"""Ruby tasks on hosts that lack the Ruby which they name."""

import json

import pytest

from tests.lab import wait_until
from tests.tasks.ruby.test_facts import METADATA_SERVICE

AGENTS = "#!/opt/puppetlabs/puppet/bin/ruby\n"
REPORT = """
require 'json'
require 'puppet'
given = JSON.parse($stdin.read)
require File.join(given['_installdir'], 'app/files/shared.rb')
File.write('/srv/t/runs', '.', mode: 'a')
Puppet.initialize_settings
Puppet.settings.use(:main, :agent)
lines = Dir['/proc/[0-9]*/cmdline'].map { |file| File.binread(file) rescue '' }
puts JSON.generate(
  word: given['word'], same: ENV['PT_word'] == given['word'], shared: SHARED, uid: Process.uid,
  listed: lines.any? { |line| line.include?(given['word']) }, ruby: RbConfig.ruby,
  own: ENV.keys.grep(/^ORCH_(TASK|COMPILED)/), confdir: Puppet[:confdir],
)
"""
UNADJUSTED = 'cd /var/lib/orch/ruby-1/runtime-*/files && bin/ruby --disable=gems -r ./boot.rb "$0"'


def traces(host, more=""):
    places = f"/etc /opt /tmp /var/tmp /root /var/cache /var/log {more}"
    return host.output(f"find {places} -maxdepth 2 | sort")


@pytest.fixture
def task(orch):
    def run(host, text, *flags, code=0, ssh=None, **metadata):
        host.run("rm -rf /srv/t/runs; mkdir -p -m 777 /srv/t")
        orch.use(host, ssh=ssh or {})
        metadata |= {"files": ["app/files/shared.rb"], "supports_noop": True}
        orch.write("modules/app/files/shared.rb", "SHARED = 7")
        orch.write("modules/app/tasks/init.rb", text)
        orch.write("modules/app/tasks/init.json", json.dumps(metadata))
        words = ("task", "run", "app", "--params=-", "-t", "all", "--format=json", *flags)
        done = orch(*words, input='{"word": "open sesame"}', code=code, timeout=300)
        return done.items[host.name]["value"]

    return run


def assert_ran_once(host, value):
    expected = {"word": "open sesame", "same": True, "shared": 7, "listed": False, "own": []}
    assert {key: value[key] for key in expected} == expected
    assert host.read("/srv/t/runs") == "."


def test_a_preview_gets_the_portable_runtime_and_leaves_nothing(task, bare):
    before = traces(bare, "/var/lib")
    assert_ran_once(bare, task(bare, AGENTS + REPORT, "--noop"))
    assert traces(bare, "/var/lib") == before


@pytest.mark.slow
@pytest.mark.parametrize("first_line", [AGENTS, "#!/usr/bin/env ruby\n", ""])
def test_an_implementation_for_the_agent_runs_when_no_other_fits(task, bare, first_line):
    before = traces(bare)
    for_agent = [{"name": "init.rb", "requirements": ["puppet-agent"]}]
    value = task(bare, first_line + REPORT, implementations=for_agent, ssh={"script-dir": "fixed"})
    assert_ran_once(bare, value)
    assert value["ruby"].startswith("/var/lib/orch/")
    assert traces(bare) == before


@pytest.mark.slow
def test_another_implementation_and_the_users_interpreter_come_first(orch, task, bare):
    named = {"interpreters": {".rb": "/bin/sh"}}
    assert task(bare, AGENTS + "echo mine", ssh=named) == {"_output": "mine\n"}
    orch.write("modules/app/tasks/other.sh", "echo other")
    both = [{"name": "init.rb", "requirements": ["puppet-agent"]}, {"name": "other.sh"}]
    assert task(bare, AGENTS + REPORT, implementations=both) == {"_output": "other\n"}


@pytest.mark.slow
def test_run_as_a_failure_and_a_timeout(task, bare):
    bare.add_user("app")
    value = task(bare, AGENTS + REPORT, "--run-as=app")
    assert_ran_once(bare, value)
    assert value["uid"] == int(bare.output("id -u app"))
    assert not bare.succeeds("ls -d ~app/.puppet*")

    fails = AGENTS + "File.write('/srv/t/runs', '.', mode: 'a'); exit 127"
    assert task(bare, fails, code=1)["_error"]["details"]["exit_code"] == 127
    assert bare.read("/srv/t/runs") == "."

    hangs = AGENTS + "File.write('/srv/t/runs', $$); sleep"
    assert "time" in task(bare, hangs, "--timeout=15", code=1)["_error"]["kind"]
    wait_until(lambda: not bare.exists(f"/proc/{bare.read('/srv/t/runs')}/cmdline"), "its end")
    wait_until(lambda: not bare.succeeds("ls -d /tmp/orch-*"), "the clean-up")


@pytest.mark.slow
def test_facter_asks_no_metadata_service(task, bare):
    # The host's network is private, and the service is the test's own.
    bare.run("mkdir -p -m 777 /srv/t")
    bare.write("/srv/t/metadata.py", METADATA_SERVICE)
    bare.run("systemd-run -p StandardError=file:/srv/t/asked python3 /srv/t/metadata.py")
    wait_until(lambda: bare.exists("/srv/t/listening"), "the metadata service")
    asks = "require 'facter'; p Facter::Resolvers::Ec2.resolve(:metadata)"
    assert task(bare, AGENTS + asks) == {}
    assert bare.read("/srv/t/asked") == ""
    task(bare, asks, ssh={"interpreters": {".rb": ["/bin/sh", "-c", UNADJUSTED]}})
    assert "meta-data" in bare.read("/srv/t/asked")


@pytest.mark.slow
def test_a_host_that_can_get_no_runtime_is_told_what_to_install(task, lab):
    host = lab.systemd_host()
    host.write("/usr/local/bin/python3", '#!/bin/sh\nexec linux32 /usr/bin/python3 "$@"\n', 0o755)
    error = task(host, AGENTS + REPORT, code=1)["_error"]
    assert "Install Puppet or OpenVox 7 or later" in error["msg"]
    assert not error["details"]["may_have_changed"]

    host.run("rm /usr/bin/python3* /usr/local/bin/python3")
    error = task(host, AGENTS + REPORT, code=1)["_error"]
    assert error["kind"] == "orch/no-ruby"
    assert "Install the package python3" in error["msg"]
    # With the Ruby that the task names, no runner is needed.
    host.run("mkdir -p /opt/puppetlabs/puppet/bin; ln -s /bin/sh /opt/puppetlabs/puppet/bin/ruby")
    assert task(host, AGENTS + "echo own") == {"_output": "own\n"}


def test_debians_puppet_keeps_its_settings(task, with_puppet):
    value = task(with_puppet, AGENTS + REPORT)
    assert_ran_once(with_puppet, value)
    assert value["ruby"].startswith("/usr/bin/ruby")
    assert value["confdir"] == "/etc/puppet"

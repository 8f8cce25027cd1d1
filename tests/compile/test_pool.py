"""Compiles spread over worker processes, and what happens when one dies or hangs."""

import json

import pytest

from tests.lab import require

NAMES = [f"h{number}" for number in range(8)]
# Says which process compiled: Ruby's parent. `%s` is Ruby code that each host runs first.
WHO = """notify { inline_template('<%% %s %%><%%= Process.ppid %%>'): }"""


@pytest.fixture
def fleet(orch):
    require("ruby")
    orch.write("inventory.yaml", json.dumps({"targets": NAMES, "config": {"transport": "local"}}))

    def run(ruby, *flags, code=0):
        arguments = ("run", "-e", WHO % ruby, "-t", "all", "--noop", "--format=json", *flags)
        process = orch.start(*arguments, env={"ONCE": str(orch.project / "once")})
        return str(process.pid), orch.finish(process, code=code).items

    return run


def compilers(items):
    good = (item["value"] for item in items.values() if item["status"] == "success")
    return {value["resources"][0]["resource"].removeprefix("Notify[")[:-1] for value in good}


def test_a_small_run_starts_no_worker(fleet):
    orch, items = fleet("", "--compile-concurrency=4", "-t", "!h[2:7]")
    assert compilers(items) == {orch}


@pytest.mark.slow
def test_waiting_for_a_compile_is_not_the_hosts_time(fleet):
    orch, items = fleet("sleep 1.2", "--timeout=8", "--compile-concurrency=1")
    assert compilers(items) == {orch}


def once_in_a_worker(ruby):
    """Slow, so that a worker is started. The first host to get there runs `ruby`."""
    # The brackets keep it from matching orch's own command line, which holds this code.
    in_worker = 'File.read("/proc/#{Process.ppid}/cmdline").match?(/compile[.]worker/)'
    is_first = '(Dir.mkdir(ENV["ONCE"]) rescue nil)'
    wait = 'sleep 0.1 until Dir.exist?(ENV["ONCE"])'
    return f"if {in_worker} && {is_first} then {ruby} end; {wait}"


def test_a_worker_that_dies_costs_one_host(fleet):
    orch, items = fleet(
        once_in_a_worker("Process.kill(9, Process.ppid)"), "--compile-concurrency=2", code=1
    )
    (lost,) = [item["value"]["_error"] for item in items.values() if item["status"] == "failure"]
    assert (lost["kind"], lost["details"]["may_have_changed"]) == (
        "orch/compile-worker-lost",
        False,
    )
    assert orch in compilers(items)


@pytest.mark.slow
def test_a_worker_that_hangs_costs_one_host(fleet):
    _, items = fleet(once_in_a_worker("sleep"), "--compile-concurrency=2", "--timeout=15", code=1)
    (lost,) = [item["value"]["_error"] for item in items.values() if item["status"] == "failure"]
    assert lost["kind"] == "orch/timeout"


def test_a_plans_block_compiles_in_a_worker_with_its_variables(orch, fleet):
    orch.write("bolt-project.yaml", "name: site")
    orch.write("files/word", "read")
    orch.write(
        "plans/init.pp",
        """plan site(TargetSpec $targets) {
          $all = get_targets($targets)
          $ran = run_command('echo out', $all[0])
          $kind = TargetSpec
          $later = background() || { 1 }
          $word = Sensitive('hush').unwrap
          $results = apply($all, _noop => true) {
            $wait = inline_template('<% WAIT %>')
            $said = $ran.first['stdout'].chomp
            notice([$all[1].name, $said, $all =~ $kind, file::read('site/word'), $word])
          }
          return $results.map |$result| { $result.report['logs'][0]['message'] }.unique
        }""".replace("WAIT", once_in_a_worker("nil")),
    )
    flags = ("-t", "all", "--format=json", "--compile-concurrency=2")
    process = orch.start("plan", "run", "site", *flags, env={"ONCE": str(orch.project / "once")})
    assert orch.finish(process, code=0).json == ["[h1, out, true, read, [redacted]]"]

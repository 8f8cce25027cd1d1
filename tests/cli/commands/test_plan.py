"""`orch plan`, and the executor under it."""

import fcntl
import os
import pty
import signal
import termios
import textwrap
import time

import pytest


@pytest.fixture
def plan(orch):
    orch.write("bolt-project.yaml", "name: site\n")
    orch.write("inventory.yaml", "{targets: [a, b, c], config: {transport: local}}")
    return lambda text, kind="yaml": orch.write(f"plans/init.{kind}", textwrap.dedent(text))


def test_parameters_are_typed_and_shown(orch, plan):
    plan("""
        description: Ships it.
        parameters:
          version: {type: String, description: Which one.}
          count: {type: Integer, default: 1}
          secret: {type: 'Sensitive[String]', default: hunter2}
        steps: []
        return: [$version, $count, $secret.unwrap, $secret]
    """)
    orch.write("plans/hidden.yaml", "{private: true, steps: []}")
    outcome = orch("plan", "run", "site", "version=1.10", "count=3", "secret=7", "--format=json")
    assert outcome.json == ["1.10", 3, "[redacted]", "Sensitive [value redacted]"]
    refused = orch("plan", "run", "site", "--params", '{"count": "x"}', "--format=json", code=2)
    assert refused.json["kind"] == "bolt/validation-error"
    listed = dict(orch("plan", "show", "--format=json").json["plans"])
    assert listed["site"] == "Ships it."
    assert "site::hidden" not in listed
    shown = orch("plan", "show", "site").stdout
    assert "orch plan run site version=VALUE [count=VALUE]" in shown
    assert "hunter2" not in shown


def test_a_failed_canary_ends_the_plan_and_rerun_takes_it_up(orch, plan, tmp_path):
    plan(f"""
        parameters: {{targets: {{type: TargetSpec}}}}
        steps:
          - {{command: cat {tmp_path}/ready, targets: $targets}}
        return: $targets
    """)
    error = orch("plan", "run", "site", "-t", "a,c", "--canary=1", "--format=json", code=1).json
    assert error["kind"] == "bolt/run-failure"
    kinds = [item["value"]["_error"]["kind"] for item in error["details"]["result_set"]]
    assert kinds == ["puppetlabs.tasks/command-error", "orch/not-started"]
    (tmp_path / "ready").touch()
    again = orch("plan", "run", "site", "--rerun", "failure").stdout
    assert "with 0 failures" in again
    assert again.endswith('"a,c"\n')


def test_parallel_steps_share_one_window(orch, plan, tmp_path):
    alone = f"mkdir {tmp_path}/held && sleep 0.1 && rmdir {tmp_path}/held"
    plan(f"plan site() {{ parallelize([a, b, c]) |$t| {{ run_command('{alone}', $t) }} }}", "pp")
    outcome = orch("plan", "run", "site", "--concurrency=1", code=0)
    assert outcome.stdout.count("with 0 failures") == 3


def test_ctrl_c_ends_processes_and_cannot_be_caught(orch, plan, tmp_path):
    plan(f"""
        steps:
          - command: echo $$ > {tmp_path}/new; mv {tmp_path}/new {tmp_path}/pid; exec sleep 60
            targets: a
            catch_errors: true
          - {{command: touch {tmp_path}/later, targets: a}}
    """)
    process = orch.start("plan", "run", "site", "--format=json")
    while not (tmp_path / "pid").exists() and process.poll() is None:
        time.sleep(0.05)
    process.send_signal(signal.SIGINT)
    outcome = orch.finish(process)
    assert (outcome.code, outcome.json["kind"]) == (130, "orch/interrupted")
    assert not (tmp_path / "later").exists()
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "pid").read_text()), 0)


def test_one_login_lasts_until_its_connection_dies(orch, plan, host):
    orch.use(host)
    host.add_user("app")
    plan("""
        steps:
          - {name: who, command: whoami, run_as: app, targets: web1}
          - targets: web1
            resources:
              - {file: /root/conf, parameters: {content: "${who.first['stdout']}"}}
              - {type: exec, title: /bin/cp /root/conf /root/copy}
          - command: >
              p=$$; until grep -q ^sshd /proc/$p/comm; do p=$(cut -d' ' -f4 /proc/$p/stat); done;
              echo cut >> /root/copy; kill -9 $p; sleep 1
            targets: web1
            catch_errors: true
          - {command: echo next >> /root/copy, targets: web1}
          - eval: |
              wait_until_available('web1')
    """)
    orch("plan", "run", "site", code=0)
    assert host.read("/root/copy") == "app\ncut\nnext\n"
    assert host.logins == 2


def test_waiting_gives_up_with_the_cause(orch, plan, lab):
    uri = f"ssh://{lab.new_address()}:1"
    wait = f"wait_until_available('{uri}', wait_time => 0.3, retry_interval => 0.1)"
    plan(f"plan site() {{ {wait} }}", "pp")
    assert "Not available after 0.3 s: " in orch("plan", "run", "site", code=1).stdout


def test_rerun_takes_in_targets_that_were_only_prepared(orch, plan):
    text = """plan site(TargetSpec $targets, Boolean $go = true) {
      unless $go { return $targets }
      wait_until_available($targets)
      get_targets($targets).each |$t| { run_command("test ${t} = a", $t) }
    }"""
    plan(text, "pp")
    failed = orch("plan", "run", "site", "-t", "all", code=1)
    assert "init.pp:4" in failed.stderr
    assert orch("plan", "run", "site", "go=false", "--rerun=failure", "--format=json").json == "b,c"


def test_ctrl_c_stops_parallel_blocks(orch, plan, tmp_path):
    plan(
        f"""plan site() {{
          background() || {{ ctrl::do_until() || {{ false }} }}
          parallelize([a, b]) |$t| {{ run_command('touch {tmp_path}/began; sleep 60', $t) }}
        }}""",
        "pp",
    )
    process = orch.start("plan", "run", "site")
    while not (tmp_path / "began").exists() and process.poll() is None:
        time.sleep(0.05)
    process.send_signal(signal.SIGINT)
    assert "was stopped" in orch.finish(process, code=130, timeout=30).stderr


def test_a_puppet_plan_is_described_by_its_comment(orch, plan):
    text = """
        # @summary Ships it.
        # @param targets Where.
        plan site(TargetSpec $targets, Optional[TargetSpec] $spare = ['a', 'b']) {}
    """
    plan(text, "pp")
    shown = orch("plan", "show", "site", "--format=json").json
    assert shown["description"] == "Ships it."
    assert shown["parameters"] == {
        "targets": {"type": "TargetSpec", "sensitive": False, "description": "Where."},
        "spare": {
            "type": "Optional[TargetSpec]",
            "sensitive": False,
            "default_value": "['a', 'b']",
        },
    }


def test_a_health_check_follows_changes_but_not_preparation(orch, plan):
    text = """plan site(TargetSpec $targets) {
      apply_prep($targets)
      return run_command('true', $targets, _catch_errors => true).map |$r| { $r.error.kind }
    }"""
    plan(text, "pp")
    flags = ["--health-check=false", "--health-check-wait=0", "--batch-size=1", "--max-failures=0"]
    kinds = orch("plan", "run", "site", "-t", "a,b", "--format=json", *flags, code=0).json
    assert "health" in kinds[0]
    assert kinds[1] == "orch/not-started"


def test_a_prompt_comes_after_what_was_said(orch, plan):
    plan("plan site() { out::message('Careful') return prompt('Name') }", "pp")
    ours, theirs = pty.openpty()
    process = orch.start(
        *("plan", "run", "site", "--format=json"),
        stderr=theirs,
        preexec_fn=lambda: fcntl.ioctl(2, termios.TIOCSCTTY, 0),
    )
    os.close(theirs)
    with open(ours, "r+b", buffering=0) as terminal:
        shown = b""
        while b"Name: " not in shown:
            shown += terminal.read(1024)
        terminal.write(b"me\n")
        assert orch.finish(process, code=0).json == "me"
    assert b"Careful" in shown.partition(b"Name: ")[0]


def test_returned_results_are_folded(orch, plan, tmp_path):
    text = f"""plan site() {{
      out::message('noted')
      $ran = run_command('echo same', 'a,b')
      $set = apply('a,b', _noop => true) {{ file {{ '{tmp_path}/f': content => 'x' }} }}
      return {{ran => [$ran, run_command('exit 4', c, _catch_errors => true)], set => $set, n => 1}}
    }}"""
    plan(text, "pp")
    shown = orch("plan", "run", "site", "--log-file", tmp_path / "log", code=0).stdout
    assert shown.partition("Finished: plan site")[2].splitlines()[1:] == [
        "ran:",
        "  a, b (2): succeeded",
        "    same",
        "  c: failed",
        "    The command failed with exit code 4",
        "  3 results: 2 succeeded, 1 failed",
        "set:",
        "  a, b (2): succeeded",
        "    changed: 0, failed: 0, unchanged: 1 skipped: 0, noop: 1",
        f"    File[{tmp_path}/f]: would change",
        "  2 results: 2 succeeded, 0 failed",
        "n: 1",
    ]
    assert "noted" in (tmp_path / "log").read_text()


def test_a_parallel_failure_shows_only_what_failed_and_was_not_seen(orch, plan):
    text = """plan site() {
      parallelize([a, b, c, a]) |$t| {
        case $t {
          b: { run_command('echo fine', $t) }
          c: { without_default_logging() || { run_command('echo hushed; exit 1', $t) } }
          default: { run_command('echo loud; exit 1', $t) }
        }
      }
    }"""
    plan(text, "pp")
    said = orch("plan", "run", "site", code=1).stderr.splitlines()
    assert said[0] == "Error: parallel block failed on 3 of 4 items"
    assert said[2:] == [
        "  items [0,3]: run_command 'echo loud; exit 1' failed on 1 target",
        "  item 2: run_command 'echo hushed; exit 1' failed on 1 target",
        "c: failed",
        "  hushed",
        "  The command failed with exit code 1",
    ]


def test_no_line_of_a_description_is_long(orch, plan):
    words = "many words " * 40
    parameters = ", ".join(f"String $option_{number} = 'x'" for number in range(40))
    plan(f"# {words}\n# @param option_1 {words}\nplan site({parameters}, $needed) {{}}", "pp")
    one, listed = orch("plan", "show", "site").stdout, orch("plan", "show").stdout
    assert "orch plan run site needed=VALUE [NAME=VALUE]..." in one
    assert one.count("many") == 80
    assert max(map(len, (one.partition("\nFile")[0] + listed).splitlines())) <= 100


def test_an_error_with_a_kind_of_bolts_is_in_the_json_too(orch, plan):
    assert orch("plan", "show", "nope", "--format=json").json["kind"] == "bolt/unknown-plan"
    refused = orch("task", "run", "nope", "-t", "a", "--format=json", code=2)
    assert (refused.json["items"], refused.json["_error"]["kind"]) == ([], "bolt/unknown-task")
    assert "nope" in refused.stderr

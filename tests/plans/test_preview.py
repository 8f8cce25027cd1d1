"""`plan run --noop`."""

import json

import pytest

from orchestrator import Message, Session

EVERYTHING = """plan site(TargetSpec $targets, String $here) {
  $command = run_command("touch ${here}/command", $targets, _fresh_login => true)
  run_script('site/touch.sh', $targets, arguments => ["${here}/script"])
  run_task('site::blind', $targets, path => "${here}/task", _noop => false)
  run_task_with('site::blind', $targets) |$target| { { path => "${here}/task_with" } }
  $aware = run_task('site::aware', $targets, _noop => false)
  upload_file('site/touch.sh', "${here}/upload", $targets)
  write_file('text', "${here}/written", $targets)
  $fetched = download_file("${here}/files/touch.sh", 'kept', $targets)
  upload_file($fetched.first['path'], "${here}/again", $targets)
  file::write("${here}/local", 'foreseen')
  file::delete("${here}/files/touch.sh")
  run_plan('canary', $targets, command => "touch ${here}/canary")
  run_plan('site::steps', $targets, here => $here)
  wait([background() || { run_command("touch ${here}/background", $targets) }])
  ctrl::do_until() || { run_command('cat state', $targets).first['stdout'] == 'up' }
  ctrl::sleep(600)
  wait_until_available($targets)
  $applied = apply($targets, _noop => false) {
    file { "${here}/applied": content => 'x', noop => false }
  }
  return [
    $command.first['exit_code'], $aware.first['noop'], $applied.first.report['noop'],
    file::read("${here}/local"), orch::noop(),
  ]
}"""


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def preview(plan):
    def run(name, **params):
        events = []
        with Session(plan.project, on_event=events.append) as session:
            result = session.plan(name, params, targets="web", noop=True)
            said = [each.text for each in events if isinstance(each, Message)]
            return result, said, session.history("last")

    return run


def test_nothing_changes_and_the_plan_goes_on(plan, preview):
    plan.write("plans/init.pp", EVERYTHING)
    plan.write(
        "plans/steps.yaml",
        "parameters: {targets: {type: TargetSpec}, here: {type: String}}\n"
        'steps: [{command: "touch ${here}/yaml", targets: $targets}]',
    )
    plan.write("files/touch.sh", '#!/bin/sh\ntouch "$1"')
    plan.write("tasks/blind.sh", '#!/bin/sh\ntouch "$PT_path"')
    plan.write("tasks/aware.sh", '#!/bin/sh\necho "{\\"noop\\": $PT__noop}"')
    plan.write("tasks/aware.json", json.dumps({"supports_noop": True}))
    plan.write("downloads/kept/earlier", "an earlier download")
    before = snapshot(plan.project)

    result, said, history = preview("site", here=str(plan.project))

    assert result.value == [0, True, True, "foreseen", True]
    assert snapshot(plan.project) == before
    assert f"Not run (noop): command 'touch {plan.project}/command' on a, b" in said
    assert history["noop"] is True


def test_reboot_contacts_no_host(plan, shared_host, orch):
    orch.use(shared_host)
    events, logins = [], shared_host.logins
    with Session(plan.project, on_event=events.append) as session:
        assert session.plan("reboot", targets="web1", noop=True).ok
    assert shared_host.logins == logins
    assert Message("message", "Not run (noop): task reboot on web1") in events


def test_a_plan_that_needs_the_output_says_why_it_stopped(plan, preview):
    plan.write(
        "plans/init.pp",
        """plan site(TargetSpec $targets, Sensitive[String] $key) {
          $said = run_command("echo ${key.unwrap}", $targets).first['stdout']
          if $said.empty { fail_plan('no answer') }
        }""",
    )
    result, said, _ = preview("site", key="hunter2")
    assert not result.ok
    assert said[0] == "Not run (noop): command 'echo [redacted]' on a, b"
    assert "empty results" in said[1]


def test_the_command_shows_each_preview_once(plan, orch):
    plan.write("tasks/aware.sh", "#!/bin/sh\necho would drain")
    plan.write("tasks/aware.json", json.dumps({"supports_noop": True}))
    plan.write(
        "plans/init.pp",
        f"""plan site(TargetSpec $targets) {{
          run_task('site::aware', $targets)
          apply($targets) {{ file {{ '{plan.project}/new': content => "hello\\n" }} }}
          run_command('false', $targets)
        }}""",
    )
    out = orch("plan", "run", "site", "-t", "web", "--noop", "--diff", code=0).stdout
    assert "a, b (2): succeeded\n  would drain\n" in out
    assert (out.count("a, b (all 2):"), out.count("+hello")) == (1, 1)
    assert "Not run (noop): command 'false' on a, b" in out

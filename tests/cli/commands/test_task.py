"""Tasks and scripts over the local transport."""

import json
import signal
import time

import pytest

from tests.lab import require

ECHO = """#!/bin/sh
printf '{"stdin": %s, "n": "%s", "task": "%s"}' "$(cat | grep . || echo null)" "$PT_n" "$PT__task"
"""


@pytest.fixture
def scratch(tmp_path):
    """The `tmpdir` of every run, which has to be empty afterwards."""
    folder = tmp_path / 'scr"atch dir'
    folder.mkdir()
    yield folder
    assert list(folder.iterdir()) == []


@pytest.fixture
def run(orch, scratch):
    def run(*words, kind="task", code=0):
        flags = ["-t", "localhost", "--tmpdir", scratch, "--format", "json"]
        outcome = orch(kind, "run", *flags, *words, code=code)
        return outcome.items["localhost"]["value"] if code != 2 else outcome.stderr

    return run


def write_task(orch, text, **metadata):
    orch.write("modules/app/tasks/init.sh", text)
    orch.write("modules/app/tasks/init.json", json.dumps(metadata))


def test_parameters_are_typed_and_defaulted(orch, run):
    orch.write("modules/app/types/port.pp", "type App::Port = Integer[1, 65535]")
    parameters = {
        "n": {"type": "App::Port"},
        "text": {"type": "String"},
        "list": {"type": "Array", "default": ["it's $HOME\n"]},
    }
    write_task(orch, ECHO, parameters=parameters, supports_noop=True)

    assert run("app", "n=80", "text=1", "--noop") == {
        "stdin": {"n": 80, "text": "1", "list": ["it's $HOME\n"], "_task": "app", "_noop": True},
        "n": "80",
        "task": "app",
    }
    complaint = run("app", "n=0", "lst=1", code=2)
    assert "parameter 'n' expects" in complaint
    assert "expects a value for parameter 'text'" in complaint
    assert "Did you mean 'list'?" in complaint


@pytest.mark.parametrize(
    ("word", "complaint"), [("_noop=true", "--noop"), (r'a="\ud800"', "not valid UTF-8")]
)
def test_a_parameter_that_cannot_be_passed_is_refused(orch, run, word, complaint):
    write_task(orch, "touch ran")
    assert complaint in run("app", word, code=2)
    assert not (orch.project / "ran").exists()


def test_the_implementation_gets_its_shared_files(orch, run):
    orch.write("modules/lib/files/deep/word", "shared")
    orch.write("modules/lib/files/big", "x" * (2**20 + 1))
    orch.write("modules/lib/files/blank", "")
    implementations = [
        {"name": "init.sh", "requirements": ["gpu"], "input_method": "stdin"},
        {"name": "other.sh", "requirements": ["shell"], "files": ["lib/files/"]},
    ]
    write_task(orch, "exit 1", implementations=implementations)
    orch.write(
        "modules/app/tasks/other.sh",
        'test "$(cat "$PT__installdir/lib/files/deep/word")" = shared && cat',
    )

    assert 'scr"atch dir/orch-' in run("app")["_installdir"]


def test_secrets_are_hidden_and_on_no_command_line(orch, scratch):
    text = """#!/bin/sh
echo "leak $PT_key" >&2
seen=$(cat /proc/[0-9]*/cmdline 2>/dev/null | grep -ac 'hunter[2]2')
printf '{"echo": "%s", "seen": %s, "_sensitive": "made-up"}' "$PT_key" "$seen"
"""
    write_task(orch, text, parameters={"key": {"sensitive": True}})
    words = ["task", "run", "app", "--params", "-", "-t", "localhost", "--stream"]

    outcome = orch(*words, "--tmpdir", scratch, input='{"key": "hunter' + '22"}', code=0)

    said = outcome.stdout + outcome.stderr
    assert "hunter" not in said and "made-up" not in said
    assert '"seen": 0' in said and "leak [redacted]" in said and "Sensitive [value" in said


@pytest.mark.parametrize(
    ("text", "kind", "message"),
    [
        ("echo oops >&2; exit 3", "puppetlabs.tasks/task-error", "stderr contained:\noops"),
        ("""echo '{"_error": {"msg": "mine"}}'""", "bolt/error", "mine"),
        ("""echo '{"_error": 1}'""", "bolt/invalid-task-error", "must be an object"),
        (r"printf '\377'", "puppetlabs.tasks/task-error", "UTF-8"),
        ("#!/opt/no/ruby\n", "puppetlabs.tasks/task_file_error", "/opt/no/ruby, which this"),
        ("kill -9 0", "puppetlabs.tasks/task-error", "exit code 137"),
    ],
)
def test_failures(orch, run, text, kind, message):
    write_task(orch, text)
    error = run("app", code=1)["_error"]
    assert error["kind"] == kind
    assert message in error["msg"]


def test_a_secret_is_hidden_as_a_number_and_as_a_key(orch, run):
    text = """printf '{"pin": %s, "%s": 12, "_error": {"msg": "bad %s"}}' $PT_k $PT_k $PT_k"""
    write_task(orch, text, parameters={"k": {"sensitive": True}})
    value = run("app", "k=907153", code=1)
    assert value.pop("_error")["msg"] == "bad [redacted]"
    assert value == {"pin": "[redacted]", "[redacted]": 12}


def test_streamed_text_that_starts_like_an_object_is_shown(orch):
    write_task(orch, "echo '{one'; echo two")
    said = orch("task", "run", "app", "-t", "localhost", "--stream", code=0).stdout
    assert "localhost | {one\nlocalhost | two\n" in said


HELPED = {
    "python": """#!/usr/bin/env python3
import os, sys
sys.path.append(os.path.join(os.path.dirname(__file__), "../../python_task_helper/files"))
from task_helper import TaskError, TaskHelper
class Greet(TaskHelper):
    def task(self, args):
        if args["name"] == "nobody":
            raise TaskError("who?", "app/unknown")
        return {"greeting": args["name"]}
Greet().run()
""",
    "ruby": """#!/opt/nowhere/puppet/bin/ruby
require_relative '../../ruby_task_helper/files/task_helper'
class Greet < TaskHelper
  def task(name:, **_rest)
    raise TaskHelper::Error.new('who?', 'app/unknown') if name == 'nobody'
    { greeting: name }
  end
end
Greet.run
""",
    "bash": """#!/bin/bash
set -eu
source "$PT__installdir/bash_task_helper/files/task_helper.sh"
echo -n wh
[ "$name" != nobody ] || task-fail 'o?'
task-output greeting first
task-output greeting "$name"
""",
}


@pytest.mark.parametrize(("language", "ending"), [("python", "py"), ("ruby", "rb"), ("bash", "sh")])
def test_the_helper_libraries_are_built_in(orch, run, language, ending):
    require("ruby")
    files = [f"{language}_task_helper/files/task_helper.{ending}"]
    orch.write("modules/app/tasks/init.json", json.dumps({"files": files}))
    orch.write(f"modules/app/tasks/init.{ending}", HELPED[language])
    name = 'é "\\n\t\x1b%s\n\nz\n'

    assert run("app", f"name={name}") == {"greeting": name}
    failed = run("app", "name=nobody", code=1)
    assert failed.get("_output", failed["_error"]["msg"]) == "who?"


def test_an_interrupted_task_leaves_nothing(orch, scratch):
    write_task(orch, "trap '' TERM; touch started; sleep 60")
    process = orch.start("task", "run", "app", "-t", "localhost", "--tmpdir", scratch)
    while not (orch.project / "started").exists() and process.poll() is None:
        time.sleep(0.05)
    process.send_signal(signal.SIGINT)
    orch.finish(process, code=130)


def test_a_module_overrides_a_built_in_task(orch):
    orch.write("modules/service/tasks/init.sh", "true")
    metadata = {"description": "Ours", "parameters": {"k": {"sensitive": True, "default": "xyzzy"}}}
    orch.write("modules/service/tasks/init.json", json.dumps(metadata))

    listed = dict(orch("task", "show", "--format", "json", code=0).json["tasks"])
    shown = orch("task", "show", "service", code=0).stdout

    assert list(listed) == ["facts", "package", "reboot", "service"]
    assert listed["service"] == "Ours"
    assert "[k=VALUE]" in shown and "xyzzy" not in shown
    document = orch("task", "show", "service", "--format", "json", code=0).json
    assert document["metadata"]["parameters"]["k"]["default"] == "[redacted]"


def test_a_script_gets_arguments_environment_and_interpreter(orch, run):
    orch.write("inventory.yaml", "config: {local: {interpreters: {x: [/bin/sh, -e]}}}")
    orch.write("modules/app/scripts/a b.x", '#!/no\nprintf "%s|" "$@" "$PATH"; false; echo on')

    words = ["app/scripts/a b.x", "--env-var", "PATH=a'b", "--", "-x", "$(id) *", ""]
    value = run(*words, kind="script", code=1)

    assert (value["stdout"], value["exit_code"]) == ("-x|$(id) *||a'b|", 1)

"""The Python API, as a program that imports only `orchestrator` sees it."""

import inspect
import json
import subprocess
import sys
import textwrap
import threading
from pathlib import Path

import pytest
import trio
import typer

import orchestrator
from orchestrator import (
    AsyncSession,
    InputError,
    OrchError,
    Outcome,
    Session,
    StepFinished,
    StepStarted,
    TargetFinished,
    TargetOutput,
    TargetStarted,
)
from orchestrator.cli.main import COMMANDS, build_app
from orchestrator.session import flags

DOCS = Path(__file__).parents[2] / "docs/python-api.md"


@pytest.fixture
def project(orch, monkeypatch):
    """Three local targets."""
    monkeypatch.setenv("HOME", str(orch.home))
    monkeypatch.delenv("XDG_STATE_HOME", raising=False)
    orch.write("bolt-project.yaml", "name: site")
    orch.write("inventory.yaml", "targets: [a, b, c]\nconfig: {transport: local}")
    return orch.project


def python(orch, script):
    command = [sys.executable, "-W", "error", "-c", textwrap.dedent(script)]
    done = subprocess.run(command, env=orch.env, cwd=orch.project, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_a_script_runs_a_command_a_preview_a_task_and_a_plan_on_one_login(orch, hosts):
    web1, web2 = hosts(2)
    orch.use(web1, web2)
    orch.write("bolt-project.yaml", "name: site")
    orch.write("tasks/greet.sh", '#!/bin/sh\necho "hello $PT_who"')
    orch.write(
        "plans/init.pp",
        """plan site(TargetSpec $targets, String $text) {
          apply($targets) { file { '/srv/plan': content => "${text} ${trusted['certname']}" } }
          return get_targets($targets).map |$target| { $target.name }
        }""",
    )
    web2.run("touch /srv/broken")
    shown = python(
        orch,
        """
        import json
        from orchestrator import Session

        with Session() as session:
            ran = session.command("hostname; test ! -e /srv/broken", targets="web*")
            code = "file { '/srv/new': content => 'x' }"
            preview = session.run(code=code, targets=ran.succeeded, noop=True)
            task = session.task("site::greet", {"who": "you"}, targets=ran.failed)
            plan = session.plan("site", {"text": "from"}, targets=ran)
        print(json.dumps([
            [(each.target.name, each.ok, each.stdout, each.exit_code) for each in ran],
            [str(ran["web2"].error), ran["web2"].value["_error"]["issue_code"]],
            [(each.target.name, each.changed, each.summary["noop"]) for each in preview],
            [each.output for each in task],
            [plan.ok, plan.value],
        ]))
        """,
    )
    assert json.loads(shown) == [
        [["web1", True, "web1\n", 0], ["web2", False, "web2\n", 1]],
        ["The command failed with exit code 1", "COMMAND_ERROR"],
        [["web1", True, 1]],
        ["hello you\n"],
        [True, ["web1", "web2"]],
    ]
    assert (web1.exists("/srv/new"), web2.read("/srv/plan")) == (False, "from web2")
    assert (web1.logins, web2.logins) == (1, 1)


def test_sessions_leave_the_process_as_they_found_it(orch, host):
    orch.use(host)
    orch.write("other/site.pp", "notice(inline_template('<%= 2 %>'))")
    orch.write(
        "site.pp",
        "function f($n) { if $n > 0 { f($n - 1) } } f(300) notice(inline_template('<%= 1 %>'))",
    )
    shown = python(
        orch,
        """
        import contextlib, logging, os, signal, sys, warnings
        from orchestrator import Message, Session

        def state():
            loggers = [logging.getLogger(name) for name in ("", "asyncio", "asyncssh", "orch")]
            return [
                sys.getrecursionlimit(), dict(os.environ), sys.excepthook, os.getcwd(),
                [(each.level, each.filters[:], each.handlers[:]) for each in loggers],
                [signal.getsignal(number) for number in signal.valid_signals()],
                [each for each in warnings.filters if "asyncssh" in repr(each)],
            ]

        before, said = state(), []
        with Session() as one, Session("other", on_event=said.append) as other:
            for _ in range(2):
                assert one.run(targets="web1")[0].value["logs"][0]["message"] == "1"
                other.validate()
        assert state() == before
        print([each.text[-1] for each in said if isinstance(each, Message)])
        with contextlib.suppress(ChildProcessError):
            sys.exit(f"a process is left: {os.waitpid(-1, os.WNOHANG)}")
        """,
    )
    assert shown == "['2', '2']\n"


async def test_calls_run_side_by_side_under_trio(project):
    results = {}

    async def wait_for_the_other(session, own, other):
        command = f"cd {project}; touch {own}; while [ ! -e {other} ]; do sleep 0.05; done"
        results[own] = await session.command(command, targets=own, timeout=60)

    async with AsyncSession(project) as session, trio.open_nursery() as nursery:
        nursery.start_soon(wait_for_the_other, session, "a", "b")
        nursery.start_soon(wait_for_the_other, session, "b", "a")
    assert [each.ok for each in results.values()] == [True, True]


async def test_cancelling_a_call_ends_its_processes(project):
    pids = []
    with trio.CancelScope() as scope:
        async with AsyncSession(
            project, on_event=lambda e: _stop_at_output(e, scope.cancel, pids)
        ) as session:
            await session.command("echo $$; sleep 600", targets="a", stream=True)
    assert scope.cancelled_caught
    assert not Path(f"/proc/{pids[0]}").exists()


def _stop_at_output(event, stop, seen):
    if isinstance(event, TargetOutput):
        seen.append(event.text)
        stop()


def test_an_interrupted_call_tells_how_far_it_came(project):
    with Session(project, on_event=lambda e: _stop_at_output(e, session.interrupt, [])) as session:
        results = session.command("echo; sleep 600", targets="a,b", stream=True, concurrency=1)
        assert [each.outcome for each in results] == [Outcome.INTERRUPTED, Outcome.NOT_STARTED]
        assert session.command("true", rerun="failure").ok


def test_events_come_in_order_and_nothing_is_printed(project, capfd):
    events = []
    with Session(project, on_event=events.append, stream=True) as session:
        session.command("echo one", targets="a")
    kinds = [StepStarted, TargetStarted, TargetOutput, TargetFinished, StepFinished]
    assert list(map(type, events)) == kinds
    assert capfd.readouterr() == ("", "")


def test_an_error_in_on_event_is_the_callers(project):
    def fail(event):
        if isinstance(event, TargetStarted):
            raise KeyError("mine")

    with Session(project, on_event=fail) as session, pytest.raises(KeyError, match="mine"):
        session.command("true", targets="a")


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        (lambda s: s.command("true"), "no targets"),
        (lambda s: s.command("true", targets="z*"), "z\\*"),
        (lambda s: s.command("true", targets=[1]), "cannot be int"),
        (lambda s: s.command("", targets="a"), "empty"),
        (lambda s: s.command("true", targets="a", concurency=1), "Did you mean 'concurrency'"),
        (lambda s: s.command("true", targets="a", timeout="1"), "timeout is wrong"),
        (lambda s: s.command("true", targets="a", batch_size="0%"), "above 0"),
        (lambda s: s.command("true", targets="a", env_var={"a b": "1"}), "not a valid name"),
        (lambda s: s.run(code="notify {", targets="a"), "<code>:1"),
        (lambda s: s.run(code="", targets="a", noop="yes"), "noop is wrong"),
        (lambda s: s.task("service", targets="a", noop="no"), "noop is wrong"),
        (lambda s: s.task("nowhere", targets="a"), "nowhere"),
        (lambda s: s.plan("nowhere"), "nowhere"),
        (lambda s: s.plan("any", {"ports": (80, 443)}), "params is wrong.*JSON data"),
        (lambda s: s.task("service", "name=x", targets="a"), "params is wrong"),
        (lambda s: s.script("x.sh", "a b", targets="a"), "arguments is wrong"),
        (lambda s: s.facts(["os"], targets="a"), "names is wrong: it must be text"),
        (lambda s: s.lookup("k", merge="all", targets="a"), "'first' or 'unique'"),
        (lambda s: s.compile(code="", facts={}, show_sensitive="no"), "True or False"),
        (lambda s: s.upload("x", Path("/x"), targets="a"), "destination is wrong"),
        (lambda s: s.history(limit="3"), "whole number"),
        (lambda _: Session(5), "project is wrong: it must be text or a path"),
        (lambda s: s.validate(code="file { a: }"), "absolute"),
        (lambda s: s.upgrade_agent(targets="a", version="newest"), "version"),
    ],
)
def test_wrong_input_raises_and_the_session_goes_on(project, call, complaint):
    with Session(project) as session:
        with pytest.raises(InputError, match=complaint):
            call(session)
        assert session.command("true", targets=[]).ok


def test_a_failed_plan_is_a_result_and_leaves_the_inventory_alone(orch, project):
    orch.write("plans/init.pp", "plan site() { Target.new('local://d') fail_plan('no', 'site/x') }")
    with Session(project) as session:
        result = session.plan("site")
        assert (result.ok, result.error.kind, result.value["msg"]) == (False, "site/x", "no")
        assert session.inventory()["targets"] == ["a", "b", "c"]
        assert session.history("last")["action"] == "plan"


def test_default_targets_serve_every_call_and_yield_to_saved_facts(project):
    with Session(project, targets=(name for name in "ab")) as session:
        for _ in range(2):
            results = session.command("true")
            assert [name for name in "abc" if name in results] == ["a", "b"]
        assert session.validate(code="notify { $n: }", facts={"n": "x"})["valid"]
        assert len(session.lookup("key", facts={})) == 1
        assert len(session.run(code="", noop=True, targets=iter("c"))) == 1


def test_a_later_call_sees_changed_code(orch, project):
    with Session(project) as session:
        for title in ("one", "two"):
            orch.write("modules/m/manifests/init.pp", f"class m {{ notify {{ {title}: }} }}")
            assert session.compile(code="include m", facts={})["resources"][-1]["title"] == title


def test_a_closed_session_has_no_threads_and_refuses_calls(project):
    with Session(project) as session:
        session.command("true", targets="a")
        (loop,) = [each for each in threading.enumerate() if each.name == "orch session"]
    assert not loop.is_alive()
    with pytest.raises(OrchError, match="closed"):
        session.command("true", targets="a")


def test_the_public_names_are_documented_and_typed():
    text = DOCS.read_text()
    methods = [name for name in vars(Session) if not name.startswith("_")]
    assert [name for name in orchestrator.__all__ if f"`{name}" not in text] == []
    assert [name for name in methods if f"`{name}(" not in text] == []
    assert all(getattr(orchestrator, name) for name in orchestrator.__all__)
    assert all(hasattr(AsyncSession, name) for name in methods if name != "close")
    assert Path(orchestrator.__file__).with_name("py.typed").exists()


# The flags that are about a terminal or a session, and those whose keyword has another name.
NOT_KEYWORDS = {
    *("project", "inventoryfile", "modulepath", "hiera_config", "format", "color", "verbose"),
    *("log_file", "password_prompt", "sudo_password_prompt", "detailed_exitcodes"),
    *("no_gpg_check", "install_option", "filter_text", "containing"),
}
METHODS = {
    **{name: name.replace("-", "_") for name in COMMANDS},
    "file upload": "upload",
    "file download": "download",
    "script run": "script",
    "task run": "task",
    "task show": "tasks",
    "plan run": "plan",
    "plan show": "plans",
    "inventory show": "inventory",
    "group show": "groups",
    "module install": "module_install",
    "module show": "module_show",
    **{f"runtime {verb}": f"runtime_{verb}" for verb in ("build", "show", "clean")},
    **{f"secret {verb}": f"secret_{verb}" for verb in ("createkeys", "encrypt", "decrypt")},
}


def test_every_flag_of_every_command_is_a_keyword():
    commands = {}
    for name, command in typer.main.get_command(build_app()).commands.items():
        verbs = getattr(command, "commands", None)
        commands |= {f"{name} {verb}": verbs[verb] for verb in verbs} if verbs else {name: command}
    del commands["completion"]
    for name, command in commands.items():
        parameters = inspect.signature(getattr(AsyncSession, METHODS[name])).parameters
        keywords = set(parameters)
        if "flags" in parameters:
            (kind,) = parameters["flags"].annotation.__args__
            assert kind.__module__ == flags.__name__
            keywords |= kind.__annotations__.keys()
        else:  # A method without flags takes these from the session's defaults.
            keywords |= {"environment", "puppet_version", "puppetdb", "partial_answers"}
        options = {each.name for each in command.params if each.param_type_name == "option"}
        assert options - keywords - NOT_KEYWORDS == set(), name

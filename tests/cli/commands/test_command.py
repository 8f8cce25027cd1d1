import resource

import pytest
import yaml

from tests.lab.host import wait_until
from tests.orch import peak_megabytes


@pytest.fixture(scope="module")
def webs(shared_lab):
    return shared_lab.hosts(3)


@pytest.fixture
def orch(orch, webs):
    orch.use(*webs)
    return orch


def value(orch, *arguments, **options):
    done = orch("command", *arguments, "-t", "web1", "--format", "json", **options)
    return done.items["web1"]["value"]


def test_json_is_bolts(orch):
    text = r"printf 'a\377\n'; sleep 0.2; echo b >&2; [ $(hostname) != web2 ] || exit 7"
    done = orch("command", "run", text, "-t", "web1", "-t", "web2", "--format", "json", code=1)
    assert done.json["target_count"] == 2
    assert isinstance(done.json["elapsed_time"], int)
    assert done.items["web1"] == {
        "target": "web1",
        "action": "command",
        "object": text,
        "status": "success",
        "value": {
            "stdout": "a\\xFF\n",
            "stderr": "b\n",
            "merged_output": "a\\xFF\nb\n",
            "exit_code": 0,
        },
    }
    failed = done.items["web2"]
    assert (failed["status"], failed["value"]["exit_code"]) == ("failure", 7)
    assert failed["value"]["_error"]["kind"] == "puppetlabs.tasks/command-error"
    assert failed["value"]["_error"]["issue_code"] == "COMMAND_ERROR"


def test_the_command_comes_from_a_file_or_stdin_and_reads_no_input(orch):
    orch.write("two lines", "cat\r\necho done\r\n")
    assert value(orch, "@two lines")["stdout"] == "done\n"
    assert value(orch, "-", input="cat\necho done\n")["stdout"] == "done\n"


def test_variables_stay_text(orch):
    text = "a=b '$(id)' \"`id`\"\n\\"
    assert value(orch, 'printf %s "$V"', "--env-var", f"V={text}")["stdout"] == text


def test_piped_output_is_plain_and_escapes_are_spelled_out(orch):
    done = orch("command", r"printf '[red]\033[2J\rx\n'; echo e >&2", "-t", "web1", code=0)
    assert done.stdout.startswith(
        "web1: succeeded\n  [red]\\x1b[2J\\rx\n  ! e\n\n1 succeeded: web1"
    )
    assert done.stderr == ""


def test_stream_prints_whole_lines_before_the_command_ends(orch, webs):
    text = "printf o; sleep 0.1; echo ne; until [ -e /tmp/go ]; do sleep 0.05; done; printf two"
    process = orch.start("command", text, "-t", "web1", "--stream")
    first = process.stdout.readline()
    webs[0].write("/tmp/go", "")
    assert first == "web1 | one\n"
    assert orch.finish(process, code=0).stdout.startswith("web1 | two\nweb1: succeeded\n\n")


def test_stream_leaves_json_whole(orch):
    done = orch("command", "echo hi", "-t", "web1", "--stream", "--format", "json", code=0)
    assert done.items["web1"]["value"]["stdout"] == "hi\n"
    assert done.stderr == "web1 | hi\n"


def test_each_way_of_failing_reads_differently(orch, webs, shared_lab):
    webs[0].add_user("nosudo")
    inventory = shared_lab.inventory(webs)
    stranger = {"private-key": str(shared_lab.new_key())}
    inventory["targets"] += [
        {"name": "down", "uri": f"{shared_lab.new_address()}:{shared_lab.port}"},
        {"name": "locked", "uri": webs[0].uri, "config": {"ssh": stranger}},
        {
            "name": "sudo",
            "uri": webs[0].uri,
            "config": {"ssh": {"user": "nosudo", "run-as": "root"}},
        },
    ]
    orch.write("inventory.yaml", yaml.safe_dump(inventory))
    text = """echo begun; case $(hostname) in
        web1) exit 3;;
        web2) sleep 600;;
        web3) kill -9 $(pgrep -f '^sshd[a-z-]*: root'); sleep 1;;
    esac"""
    done = orch("command", text, "-t", "all", "--timeout", 5, "--format", "json", code=1)
    details = {name: item["value"]["_error"]["details"] for name, item in done.items.items()}
    assert {name: (d["outcome"], d["may_have_changed"]) for name, d in details.items()} == {
        "web1": ("failed", True),
        "web2": ("timed-out", True),
        "web3": ("lost", True),
        "down": ("unreachable", False),
        "locked": ("refused", False),
        "sudo": ("refused", False),
    }
    assert done.items["web2"]["value"]["stdout"] == "begun\n"
    wait_until(lambda: not webs[1].succeeds("pgrep -f '^sleep 600'"), "the command to end")


def test_a_prompted_password_may_come_from_stdin(orch, webs):
    webs[0].add_user("deploy", password="s3 cret", key=False)
    orch.use(*webs, ssh={"user": None, "private-key": None})
    found = value(orch, "whoami", "-u", "deploy", "--password-prompt", input="s3 cret\n")
    assert found["stdout"] == "deploy\n"


def test_a_glob_that_the_shell_expanded_is_explained(orch):
    orch.write("web.txt", "")
    orch.write("webhook.py", "")
    assert "shell" in orch("command", "true", "-t", "web.txt", "webhook.py", code=2).stderr
    orch.write("web1", "")
    orch.write("web2", "")
    assert "shell" in orch("command", "-t", "web1", "web2", "true", code=2).stderr


@pytest.mark.slow
def test_memory_stays_flat_under_a_gigabyte_of_output(orch, tmp_path):
    with (tmp_path / "out").open("w") as out:
        text = "head -c 1000000000 /dev/zero; echo end"
        process = orch.start("command", text, "-t", "localhost", "--max-output", 1, stdout=out)
        peak = peak_megabytes(process)
        orch.finish(process, code=0)
    printed = (tmp_path / "out").read_text()
    assert peak < 150
    assert f"[orch cut {1_000_000_004 - 2**20} bytes here]" in printed
    assert "end\n  The output was cut." in printed


@pytest.mark.parametrize(("hard", "narrowed"), [(256, True), (4096, False)])
def test_the_window_fits_the_open_file_limit(orch, hard, narrowed):
    targets = [{"name": f"n{number}"} for number in range(120)]
    orch.write(
        "inventory.yaml", yaml.safe_dump({"config": {"transport": "local"}, "targets": targets})
    )

    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, hard))

    done = orch("command", "sleep 0.2", "-t", "all", preexec_fn=limit, code=0)
    assert "120 succeeded" in done.stdout
    assert ("open-file limit" in done.stderr) == narrowed


def test_the_command_can_use_the_login_shells_syntax(orch):
    assert value(orch, "source /dev/null && echo {1..3}")["stdout"] == "1 2 3\n"

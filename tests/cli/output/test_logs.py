from tests.cli.terminal import Terminal


def test_the_log_is_private_and_tells_each_targets_course_without_secrets(orch):
    log = orch.write("run.log", "earlier\n")
    flags = ("-t", "localhost", "--env-var", "KEY=hunter2", "-v", "--log-file", log)
    done = orch("command", "echo $KEY hunter2; exit 3", *flags, "--format", "json", code=1)
    earlier, *lines = log.read_text().splitlines()
    assert earlier == "earlier"
    assert lines == done.stderr.splitlines()
    assert [line.split()[2] for line in lines] == ["connecting", "connected,", "command"]
    assert "failed" in lines[2]
    assert "hunter2" not in log.read_text()
    assert log.stat().st_mode & 0o777 == 0o600
    assert done.items["localhost"]["value"]["exit_code"] == 3


def test_a_log_that_cannot_be_opened_stops_the_run(orch):
    done = orch("command", "true", "-t", "localhost", "--log-file", "no/log", code=2)
    assert "no/log: cannot log to it" in done.stderr


def test_no_color(orch):
    arguments = ("command", "true", "-t", "localhost", "-v")
    assert "\x1b[" in Terminal(orch, *arguments).finish(0).raw
    assert "\x1b[" not in Terminal(orch, *arguments, env={"NO_COLOR": "1"}).finish(0).raw

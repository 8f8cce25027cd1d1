import os
import signal
from pathlib import Path

import pytest

from tests.lab.host import wait_until

WAIT = "echo begun; sleep 700 & wait"


def sleeping(host):
    return host.succeeds("pgrep -f '^sleep 700'")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_remote_processes_and_reports_what_is_known(orch, hosts, number):
    first, _ = webs = hosts(2)
    orch.use(*webs)
    process = orch.start("command", WAIT, "-t", "all", "-c", 1, "--stream", "--format", "json")
    assert process.stderr.readline() == "web1 | begun\n"
    wait_until(lambda: sleeping(first), "the command")
    process.send_signal(number)
    items = orch.finish(process, code=128 + number).items
    assert items["web1"]["value"]["stdout"] == "begun\n"
    assert items["web1"]["value"]["_error"]["kind"] == "orch/interrupted"
    assert items["web2"]["value"]["_error"]["kind"] == "orch/not-started"
    wait_until(lambda: not sleeping(first), "the command to end")


def test_a_second_ctrl_c_does_not_wait_for_a_silent_host(orch, host):
    orch.use(host)
    process = orch.start("command", WAIT, "-t", "web1", "--stream", "--format", "json")
    assert process.stderr.readline() == "web1 | begun\n"
    host.run("kill -STOP $(pgrep -f '^sshd[a-z-]*: root')")
    process.send_signal(signal.SIGINT)
    assert "Ctrl-C again" in process.stderr.readline()
    process.send_signal(signal.SIGINT)
    done = orch.finish(process, code=130)
    assert "may still be running" in done.stderr
    assert done.items["web1"]["value"]["stdout"] == "begun\n"


def test_a_closed_pipe_does_not_cut_the_work_short(orch, hosts):
    webs = hosts(2)
    orch.use(*webs)
    reader, writer = os.pipe()
    os.close(reader)
    done = orch("command", "touch /tmp/done", "-t", "all", "-c", 1, stdout=writer, code=0)
    os.close(writer)
    assert done.stderr == ""
    assert all(host.exists("/tmp/done") for host in webs)


def test_a_closed_pipe_ends_a_stream(orch, host):
    orch.use(host)
    reader, writer = os.pipe()
    os.close(reader)
    orch("command", "sleep 700 & yes", "-t", "web1", "--stream", stdout=writer, code=141)
    os.close(writer)
    wait_until(lambda: not sleeping(host), "the command to end")


def test_results_that_cannot_be_written_are_a_failure(orch):
    with Path("/dev/full").open("w") as full:
        done = orch("command", "true", "-t", "localhost", stdout=full, code=1)
    assert "cannot write the results: No space left" in done.stderr

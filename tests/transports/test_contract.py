"""What every `Shell` promises.

A transport joins with an entry in TARGETS, and a dialect with one in SCRIPTS.
"""

import random
from types import SimpleNamespace

import pytest
import trio

from tests.transports.running import Ran, open_shell, read_line, run, ssh_options
from transports.options import LocalOptions

SCRIPTS = {
    "posix": SimpleNamespace(
        out_err_exit="printf out; printf err >&2; exit 3",
        copy_stdin="cat",
        print_value='printf %s "$VALUE"',
        comment_then_print="#{padding}\nprintf done",
        nothing="",
        flood="yes",
        print_child_then_wait="sleep 300 & echo $!; wait",
        print_daemon="sleep 300 & echo $!",
        is_alive="grep -qs '^State:.[^Z]' /proc/{pid}/status",
        end="kill {pid}",
    )
}


def ssh(request, **options):
    host = request.getfixturevalue("shared_host")
    if not host.exists("/home/admin"):
        host.add_user("admin", password="s3cret", sudo="password")
    return ssh_options(host, **options)


TARGETS = {
    "local": lambda request: LocalOptions(),
    "ssh": ssh,
    "ssh-sudo": lambda request: ssh(request, user="admin", run_as="root", sudo_password="s3cret"),
}


@pytest.fixture(params=TARGETS)
def options(request):
    return TARGETS[request.param](request)


@pytest.fixture
async def shell(options):
    async with open_shell(options) as shell:
        yield shell


@pytest.fixture
async def scripts(shell):
    return SCRIPTS[shell.dialect]


async def is_alive(shell, pid):
    return (await run(shell, SCRIPTS[shell.dialect].is_alive.format(pid=pid))).code == 0


async def wait_for_end(shell, pid):
    with trio.fail_after(30):
        while await is_alive(shell, pid):
            await trio.sleep(0.1)


async def test_keeps_stdout_stderr_and_exit_code_apart(shell, scripts):
    assert await run(shell, scripts.out_err_exit) == Ran(b"out", b"err", 3)


async def test_stdin_arrives_byte_for_byte(shell, scripts):
    data = random.Random(1).randbytes(5_000_000) + b"\xfe"
    assert await run(shell, scripts.copy_stdin, data) == Ran(data)


async def test_converses_line_by_line(shell, scripts):
    async with shell.start(scripts.copy_stdin) as process:
        for word in ("one", "two"):
            await process.send(f"{word}\n".encode())
            assert await read_line(process) == word


async def test_environment_values_stay_text(shell, scripts):
    value = " a'b\"c $(id) `id` \\n !x %s\n\té☃\r\n\n"
    assert await run(shell, scripts.print_value, env={"VALUE": value}) == Ran(value.encode())


async def test_a_script_can_be_longer_than_any_command_line(shell, scripts):
    script = scripts.comment_then_print.format(padding="x" * 300_000)
    assert await run(shell, script) == Ran(b"done")


async def test_input_that_nobody_reads_is_dropped(shell, scripts):
    assert await run(shell, scripts.nothing, bytes(10_000_000)) == Ran(b"")


async def test_a_reader_that_stalls_holds_back_the_sender(shell, scripts):
    async with shell.start(scripts.copy_stdin) as process:
        sent = 0
        while sent < 100:
            with trio.move_on_after(0.5) as stalled:
                await process.send(bytes(1_000_000))
            if stalled.cancelled_caught:
                break
            sent += 1
    assert sent < 30


async def test_leaving_in_a_flood_keeps_the_connection_usable(shell, scripts):
    async with shell.start(scripts.flood) as process:
        assert await process.receive()
    assert (await run(shell, scripts.out_err_exit)).code == 3


async def test_cancellation_ends_the_children_too(shell, scripts):
    with trio.CancelScope() as scope:
        async with shell.start(scripts.print_child_then_wait) as process:
            pid = await read_line(process)
            assert await is_alive(shell, pid)
            scope.cancel()
            await process.receive()
    assert scope.cancelled_caught
    await wait_for_end(shell, pid)


async def test_a_daemon_survives_and_is_not_waited_for(shell, scripts):
    pid = int((await run(shell, scripts.print_daemon)).stdout)
    await trio.sleep(1.2)  # Longer than a heartbeat.
    assert await is_alive(shell, pid)
    await run(shell, scripts.end.format(pid=pid))

import os
import socket

import pytest
import trio
import trio.testing

from tests.transports.running import Ran, read_line, run
from tests.transports.winrm.calling import connect, echo, until
from transports.errors import AuthenticationError, ConnectionLostError, TransportError
from transports.winrm.faults import QuotaError


async def test_commands_in_turn_share_one_shell_and_at_most_two_logins(serve):
    server = serve()
    async with connect(server) as connection:
        for code in range(5):
            async with connection.start(f"sh -c 'echo \"<☃&>\"; exit {code}'") as process:
                assert await read_line(process) == "<☃&>"
                assert await process.receive() is None
                assert await process.wait() == code
    assert server.operations.count("Create") == 1
    assert server.logins <= 2
    assert server.open_shells == 0


@pytest.mark.parametrize(("envelope_kb", "megabytes"), [(500, 20), (150, 2)])
async def test_streams_both_ways_in_envelopes_that_fit(serve, envelope_kb, megabytes):
    server = serve(max_envelope_kb=envelope_kb)
    data = os.urandom(megabytes << 20)
    async with connect(server) as connection:
        assert await run(connection, "cat", data) == Ran(data)
    assert server.operations.count("Send") < 1.2 * len(data) / (envelope_kb * 768)


async def test_unread_output_holds_the_sender_back(serve):
    server = serve()
    async with connect(server) as connection, connection.start("cat") as process:
        with trio.move_on_after(1) as held:
            await process.send(bytes(10 << 20))
        assert held.cancelled_caught
        assert server.operations.count("Receive") < 5
    assert server.open_shells == 0


async def test_timed_out_polls_and_sends_neither_lose_nor_repeat_data(serve):
    server = serve(max_timeout=0.05)
    async with connect(server) as connection:
        ran = await run(connection, "sh -c 'sleep 1; cat'", data := os.urandom(1_000_000))
    assert ran == Ran(data)
    assert server.service.busy_sends


@pytest.mark.parametrize(
    "settings",
    [
        {"next_faults": {"Command": ["key deleted", "key deleted"]}},
        {"next_faults": {"Command": ["operations"]}},
        {"next_faults": {"Create": ["key deleted"]}},
        {"next_faults": {"Send": ["busy", "busy"], "Receive": ["busy"]}},
        {"expire_logins": ["Command"]},
    ],
    ids=str,
)
async def test_a_passing_refusal_is_outlasted_and_nothing_is_done_twice(serve, settings):
    server = serve(**settings)
    assert await echo(server) == b"hello"
    assert server.command_lines == ["cat"]
    assert not any([*server.settings.next_faults.values(), *server.settings.expire_logins])
    assert server.open_shells == 0


async def test_input_that_is_never_read_is_dropped(serve):
    async with connect(serve()) as connection:
        assert await run(connection, "sh -c 'exit 3'", bytes(30 << 20)) == Ran(b"", code=3)


async def test_leaving_early_ends_that_tree_and_no_other(serve):
    server = serve()
    async with connect(server) as connection, connection.start("cat") as other:
        with trio.CancelScope() as scope:
            async with connection.start("sh -c 'sleep 300 & echo $!; wait'") as process:
                child = await read_line(process)
                scope.cancel()
                await process.receive()
        assert server.open_shells == 1
        await until(lambda: not is_running(child))
        await other.send(b"alive\n")
        assert await read_line(other) == "alive"


def is_running(pid):
    try:
        with open(f"/proc/{pid}/cmdline") as line:
            return bool(line.read())
    except OSError:
        return False


@pytest.mark.parametrize("operation", ["Create", "Command", "Receive"])
async def test_cancelling_at_any_step_leaves_no_shell(serve, operation):
    server = serve()
    answer, token = server.service.answer, trio.lowlevel.current_trio_token()

    def cancel_first(message):
        if f"/{operation}</".encode() in message:
            trio.from_thread.run_sync(scope.cancel, trio_token=token)
        return answer(message)

    server.service.answer = cancel_first
    with trio.CancelScope() as scope:
        async with connect(server) as connection:
            await run(connection, "sleep 300")
    assert scope.cancelled_caught
    assert "Create" in server.operations
    assert server.open_shells == 0


@pytest.mark.parametrize("error", [KeyboardInterrupt, ValueError])
async def test_the_callers_error_passes_through_ungrouped(serve, error):
    server = serve()
    with pytest.raises(error):
        async with connect(server) as connection, connection.start("sleep 300"):
            raise error
    assert server.open_shells == 0


async def test_recovers_from_a_dropped_socket_and_an_expired_shell(serve):
    server = serve()
    async with connect(server) as connection:
        server.drop_connections()
        assert await run(connection, "cat", b"1") == Ran(b"1")
        assert server.operations.count("Create") == 1
        server.service.close()
        assert await run(connection, "cat", b"2") == Ran(b"2")
    assert server.command_lines == ["cat", "cat"]


@pytest.mark.parametrize("operation", ["Command", "Send", "Receive"])
async def test_a_lost_reply_is_an_error_and_never_a_repeat(serve, operation):
    server = serve(lose_replies=[operation])
    with pytest.raises(ConnectionLostError):
        async with connect(server) as connection, connection.start("cat") as process:
            await process.send(b"once")
            while await process.receive():
                pass
    assert server.operations.count("Command") == 1
    assert server.operations.count("Send") <= 1
    assert server.open_shells == 0


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"max_shells": 0}, QuotaError, "MaxShellsPerUser"),
        ({"faults": {"Create": "users"}}, QuotaError, "MaxConcurrentUsers"),
        ({"faults": {"Receive": "operations"}}, QuotaError, "MaxConcurrentOperationsPerUser"),
        ({"faults": {"Create": "denied"}}, AuthenticationError, "may not run commands"),
        ({"faults": {"Command": "no program"}}, TransportError, "could not find the program"),
        ({"faults": {"Receive": "no shell"}}, ConnectionLostError, "shell is gone"),
        ({"faults": {"Receive": "aborted"}}, ConnectionLostError, "shutting down"),
        ({"faults": {"Command": "key deleted"}}, TransportError, "forcefully unload"),
    ],
)
async def test_faults_name_their_cause(serve, monkeypatch, settings, error, message):
    monkeypatch.setattr("transports.winrm.connection._PAUSES", [0])
    server = serve(**settings)
    with pytest.raises(error, match=message):
        await echo(server)
    assert server.open_shells == 0


@pytest.mark.parametrize(
    ("setting", "message"), [("answer_unsealed", "not encrypted"), ("corrupt_seal", "broken seal")]
)
async def test_refuses_a_reply_without_a_good_seal(serve, setting, message):
    server = serve()
    async with connect(server) as connection:
        setattr(server.settings, setting, True)
        with pytest.raises(ConnectionLostError, match=message):
            await run(connection, "cat")
    assert server.open_shells == 0


async def test_a_silent_host_is_reported_as_lost(serve, mock_clock):
    server = serve(stall={"Receive"})
    async with connect(server) as connection, connection.start("cat") as process:
        await trio.testing.wait_all_tasks_blocked(0.05)
        mock_clock.jump(36)
        with pytest.raises(ConnectionLostError, match="did not answer for 35 s"):
            await process.receive()
    assert server.open_shells == 0


@pytest.mark.slow
async def test_a_hundred_targets_poll_at_once(serve):
    server = serve(max_shells=100)
    everyone, outputs = trio.Event(), []

    async def visit():
        async with connect(server) as connection, connection.start("head -n1") as process:
            await everyone.wait()
            await process.send(b"here\n")
            outputs.append(await read_line(process))
            await process.wait()

    async with trio.open_nursery() as nursery:
        for _ in range(100):
            nursery.start_soon(visit)
        await until(lambda: server.operations.count("Receive") >= 100)
        everyone.set()
    assert outputs == ["here"] * 100
    assert server.open_shells == 0


async def test_ipv6(serve, monkeypatch):
    server = serve()
    server.stop()
    try:
        listener = socket.create_server(("::1", server.port), family=socket.AF_INET6)
    except OSError:
        pytest.skip("this machine has no IPv6 loopback")
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: listener)
    server.start()
    assert await echo(server, host="::1") == b"hello"


async def test_runs_windows_programs_with_their_full_exit_code(windows_host):
    host = windows_host
    options = {key.replace("-", "_"): value for key, value in host.options.items()}
    async with connect(host.server, **options) as connection:
        assert await run(connection, "cmd.exe /c exit 3010") == Ran(b"", code=3010)
        for host.server.settings.signed_exit_codes in (False, True):
            assert (await run(connection, "cmd.exe /c exit -1")).code == 0xFFFFFFFF
        assert await run(connection, "cmd.exe /c echo snø ☃") == Ran("snø ☃\r\n".encode())

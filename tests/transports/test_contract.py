"""What every `Shell` promises.

A transport joins with an entry in TARGETS, and a dialect with one in SCRIPTS.
"""

import functools
import random
from types import SimpleNamespace

import pytest
import trio

from tests.lab.windows.machine import PROFILE
from tests.lab.windows.prefix import compile_program
from tests.transports.running import Ran, open_shell, read_line, run, ssh_options, windows_options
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
    ),
    "powershell": SimpleNamespace(
        out_err_exit="[Console]::Out.Write('out'); [Console]::Error.Write('err'); exit 3",
        copy_stdin="$OrchStdin.CopyTo([Console]::OpenStandardOutput())",
        print_value="Write-Host -NoNewline $env:VALUE",
        comment_then_print="#{padding}\nWrite-Host -NoNewline done",
        nothing="",
        flood="while ($true) { 'y' }",
        print_child_then_wait=(
            "$child = Start-Process ping.exe '-n 300 127.0.0.1' -PassThru -WindowStyle Hidden\n"
            "$child.Id; $child.WaitForExit()"
        ),
        is_alive="$null = [Diagnostics.Process]::GetProcessById({pid})",
    ),
}


def ssh(request, **options):
    host = request.getfixturevalue("shared_host")
    if not host.exists("/home/admin"):
        host.add_user("admin", password="s3cret", sudo="password")
    return ssh_options(host, **options)


def windows_over_ssh(request, default_shell, **options):
    return windows_options(request.getfixturevalue("windows_ssh_hosts")(default_shell), **options)


@pytest.fixture(scope="module")
def windows_ssh_hosts(shared_lab, tmp_path_factory):
    taskkill = tmp_path_factory.mktemp("taskkill") / "taskkill.exe"
    compile_program("taskkill.c", taskkill)

    @functools.cache
    def host(default_shell):
        host = shared_lab.windows_ssh_host(f"win-{default_shell}", shell=default_shell)
        host.write(rf"{PROFILE}\taskkill.exe", taskkill.read_bytes())
        return host

    return host


# ssh's own choice of key exchange takes longer than most of these tests.
OPENSSH = {"native_ssh": True, "kex_algorithms": ["curve25519-sha256"]}
POSIX_TARGETS = {
    "local": lambda request: LocalOptions(),
    "ssh": ssh,
    "ssh-sudo": lambda request: ssh(request, user="admin", run_as="root", sudo_password="s3cret"),
    "openssh": lambda request: ssh(request, **OPENSSH),
    "openssh-sudo": lambda request: ssh(
        request, user="admin", run_as="root", sudo_password="s3cret", **OPENSSH
    ),
}
TARGETS = {
    **POSIX_TARGETS,
    "winrm": lambda request: windows_options(request.getfixturevalue("shared_windows_host")),
    "ssh-cmd": lambda request: windows_over_ssh(request, "cmd"),
    "ssh-powershell": lambda request: windows_over_ssh(request, "powershell"),
    "openssh-cmd": lambda request: windows_over_ssh(request, "cmd", **OPENSSH),
}
SLOW_TARGETS = ("openssh-sudo", "openssh-cmd")


def marked(target, slow=()):
    is_slow = target in (*SLOW_TARGETS, *slow)
    return pytest.param(target, marks=pytest.mark.slow) if is_slow else target


def on(*targets, slow=()):
    """PowerShell is slow to start, so a test runs only where its outcome could differ."""
    return pytest.mark.parametrize("options", [marked(t, slow) for t in targets], indirect=True)


once_per_dialect = on(*POSIX_TARGETS, "winrm")
# Through a master, leaving a script that still runs takes two seconds.
leaves_early = on(*POSIX_TARGETS, "winrm", slow=["openssh"])
once_per_transport = on(
    *POSIX_TARGETS, "winrm", pytest.param("ssh-cmd", marks=pytest.mark.slow), "openssh-cmd"
)


@pytest.fixture(params=list(map(marked, TARGETS)))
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


@on(*POSIX_TARGETS, "winrm", "ssh-cmd", "openssh-cmd", slow=["ssh-cmd", "openssh"])
async def test_converses_line_by_line(shell, scripts):
    async with shell.start(scripts.copy_stdin) as process:
        for word in ("one", "two"):
            await process.send(f"{word}\n".encode())
            assert await read_line(process) == word


@once_per_dialect
async def test_environment_values_stay_text(shell, scripts):
    value = " a'b\"c $(id) `id` \\n !x %s\n\té☃\r\n\n"
    assert await run(shell, scripts.print_value, env={"VALUE": value}) == Ran(value.encode())


@once_per_dialect
async def test_a_script_can_be_longer_than_any_command_line(shell, scripts):
    script = scripts.comment_then_print.format(padding="x" * 300_000)
    assert await run(shell, script) == Ran(b"done")


@once_per_dialect
async def test_input_that_nobody_reads_is_dropped(shell, scripts):
    assert await run(shell, scripts.nothing, bytes(10_000_000)) == Ran(b"")


@leaves_early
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


@once_per_dialect
async def test_leaving_in_a_flood_keeps_the_connection_usable(shell, scripts):
    async with shell.start(scripts.flood) as process:
        assert await process.receive()
    assert (await run(shell, scripts.out_err_exit)).code == 3


@once_per_transport
async def test_cancellation_ends_the_children_too(shell, scripts):
    with trio.CancelScope() as scope:
        async with shell.start(scripts.print_child_then_wait) as process:
            pid = await read_line(process)
            assert await is_alive(shell, pid)
            scope.cancel()
            await process.receive()
    assert scope.cancelled_caught
    await wait_for_end(shell, pid)


@on(*POSIX_TARGETS, slow=["openssh"])
async def test_a_daemon_survives_and_is_not_waited_for(shell, scripts):
    pid = int((await run(shell, scripts.print_daemon)).stdout)
    await trio.sleep(1.2)  # Longer than a heartbeat.
    assert await is_alive(shell, pid)
    await run(shell, scripts.end.format(pid=pid))

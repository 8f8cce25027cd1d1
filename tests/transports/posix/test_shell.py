import random
import subprocess
import sys

import pytest
import trio

from tests.lab import require, wait_until
from tests.lab.parts import find_program
from tests.transports.running import Ran, open_shell, read_line, run, run_once, ssh_options
from transports.errors import ConnectionLostError, TransportError
from transports.options import LocalOptions

STUBBORN = "trap 'touch /tmp/termed.$$' TERM; echo $$; while :; do sleep 0.1; done 2>/dev/null"


@pytest.fixture(scope="module")
def host(shared_host):
    shared_host.add_user("admin", password="s3cret", sudo="password")
    return shared_host


def is_alive(host, pid):
    return host.succeeds(f"grep -qs '^State:.[^Z]' /proc/{pid}/status")


@pytest.mark.parametrize("name", ["bash", "dash", "zsh", "tcsh", "fish"])
async def test_any_login_shell_and_its_noise(host, name):
    require(name)
    host.add_user(name, sudo="nopasswd", shell=find_program(name))
    for profile in (".bashrc", ".zshenv", ".cshrc", ".config/fish/config.fish"):
        host.write(f"/home/{name}/{profile}", "echo noise; sh -c 'printf Loading: >&2'\n")
    host.run(f"chown -R {name} /home/{name}")
    odd = 'a\'b\\c!d "$e" \\\\'
    options = ssh_options(host, user=name, run_as_command=["sudo", f"ODD={odd}", "-u"])
    async with open_shell(options) as shell:
        assert await run(shell, "id -un; cat", b"in") == Ran(f"{name}\nin".encode())
        assert await run(shell, 'printf %s "$ODD"', run_as="root") == Ran(odd.encode())


@pytest.mark.parametrize("name", ["bash", "busybox", "mksh", "zsh"])
async def test_any_sh(name, tmp_path, monkeypatch):
    require(name)
    (tmp_path / "sh").symlink_to(find_program(name))
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    async with open_shell(LocalOptions()) as shell:
        script = 'printf %s "$A"\ncat >&2; exit 4'
        assert await run(shell, script, b"in", env={"A": "é\n'"}) == Ran("é\n'".encode(), b"in", 4)
        assert await run(shell, "kill -9 $$") == Ran(b"", b"", 137)


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("echo $# ${orch_line-}", Ran(b"0\n")),
        ("kill -INT $$", Ran(b"", b"", 130)),
        ("echo a; kill -9 0", Ran(b"a\n", b"", 137)),
        ("trap '' TERM; kill 0; echo a; exit 5", Ran(b"a\n", b"", 5)),
        ("exec >&- 2>&-; exit 255", Ran(b"", b"", 255)),
        ("printf a; sleep 1.2; printf b", Ran(b"ab")),
    ],
)
async def test_the_supervisor_stays_out_of_sight(host, script, expected):
    assert await run_once(ssh_options(host), script) == expected


async def test_neither_script_nor_environment_is_on_a_command_line(host):
    async with open_shell(ssh_options(host)) as shell:
        ran = await run(shell, "cat /proc/*/cmdline #zzz", env={"A": "zzz"}, run_as="admin")
    assert b"sudo" in ran.stdout
    assert b"zzz" not in ran.stdout


@pytest.mark.parametrize(("script", "env"), [("a\0", {}), ("", {"A;B": ""}), ("", {"A": "\0"})])
async def test_refuses_what_a_shell_cannot_hold(script, env):
    async with open_shell(LocalOptions()) as shell:
        with pytest.raises(TransportError, match=r"NUL|not a valid name"):
            await run(shell, script, env=env)


async def test_a_login_without_a_shell_is_explained(host):
    host.add_user("locked", shell="/usr/sbin/nologin")
    with pytest.raises(TransportError, match="account is currently not available"):
        await run_once(ssh_options(host, user="locked"))


@pytest.mark.parametrize("run_as", [None, "root"])
async def test_a_terminal_carries_exact_input(host, run_as):
    options = ssh_options(host, user="admin", tty=True, run_as=run_as, sudo_password="s3cret")
    data = random.Random(1).randbytes(20_000) + b"x" * 10_000
    script = f"#{'x' * 9000}\ntest -t 0 && echo tty >&2; cat; exit 3"
    assert await run_once(options, script, data) == Ran(b"tty\n" + data, b"", 3)


@pytest.mark.parametrize(
    "settings", [{}, {"run_as": "root"}, {"run_as": "nobody"}, {"run_as": "root", "tty": True}]
)
async def test_leaving_sends_term_and_then_kill(host, settings):
    options = ssh_options(host, user="admin", sudo_password="s3cret", **settings)
    async with open_shell(options) as shell, shell.start(STUBBORN) as process:
        pid = await read_line(process)
    wait_until(lambda: not is_alive(host, pid), "the script to be killed", 20)
    assert host.exists(f"/tmp/termed.{pid}")


@pytest.mark.parametrize("run_as", [None, "root"])
async def test_input_that_is_cut_short_never_looks_complete(host, run_as):
    options = ssh_options(host, user="admin", sudo_password="s3cret", run_as=run_as)
    script = "echo $$; cat >/dev/null; touch /tmp/complete"
    async with open_shell(options) as shell, shell.start(script) as process:
        pid = await read_line(process)
    wait_until(lambda: not is_alive(host, pid), "the script to end", 20)
    assert not host.exists("/tmp/complete")


def test_a_killed_controller_ends_the_script_under_sudo(host):
    settings = {
        "host": host.address,
        "port": host.port,
        "user": "admin",
        "password": "s3cret",
        "run_as": "root",
        "host_key_check": False,
    }
    program = f"""
import trio
from tests.transports.running import open_shell, read_line
from transports.options import SshOptions
async def main():
    async with open_shell(SshOptions(**{settings})) as shell:
        async with shell.start("sleep 300 & echo $!; wait") as process:
            await process.close_stdin()
            print(await read_line(process), flush=True)
            await trio.sleep_forever()
trio.run(main)
"""
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as controller:
        pid = int(controller.stdout.readline())
        was_alive = is_alive(host, pid)
        controller.kill()
    assert was_alive
    wait_until(lambda: not is_alive(host, pid), "the script to end", 20)


async def test_a_host_that_dies_is_lost_not_failed(lab):
    doomed = lab.host()
    async with open_shell(ssh_options(doomed)) as shell:
        async with shell.start("sleep 300") as process:
            await trio.to_thread.run_sync(doomed.stop)
            with pytest.raises(ConnectionLostError):
                await process.receive()
        with pytest.raises(ConnectionLostError):
            await run(shell, "true")


@pytest.mark.parametrize("name", ["bash", "zsh", "mksh", "tcsh", "fish"])
async def test_a_users_command_runs_in_a_bourne_like_login_shell(host, name):
    require(name)
    user = f"likes-{name}"
    host.add_user(user, sudo="nopasswd", shell=find_program(name))
    for profile in (".bashrc", ".zshenv"):
        host.write(f"/home/{user}/{profile}", "echo noise\n")
    bourne = name not in ("tcsh", "fish")
    script = '[[ ab == a* ]] 2>/dev/null && echo yes\nprintf %s "$A"; cat >&2; exit 4'
    plain = Ran("é\n'".encode(), b"in", 4)
    expected = plain._replace(stdout=b"yes\n" + plain.stdout) if bourne else plain
    async with open_shell(ssh_options(host, user=user)) as shell:
        for run_as in (None, "root", "nobody"):
            options = {"env": {"A": "é\n'"}, "run_as": run_as}
            assert await run(shell, script, b"in", users_shell=True, **options) == expected
            assert await run(shell, script, b"in", **options) == plain

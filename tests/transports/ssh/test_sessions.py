import pytest
import trio

from tests.transports.running import Ran, open_shell, run, run_once, ssh_options
from transports.errors import TransportError


@pytest.fixture(scope="module")
def host(shared_lab):
    config = "KexAlgorithms curve25519-sha256\nMaxSessions 1\nMatch User none\nMaxSessions 0"
    host = shared_lab.host(sshd_config=config)
    host.add_user("none")
    return host


async def test_scripts_in_turn_share_the_only_session(host, native_ssh):
    before = host.logins
    async with open_shell(ssh_options(host, native_ssh=native_ssh)) as shell:
        for number in range(25):
            assert await run(shell, f"echo {number}") == Ran(b"%d\n" % number)
    assert host.logins == before + 1


async def test_scripts_at_once_get_a_login_each(host, native_ssh, tmp_path):
    meeting = f"/tmp/{tmp_path.name}"
    script = f"echo >>{meeting}; until [ $(wc -l <{meeting}) = 3 ]; do sleep 0.02; done"
    before = host.logins
    async with open_shell(ssh_options(host, native_ssh=native_ssh)) as shell:
        async with trio.open_nursery() as nursery:
            for _ in range(3):
                nursery.start_soon(run, shell, script)
        assert await run(shell, f"wc -l <{meeting}") == Ran(b"3\n")
    assert host.logins == before + 3


async def test_a_host_that_allows_no_session(host, native_ssh):
    before = host.logins
    with pytest.raises(TransportError, match="refused a session"):
        await run_once(ssh_options(host, user="none", native_ssh=native_ssh))
    assert host.logins == before + 1

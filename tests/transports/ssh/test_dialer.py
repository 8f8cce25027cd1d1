import socket
import threading

import pytest
import trio

from tests.transports.running import Ran, open_shell, run_once, run_together, ssh_options
from transports.errors import (
    ConnectionLostError,
    HostIdentityError,
    TransportError,
    UnreachableError,
)
from transports.options import SshOptions

ROOT = Ran(b"root\n")


@pytest.fixture(scope="module")
def fleet(shared_lab):
    return shared_lab.hosts(["web", "outer", "inner"])


@pytest.fixture
def silent_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]


def hop(host):
    return f"root@{host.address}:{host.port}"


async def test_a_closed_port(fleet):
    with pytest.raises(UnreachableError, match="Connection refused"):
        await run_once(ssh_options(fleet[0], host=fleet[0].lab.new_address()))


async def test_a_host_that_never_answers(fleet, silent_port):
    options = ssh_options(fleet[0], host="127.0.0.1", port=silent_port, connect_timeout=0.2)
    with pytest.raises(UnreachableError, match=r"no answer within 0\.2 s"):
        await run_once(options)


async def test_cancelling_a_connect_leaves_no_thread(fleet, silent_port):
    with trio.move_on_after(0.2) as scope:
        await run_once(
            ssh_options(fleet[0], host="127.0.0.1", port=silent_port, connect_timeout=600)
        )
    assert scope.cancelled_caught
    assert "ssh" not in [thread.name for thread in threading.enumerate()]


async def test_a_chain_of_jump_hosts_is_entered_once(fleet):
    web, outer, inner = fleet
    before = outer.logins, inner.logins
    options = ssh_options(web, proxyjump=f"{hop(outer)},{hop(inner)}")
    assert await run_together([options] * 15) == ["root"] * 15
    assert (outer.logins, inner.logins) == (before[0] + 1, before[1] + 1)


async def test_the_key_of_a_jump_host_is_checked(fleet):
    options = ssh_options(fleet[0], proxyjump=hop(fleet[1]), host_key_check=True)
    with pytest.raises(HostIdentityError, match=rf"^Jump host {fleet[1].address}.*not known"):
        await run_once(options)


async def test_a_jump_host_that_does_not_forward(fleet, lab):
    jump = lab.host(sshd_config="AllowTcpForwarding no")
    with pytest.raises(UnreachableError, match="does not allow forwarding"):
        await run_once(ssh_options(fleet[0], proxyjump=hop(jump), private_key=str(lab.key)))


async def test_a_closed_port_behind_a_jump_host(fleet):
    options = ssh_options(fleet[0], host=fleet[0].lab.new_address(), proxyjump=hop(fleet[1]))
    with pytest.raises(UnreachableError, match=r"through .*Connection refused"):
        await run_once(options)


@pytest.mark.parametrize(
    "proxy", ["ProxyJump outer", "ProxyCommand echo noise >&2; ssh -F {config} -W %h:%p outer"]
)
async def test_everything_from_the_ssh_config(fleet, ssh_folder, proxy):
    config = ssh_folder / "config"
    config.write_text(f"Host web\n{proxy.format(config=config)}\n{fleet[0].lab.ssh_config(fleet)}")
    before = fleet[1].logins
    assert await run_once(SshOptions(host="web")) == ROOT
    assert fleet[1].logins == before + 1


async def test_a_proxy_command_that_fails_is_quoted(fleet, ssh_folder):
    (ssh_folder / "config").write_text("ProxyCommand echo no token >&2")
    with pytest.raises(UnreachableError, match="ProxyCommand said: no token"):
        await run_once(ssh_options(fleet[0]))


async def test_algorithms(fleet):
    chosen = {"encryption_algorithms": ["aes128-ctr"], "kex_algorithms": ["defaults"]}
    assert await run_once(ssh_options(fleet[0], **chosen)) == ROOT
    with pytest.raises(TransportError, match="Could not agree"):
        await run_once(ssh_options(fleet[0], encryption_algorithms=["aes128-cbc"]))
    with pytest.raises(TransportError, match="'mac-algorithms' names 'rot13'"):
        await run_once(ssh_options(fleet[0], mac_algorithms=["rot13"]))


async def test_a_busy_sshd_is_tried_again(lab):
    host = lab.host(sshd_config="MaxStartups 4")
    assert await run_together([ssh_options(host)] * 12) == ["root"] * 12
    assert "MaxStartups" in host.sshd_log


async def test_ipv6(lab):
    try:
        socket.create_server(("::1", lab.port), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this machine has no IPv6 loopback")
    host = lab.host(sshd_config=f"ListenAddress [::1]:{lab.port}")
    assert await run_once(ssh_options(host, host="::1", host_key_check="accept-new")) == ROOT


async def test_keepalives_notice_a_frozen_host(host, ssh_folder):
    (ssh_folder / "config").write_text("ServerAliveInterval 1\nServerAliveCountMax 1")
    freeze_sshd = "sleep 0.2; kill -STOP $(cut -d' ' -f4 /proc/$PPID/stat); sleep 300"
    async with open_shell(ssh_options(host)) as shell, shell.start(freeze_sshd) as process:
        with pytest.raises(ConnectionLostError, match="not responding"):
            await process.receive()


@pytest.mark.slow
async def test_connection_attempts_wait_for_a_host_to_come_up(host, ssh_folder, native_ssh):
    (ssh_folder / "config").write_text("ConnectionAttempts 30")
    host.stop_sshd()
    (starter := threading.Timer(1, host.start_sshd)).start()
    assert await run_once(ssh_options(host, native_ssh=native_ssh)) == ROOT
    starter.join()

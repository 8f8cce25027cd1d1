from pathlib import Path

import pytest

from tests.lab.parts import call
from tests.transports.running import Ran, run_once, run_together, ssh_options
from transports.errors import HostIdentityError

ROOT = Ran(b"root\n")


def public(key):
    return Path(f"{key}.pub").read_text()


def name_of(host):
    return f"[{host.address}]:{host.port}"


async def test_an_unknown_key_is_refused_by_default(shared_host, ssh_folder):
    with pytest.raises(HostIdentityError, match=r"not known \(ssh-ed25519 SHA256:.*accept-new"):
        await run_once(ssh_options(shared_host, host_key_check=None))
    assert not (ssh_folder / "known_hosts").exists()


@pytest.mark.parametrize("form", ["plain", "hashed", "pattern", "alias"])
async def test_a_known_key(shared_host, ssh_folder, form):
    name = {"pattern": "[127.*]:*,!other", "alias": "pet"}.get(form, name_of(shared_host))
    (ssh_folder / "known_hosts").write_text(f"# comment\n{name} {public(shared_host.host_key)}")
    if form == "hashed":
        call("ssh-keygen", "-Hf", ssh_folder / "known_hosts")
    if form == "alias":
        (ssh_folder / "config").write_text("HostKeyAlias pet")
    assert await run_once(ssh_options(shared_host, host_key_check=True)) == ROOT


@pytest.mark.parametrize("hashing", ["yes", "no"])
async def test_accept_new_records_a_key_once_as_openssh_reads_it(shared_host, ssh_folder, hashing):
    file = ssh_folder / "mine"
    file.write_text("# no newline")
    config = (
        f"StrictHostKeyChecking accept-new\nHashKnownHosts {hashing}\nUserKnownHostsFile {file}"
    )
    (ssh_folder / "config").write_text(config)
    await run_together([ssh_options(shared_host, host_key_check=None)] * 5)
    found = call("ssh-keygen", "-F", name_of(shared_host), "-f", file)
    assert found.count(public(shared_host.host_key).split()[1]) == 1
    assert ("|1|" in found) == (hashing == "yes")


@pytest.mark.parametrize("check", [True, "accept-new"])
@pytest.mark.parametrize("kind", ["ed25519", "ecdsa"])
async def test_a_changed_key_is_refused(shared_host, ssh_folder, check, kind):
    old = public(shared_host.lab.new_key(kind=kind))
    (ssh_folder / "known_hosts").write_text(f"\n{name_of(shared_host)} {old}")
    with pytest.raises(HostIdentityError, match=r"has changed.*known_hosts:2"):
        await run_once(ssh_options(shared_host, host_key_check=check))


async def test_a_revoked_key_is_refused(shared_host, ssh_folder):
    (ssh_folder / "known_hosts").write_text(f"@revoked * {public(shared_host.host_key)}")
    with pytest.raises(HostIdentityError, match="revoked"):
        await run_once(ssh_options(shared_host, host_key_check="accept-new"))


async def test_a_certificate_or_any_one_known_type_of_key_will_do(host, ssh_folder):
    authority, second = host.lab.new_key(), host.lab.new_key(kind="ecdsa")
    call("ssh-keygen", "-s", authority, "-h", "-I", "web", "-n", host.address, f"{second}.pub")
    host.write("/etc/ssh/second", second.read_text(), 0o600)
    host.write("/etc/ssh/second-cert.pub", public(f"{second}-cert"))
    host.restart_sshd(config="HostKey /etc/ssh/second\nHostCertificate /etc/ssh/second-cert.pub")
    for line in (f"@cert-authority * {public(authority)}", f"{name_of(host)} {public(second)}"):
        (ssh_folder / "known_hosts").write_text(line)
        assert await run_once(ssh_options(host, host_key_check=True)) == ROOT

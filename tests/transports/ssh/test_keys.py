import shutil

import pytest

from tests.lab.parts import call
from tests.transports.running import Ran, run_once, run_together, ssh_options
from transports.errors import AuthenticationError

ROOT = Ran(b"root\n")


@pytest.fixture(scope="module")
def host(shared_host):
    shared_host.add_user("dev", password="s3cret", key=False)
    return shared_host


def authorized_key(host, **options):
    key = host.lab.new_key(**options)
    host.authorize(key)
    return key


@pytest.mark.parametrize("kind", ["rsa", "ecdsa"])
async def test_key_data(host, kind):
    key = {"key-data": authorized_key(host, kind=kind).read_text()}
    assert await run_once(ssh_options(host, private_key=key)) == ROOT


async def test_a_default_key_is_used_and_a_useless_one_never_unlocked(host, ssh_folder):
    shutil.copy(host.lab.new_key("phrase"), ssh_folder / "id_ed25519")
    asked = []
    options = ssh_options(host, user="dev", password="s3cret", private_key=None)
    assert await run_once(options, ask_secret=asked.append) == Ran(b"dev\n")
    shutil.copy(host.lab.key, ssh_folder / "id_ecdsa")
    assert await run_once(ssh_options(host, private_key=None), ask_secret=asked.append) == ROOT
    assert asked == []


@pytest.mark.parametrize("pem", [False, True])
async def test_a_passphrase_is_asked_once(host, pem):
    key = authorized_key(host, passphrase="phrase", kind="ecdsa")
    if pem:
        call("ssh-keygen", "-p", "-m", "PEM", "-P", "phrase", "-N", "phrase", "-f", key)
        key.with_suffix(".pub").unlink()
    asked = []
    options = ssh_options(host, private_key=str(key))
    users = await run_together(
        [options] * 5, ask_secret=lambda text: asked.append(text) or "phrase"
    )
    assert (users, asked) == (["root"] * 5, [f"Passphrase for {key}: "])


@pytest.mark.parametrize(("ask", "message"), [(None, "is encrypted"), (lambda _: "x", "is wrong")])
async def test_a_key_that_stays_locked(host, ask, message):
    options = ssh_options(host, private_key=str(authorized_key(host, passphrase="phrase")))
    with pytest.raises(AuthenticationError, match=message):
        await run_once(options, ask_secret=ask)


@pytest.mark.parametrize("kind", ["ed25519", "rsa"])
async def test_a_certificate_beside_the_key(host, kind):
    authority, key = host.lab.new_key(), host.lab.new_key(kind=kind)
    call("ssh-keygen", "-s", authority, "-I", "test", "-n", "root", f"{key}.pub")
    line = f"cert-authority {authority.with_suffix('.pub').read_text()}"
    host.run("cat >>/root/.ssh/authorized_keys", input=line)
    assert await run_once(ssh_options(host, private_key=str(key))) == ROOT


async def test_one_agent_serves_a_hundred_logins(host, agent):
    call("ssh-add", host.lab.key)
    assert await run_together([ssh_options(host, private_key=None)] * 100) == ["root"] * 100


async def test_identities_only_picks_from_a_crowded_agent(host, agent, ssh_folder):
    key = authorized_key(host, kind="rsa")
    call("ssh-add", *(host.lab.new_key() for _ in range(7)), key)
    with pytest.raises(AuthenticationError, match="no more tries"):
        await run_once(ssh_options(host, private_key=None))
    (ssh_folder / "config").write_text(f"IdentitiesOnly yes\nIdentityFile {key}.pub\n")
    assert await run_once(ssh_options(host, private_key=None)) == ROOT


async def test_a_stale_agent_is_passed_over(host, tmp_path, monkeypatch):
    monkeypatch.setenv("SSH_AUTH_SOCK", str(tmp_path / "gone"))
    assert await run_once(ssh_options(host)) == ROOT


async def test_a_wrong_password_is_tried_once(host):
    with pytest.raises(AuthenticationError, match=r"dev@.*tried the password"):
        await run_once(ssh_options(host, user="dev", password="wrong", private_key=None))
    assert host.sshd_log.count("Failed password for dev") == 1


async def test_a_missing_key_is_named(host):
    with pytest.raises(AuthenticationError, match="/no/key: No such file"):
        await run_once(ssh_options(host, private_key="/no/key"))


async def test_keyboard_interactive(lab):
    config = "UsePAM yes\nKbdInteractiveAuthentication yes\nPasswordAuthentication no"
    host = lab.host(sshd_config=config)
    host.add_user("dev", password="s3cret", key=False)
    assert await run_once(ssh_options(host, user="dev", password="s3cret")) == Ran(b"dev\n")


async def test_a_password_is_tried_behind_a_crowded_agent(host, agent, native_ssh):
    call("ssh-add", *(host.lab.new_key() for _ in range(7)))
    options = ssh_options(
        host, user="dev", password="s3cret", private_key=None, native_ssh=native_ssh
    )
    assert await run_once(options) == Ran(b"dev\n")

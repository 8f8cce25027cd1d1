import random

import asyncssh
import pytest

from tests.transports.running import Ran, run_once, ssh_options
from transports.errors import HostIdentityError
from transports.ssh import algorithms, hashed_names
from transports.ssh.hashed_names import hashed
from transports.ssh.host_keys import HostKeyJudge, WrongGuessError
from transports.ssh.known_hosts import KnownHostsFile
from transports.ssh.route import Trust

KINDS = ("ssh-ed25519", "ecdsa-sha2-nistp256", "ecdsa-sha2-nistp384")


def text_of(key):
    return key.export_public_key().decode()


def verdict(file, name, keys):
    """What comes of a host that has these keys, and shows the first type that it is asked for."""
    judge = HostKeyJudge(Trust(True, name, (file.path,), (), True, 0, (), False), lambda _: file)
    by_type = {key.get_algorithm(): key for key in keys}
    while True:
        shown = next(by_type[a] for a in judge.order(algorithms.HOST_KEYS.defaults) if a in by_type)
        try:
            judge.check(shown)
        except WrongGuessError:
            continue
        except HostIdentityError as error:
            return "changed" if "has changed" in str(error) else "unknown"
        return text_of(shown)


def write(path, lines, spell):
    path.write_text("".join(f"{spell(name)} {text_of(key)}" for name, key in lines))
    return KnownHostsFile(str(path))


@pytest.mark.parametrize("seed", range(10))
def test_hashing_changes_no_verdict(tmp_path, monkeypatch, seed):
    monkeypatch.setattr("transports.ssh.host_keys._FEW_LINES", 0)
    chance = random.Random(seed)
    pool = {kind: [asyncssh.generate_private_key(kind) for _ in range(2)] for kind in KINDS}

    def some_keys(least):
        return [chance.choice(pool[k]) for k in chance.sample(KINDS, chance.randint(least, 3))]

    names = [name for n in range(20) for name in (f"h{n}", f"[h{n}]:2222")]
    lines = [(name, key) for name in names for key in some_keys(0)]
    chance.shuffle(lines)
    plain = write(tmp_path / "plain", lines, str)
    mixed = write(tmp_path / "mixed", lines, lambda n: chance.choice([hashed] * 4 + [str])(n))
    seen = set()
    for name in chance.choices(names, k=100):
        keys, mixed.wrong_guesses = some_keys(1), 0
        seen.add(expected := verdict(plain, name, keys))
        assert verdict(mixed, name, keys) == expected
    assert len(seen) > 2


def test_a_known_host_costs_one_hash(tmp_path, monkeypatch):
    lines = [(f"h{n}", asyncssh.generate_private_key(KINDS[0])) for n in range(600)]
    file = write(tmp_path / "file", lines, hashed)
    tried, is_for = [], hashed_names._Line.is_for
    monkeypatch.setattr(hashed_names._Line, "is_for", lambda *a: tried.append(1) or is_for(*a))
    for name, key in lines[:-301:-1]:
        assert verdict(file, name, [key]) == text_of(key)
    assert len(tried) == 300


async def test_a_host_on_file_with_a_rare_type_of_key(host, ssh_folder):
    second, other = host.lab.new_key(kind="ecdsa"), text_of(asyncssh.generate_private_key(KINDS[0]))
    host.write("/etc/ssh/second", second.read_text(), 0o600)
    host.restart_sshd(config="HostKey /etc/ssh/second")
    own = f"{hashed(f'[{host.address}]:{host.port}')} {second.with_suffix('.pub').read_text()}"
    others = "".join(f"{hashed(f'h{n}')} {other}" for n in range(300))
    (ssh_folder / "known_hosts").write_text(others + own)
    assert await run_once(ssh_options(host, host_key_check=True)) == Ran(b"root\n")

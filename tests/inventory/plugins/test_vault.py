"""The plugin `vault`. The slow tests have a real Vault, in its development mode, on loopback."""

import json
import socket
import subprocess
import time

import pytest

from orchestrator import InputError, Session
from tests.lab import cache, require
from tests.lab.parts import LabError, call

ROOT = "root-t0ken"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    require("micromamba")
    program, folder = cache.vault(), tmp_path_factory.mktemp("vault")
    address = f"127.0.0.1:{free_port()}"
    settings = {"server_url": f"https://{address}", "cacert": str(folder / "vault-ca.pem")}
    env = {"HOME": str(folder), "PATH": "/usr/bin:/bin", "CHECKPOINT_DISABLE": "1"}
    env["OPTOUT_LICENSE_REPORTING"] = "true"
    flags = [f"-dev-listen-address={address}", f"-dev-tls-cert-dir={folder}"]
    flags += ["-dev-tls", "-dev-no-store-token", f"-dev-root-token-id={ROOT}"]
    client = {"VAULT_ADDR": settings["server_url"], "VAULT_CACERT": settings["cacert"]}

    def vault(words, **options):
        return call(program, *words.split(), env=env | client | {"VAULT_TOKEN": ROOT}, **options)

    quiet = dict.fromkeys(["stdout", "stderr"], subprocess.DEVNULL)
    with subprocess.Popen([program, "server", *flags], env=env, **quiet) as process:
        try:
            for tries_left in reversed(range(60)):
                try:
                    vault("kv put secret/db password=two port=5")
                    break
                except LabError:
                    if not tries_left:
                        raise
                    time.sleep(0.5)
            vault("secrets enable -path=old -version=1 kv")
            vault("write old/db password=one")
            vault("policy write old -", input='path "old/*" { capabilities = ["read"] }')
            vault("auth enable userpass")
            vault("write auth/userpass/users/ann password=pa55word policies=old")
            yield settings
        finally:
            process.kill()


@pytest.fixture
def resolve(write, monkeypatch):
    for name in ("VAULT_ADDR", "VAULT_CACERT", "VAULT_TOKEN"):
        monkeypatch.delenv(name, raising=False)

    def resolve(settings, **keys):
        write("bolt-project.yaml", json.dumps({"plugins": {"vault": settings}}))
        target = {"uri": "a", "vars": {"value": {"_plugin": "vault", **keys}}}
        write("inventory.yaml", json.dumps({"targets": [target]}))
        with Session() as session:
            return session.select(targets="a")[0].vars["value"]

    return resolve


TOKEN = {"method": "token", "token": ROOT}
ANN = {"method": "userpass", "user": "ann", "pass": "pa55word"}


@pytest.mark.slow
def test_reads_both_engines_with_each_login(server, resolve, monkeypatch):
    value = resolve(server, auth=TOKEN, path="secret/db", version=2)
    assert value == {"password": "two", "port": "5"}
    assert value["password"].shown == "[redacted]"
    assert resolve(server | {"auth": ANN}, path="old/db", field="password") == "one"
    monkeypatch.setenv("VAULT_ADDR", server["server_url"])
    monkeypatch.setenv("VAULT_CACERT", server["cacert"])
    monkeypatch.setenv("VAULT_TOKEN", ROOT)
    assert resolve({}, path="secret/db", version=2, field="password") == "two"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"field": "pasword"}, "no field 'pasword' in old/db\nDid you mean 'password'"),
        ({"path": "secret/db"}, "404 Not Found for secret/db.*\n.*'version'"),
        ({"auth": ANN, "path": "secret/db", "version": 2}, "403 .*permission denied"),
        ({"auth": ANN | {"pass": "pa55word2"}}, "invalid username or password"),
        ({"auth": TOKEN | {"token": "t0ken2"}}, "403"),
        ({"cacert": None}, "cannot reach .*certificate verify failed"),
        ({"cacert": "absent.pem"}, "absent.pem"),
    ],
)
def test_vaults_refusals_are_told(server, resolve, keys, expected):
    with pytest.raises(InputError, match=f"inventory.yaml:1:.*{expected}") as caught:
        resolve(server, **{"auth": TOKEN, "path": "old/db"} | keys)
    assert "t0ken" not in str(caught.value)
    assert "pa55word" not in str(caught.value)


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({}, "cannot reach .*Connection refused"),
        ({"server_url": None}, "VAULT_ADDR"),
        ({"server_url": "file:///t0ken"}, "needs a URL"),
        ({"version": 3}, "1 or 2"),
        ({"auth": {"method": "approle"}}, "not 'approle'"),
        ({"auth": {"method": "userpass", "pass": "t0ken"}}, "'user' and 'pass'"),
        ({"auth": TOKEN | {"token": "t0ken\nX: 1"}}, "has a token that"),
        ({"feild": "a"}, "Did you mean 'field'"),
    ],
)
def test_faulty_references_are_refused(resolve, keys, expected):
    settings = {"server_url": f"http://127.0.0.1:{free_port()}", "auth": TOKEN}
    with pytest.raises(InputError, match=f"(?s)inventory.yaml:1:.*{expected}") as caught:
        resolve(settings, path="old/db", **keys)
    assert "t0ken" not in str(caught.value)

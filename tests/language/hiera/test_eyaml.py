"""eyaml's options and methods, with values that the real programs encrypted."""

import base64
import json
import subprocess
import tempfile

import pytest

from orchestrator import InputError, Session
from tests.lab import require
from tests.lab.parts import call

PRIVATE = "keys/private_key.pkcs7.pem"


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A folder with eyaml's keys, and a value that it encrypted."""
    require("eyaml")
    folder = tmp_path_factory.mktemp("eyaml")
    call("eyaml", "createkeys", cwd=folder)
    return folder, call("eyaml", "encrypt", "-o", "string", "-s", "pässword", cwd=folder).strip()


@pytest.fixture
def look_up(tmp_path):
    def run(value, **options):
        level = {"name": "A", "lookup_key": "eyaml_lookup_key", "path": "a", "options": options}
        config = {"version": 5, "defaults": {"datadir": "."}, "hierarchy": [level]}
        for name, data in {"hiera.yaml": config, "a": {"a": value}, "f.json": {"n": 1}}.items():
            (tmp_path / name).write_text(json.dumps(data))
        run.events = []
        with Session(tmp_path, on_event=run.events.append) as session:
            return session.lookup("a", facts=tmp_path / "f.json")[0].data["value"]

    return run


def test_the_private_key_alone_decrypts(made, look_up, monkeypatch):
    folder, value = made
    pem = (folder / PRIVATE).read_bytes()
    monkeypatch.setenv("KEY", pem.decode())
    monkeypatch.setenv("KEY64", base64.encodebytes(pem).decode())
    for options in (
        {"pkcs7_private_key": str(folder / PRIVATE), "pkcs7_public_key": "/absent"},
        {"pkcs7_private_key_env_var": "KEY", "pkcs7_keysize": 4096},
        {"pkcs7_b64_private_key_env_var": "KEY64", "encrypt_method": "pkcs7"},
    ):
        assert look_up(value, **options) == "pässword"
        assert not look_up.events
    with pytest.raises(InputError, match="names ABSENT, which is not set"):
        look_up(value, pkcs7_b64_private_key_env_var="ABSENT")


def test_no_option_is_passed_over_in_silence(made, look_up, monkeypatch):
    monkeypatch.setenv("KEY", (made[0] / PRIVATE).read_text())
    options = {"pkcs7_private_key": "a", "pkcs7_publickey": "b", "encrypt_method": "kms"}
    assert look_up(made[1], pkcs7_private_key_env_var="KEY", **options) == "pässword"
    unknown, beside, method = (event.text for event in look_up.events)
    assert "'pkcs7_publickey' is unknown" in unknown
    assert "Did you mean 'pkcs7_public_key'" in unknown
    assert "'pkcs7_private_key' has no effect beside" in beside
    assert "'kms' is not supported" in method


@pytest.mark.parametrize("flags", ["-des3", "-aes128", "-aes256 -stream"])
def test_openssls_envelopes(made, look_up, flags):
    command = f"openssl smime -encrypt -binary -outform DER {flags} keys/public_key.pkcs7.pem"
    sealed = subprocess.check_output(command.split(), input=b"hunter2", cwd=made[0])
    value = f"ENC[PKCS7,{base64.b64encode(sealed).decode()}]"
    assert look_up(value, pkcs7_private_key=str(made[0] / PRIVATE)) == "hunter2"


def test_what_cannot_be_decrypted_is_refused(made, look_up):
    folder, value = made
    for wrong, expected in {
        "ENC[KMS,AAAA]": "method 'KMS' is not supported",
        value[:-1]: "cut short",
        f"{value[:110]}]": "cut short",
        "ENC[PKCS7,MAA=]": "cut short",
        f"{value[:200]}{value[200:220].swapcase()}{value[220:]}": "another key",
    }.items():
        with pytest.raises(InputError, match=f"a:1: .*{expected}"):
            look_up(wrong, pkcs7_private_key=str(folder / PRIVATE))
    with pytest.raises(InputError, match="must be an RSA key in PEM"):
        look_up(value, pkcs7_private_key=str(folder / "keys/public_key.pkcs7.pem"))


def test_gpg(look_up):
    require("gpg")
    with tempfile.TemporaryDirectory() as home:  # The agent's socket needs a short path.
        gpg = ["gpg", "--homedir", home, "--batch", "--passphrase", ""]
        try:
            call(*gpg, "--quick-generate-key", "a@example.com", "future-default")
            encrypt = [*gpg, "--encrypt", "--recipient", "a@example.com"]
            sealed = subprocess.check_output(encrypt, input=b"hunter2")
            value = base64.b64encode(sealed).decode()
            assert look_up(f"ENC[GPG,{value}]", gpg_gnupghome=home) == "hunter2"
            assert look_up(f"ENC[{value}]", gpg_gnupghome=home, encrypt_method="gpg") == "hunter2"
            with pytest.raises(InputError, match="Cannot decrypt: gpg: "):
                look_up("ENC[GPG,AAAA]", gpg_gnupghome=home)
        finally:
            call("gpgconf", "--homedir", home, "--kill", "all")

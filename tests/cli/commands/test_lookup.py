import base64
import json
import subprocess

import pytest

CONFIG = """version: 5
hierarchy:
  - {name: Role, path: "roles/%{facts.role}.yaml"}
  - {name: Pieces, glob: "pieces/%{facts.piece}.yaml"}
  - {name: Secrets, path: secrets.eyaml, lookup_key: eyaml_lookup_key}
  - {name: Common, path: common.yaml}
"""


@pytest.fixture
def lookup(orch):
    orch.write("hiera.yaml", CONFIG)
    orch.write("data/roles/web.yaml", "\nports: [80]\n")
    orch.write("data/pieces/one.yaml", "ports: [1]\n")
    orch.write("data/common.yaml", "ports: [22]\nmotd: 'I am %{facts.piece}'\n")

    def run(*arguments, code=0, **facts):
        orch.write("facts.json", json.dumps({"fqdn": "a.example.com", **facts}))
        return orch("lookup", *arguments, "--facts", "facts.json", code=code)

    return run


def test_explains_where_a_value_came_from(lookup):
    assert lookup("ports", role="web").stdout == "- 80\n"
    shown = lookup("ports", "--merge", "unique", "--explain", role="web").stdout
    assert "roles/web.yaml:2\n" in shown
    assert "no file  Secrets" in shown
    assert shown.endswith("common.yaml:1\n- 80\n- 22\n")
    assert "no key   Common" in lookup("absent", "--explain", code=1).stdout


def test_each_target_gets_its_own_value(orch, lookup):
    targets = [
        {"name": role, "config": {"transport": "local"}, "facts": {"role": role}}
        for role in ("web", "db", "../common")
    ]
    targets[2]["name"] = "odd"
    orch.write("inventory.yaml", json.dumps({"targets": targets}))
    items = orch("lookup", "ports", "-t", "all", "--format", "json", code=1).items
    assert (items["web"]["value"], items["db"]["value"]) == ({"value": [80]}, {"value": [22]})
    assert "hiera.yaml:3" in items["odd"]["value"]["_error"]["msg"]

    missing = orch("lookup", "absent", "-t", "web", "--format", "json", code=1).items["web"]
    offline = lookup("absent", "--node", "web", "--format", "json", code=1).items["web"]
    assert missing == offline
    assert "no key   Common" in orch("lookup", "absent", "-t", "web", "--explain", code=1).stdout


def test_facts_stay_text(lookup):
    assert "leads out of the data folder" in lookup("ports", role="../../x", code=2).stderr
    assert lookup("ports", piece="one").stdout == "- 1\n"
    assert lookup("ports", piece="*").stdout == "- 22\n"
    assert lookup("motd", piece="%{lookup('ports')}").stdout == "I am %{lookup('ports')}\n"


def test_faults_name_their_line(orch, lookup):
    orch.write("data/common.yaml", "a: 1\nb: [\n")
    assert "common.yaml:3" in lookup("a", code=2).stderr
    orch.write("hiera.yaml", "version: 5\nhierarchy:\n- {name: V, lookup_key: hiera_vault}")
    error = lookup("a", code=2).stderr
    assert "hiera.yaml:3" in error
    assert "hiera_vault" in error


def test_eyaml_is_decrypted_and_kept_out_of_messages(orch, lookup, tmp_path):
    def openssl(command, text=None):
        arguments = ["openssl", *command.split()]
        return subprocess.run(
            arguments, input=text, cwd=tmp_path, capture_output=True, check=True
        ).stdout

    def install_new_keys():
        openssl("req -x509 -newkey rsa:2048 -nodes -subj / -set_serial 0 -keyout key -out cert")
        orch.write("keys/private_key.pkcs7.pem", (tmp_path / "key").read_text())
        orch.write("keys/public_key.pkcs7.pem", (tmp_path / "cert").read_text())

    install_new_keys()
    sealed = openssl("smime -encrypt -binary -aes256 -outform DER cert", b"hunter2\n")
    folded = base64.encodebytes(sealed).decode().strip().replace("\n", "\n  ")
    orch.write("data/secrets.eyaml", f"password: >\n  ENC[PKCS7,{folded}]\n")
    orch.write("data/common.yaml", "url: \"db://%{lookup('password')}\"")

    value = lookup("password", "--format", "json").items["a.example.com"]["value"]["value"]
    assert value == "hunter2\n"  # Of the secret's newline and the block's, one is dropped.
    assert lookup("url", "--explain").stdout.endswith("\ndb://[redacted]\n")
    for code in (
        "assert_type(Enum[a], lookup('password'))",
        "file { '/a': mode => lookup('password') }",
    ):
        error = orch("validate", "-e", code, code=2).stderr
        assert "<code>:1:" in error
        assert "hunter2" not in error

    install_new_keys()
    assert "secrets.eyaml:1" in lookup("password", code=2).stderr

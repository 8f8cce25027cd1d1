import json

import pytest

from orchestrator import InputError, Session
from tests.cli.terminal import Terminal
from tests.lab import require
from tests.lab.parts import call

SECRET = "s3same-$€\"'"


@pytest.fixture
def session(orch):
    orch.write("bolt-project.yaml", "name: site")
    with Session(orch.project) as session:
        yield session


def test_keys_and_values_are_those_of_real_eyaml(orch, session):
    require("eyaml")
    public, private = orch("secret", "createkeys", code=0).stdout.splitlines()
    assert call("stat", "-c", "%a", public, private).split() == ["644", "600"]
    log = orch.home / "log"
    ours = orch("secret", "encrypt", "--log-file", log, input=f"{SECRET}\n", code=0).stdout
    assert call("eyaml", "decrypt", "-s", ours.strip(), cwd=orch.project) == f"{SECRET}\n"
    theirs = call("eyaml", "encrypt", "-o", "block", "-s", "two\r\nlines", cwd=orch.project)
    shown = orch("secret", "decrypt", "--format", "json", input=theirs, code=0).stdout
    assert json.loads(shown) == "two\r\nlines"
    assert orch("secret", "decrypt", ours, code=0).stdout == f"{SECRET}\n"
    files = [path for path in orch.home.parent.rglob("*") if path.is_file()]
    assert not [path for path in files if b"s3same" in path.read_bytes()]

    # eyaml's certificate has no name, and may have the serial number 0.
    call("rm", public, private)
    call("eyaml", "createkeys", cwd=orch.project)
    ours = session.secret_encrypt(SECRET)
    assert call("eyaml", "decrypt", "-s", ours, cwd=orch.project) == f"{SECRET}\n"
    call("openssl", "rsa", "-in", private, "-pubout", "-out", public)
    assert session.secret_decrypt(session.secret_encrypt("")) == ""


def test_keys_are_replaced_only_by_force(orch):
    settings = "plugins: {pkcs7: {keysize: 3072, private_key: a/private, public_key: b/public}}"
    orch.write("bolt-project.yaml", settings)
    public = orch.write("b/public", "precious")
    with Session(orch.project) as session:
        with pytest.raises(InputError, match=r"will not overwrite the key .*b/public"):
            session.secret_createkeys()
        assert public.read_text() == "precious"
        assert not (orch.project / "a").exists()
        private = orch.write("a/private", "open to all")
        assert session.secret_createkeys(force=True) == [str(public), str(private)]
    assert private.stat().st_mode & 0o777 == 0o600
    assert "3072 bit" in call("openssl", "x509", "-in", public, "-text")
    assert [path.name for path in private.parent.iterdir()] == ["private"]


def test_faults_repeat_no_secret(orch, session):
    for words in (["my", "s3same"], ["--s3same"]):
        assert "s3same" not in orch("secret", "encrypt", *words, code=2).stderr
    assert "got no value" in orch("secret", "encrypt", code=2).stderr
    for attempt, expected in (
        (lambda: session.secret_encrypt(SECRET), "orch secret createkeys"),
        (lambda: session.secret_encrypt("\udcff"), "UTF-8"),
        (lambda: session.secret_decrypt(SECRET), r"of the form ENC\[PKCS7"),
        (lambda: session.secret_encrypt(SECRET, plugin="vault"), "cannot encrypt"),
        (lambda: session.secret_encrypt(SECRET, plugin="pkcs8"), "Did you mean 'pkcs7'"),
    ):
        with pytest.raises(InputError, match=expected) as caught:
            attempt()
        assert "s3same" not in str(caught.value)


def test_a_modules_plugin_can_encrypt(orch, session):
    orch.write("modules/mirror/bolt_plugin.json", "{}")
    orch.write("modules/mirror/tasks/secret_encrypt.json", '{"input_method": "stdin"}')
    task = "import json, sys; print(json.dumps({'value': json.load(sys.stdin)['plaintext_value'][::-1]}))"  # noqa: E501
    orch.write("modules/mirror/tasks/secret_encrypt.py", f"#!/usr/bin/env python3\n{task}")
    assert session.secret_encrypt("abc", plugin="mirror") == "cba"
    with pytest.raises(InputError, match="has no task mirror::secret_decrypt"):
        session.secret_decrypt("cba", plugin="mirror")
    task = """echo '{"value": {"sealed": true}}'"""
    orch.write("modules/mirror/tasks/secret_decrypt.sh", f"#!/bin/sh\n{task}")
    assert json.loads(session.secret_decrypt("cba", plugin="mirror")) == {"sealed": True}


def test_what_the_plugin_decrypts_is_used_and_never_shown(orch, session):
    session.secret_createkeys()
    sealed = {"_plugin": "pkcs7", "encrypted_value": session.secret_encrypt("s3same")}
    fallback = {"_plugin": "env_var", "var": "UNSET", "default": sealed}
    target = {
        "name": "here",
        "config": {"transport": "local", "local": {"sudo-password": sealed}},
        "vars": {"pin": fallback},
        "facts": {"code": [sealed]},
    }
    orch.write("inventory.yaml", json.dumps({"targets": [target]}))
    orch.write("modules/pkcs7/manifests/init.pp", "")  # It is no plugin, and so does not count.
    orch.write(
        "plans/init.pp",
        """plan site () {
          $t = get_target('here')
          out::message("${$t.vars['pin'].upcase} ${$t.facts['code'][0]} ${$t.config}")
          return $t.vars['pin'] == 's3same'
        }""",
    )
    code = "notify { a: message => \"${pin.upcase} ${facts['code'][0]}\" } notice($pin)"
    for command, expected in {
        ("inventory", "show", "--detail"): "[hidden]",
        ("facts", "code", "-t", "here"): "[redacted]",
        ("compile", "-e", code, "-t", "here"): "[redacted] [redacted]",
        ("plan", "run", "site"): "true",
    }.items():
        outcome = orch(*command, code=0)
        assert expected in outcome.stdout
        assert "s3same" not in (outcome.stdout + outcome.stderr).lower()
    shown = orch("compile", "-e", code, "-t", "here", "--show-sensitive", code=0).stdout
    assert "S3SAME s3same" in shown


def test_a_terminal_is_asked_without_echo(orch, session):
    session.secret_createkeys()
    terminal = Terminal(orch, "secret", "encrypt")
    terminal.expect("Value to encrypt: ")
    terminal.type("s3same\n")
    assert "s3same" not in terminal.finish(0).raw
    assert session.secret_decrypt(terminal.screen.split()[-1]) == "s3same"

import pytest

from tests.cli.terminal import Terminal


@pytest.fixture(scope="module")
def host(shared_host):
    shared_host.add_user("admin", password="s3cret", sudo="password")
    return shared_host


def said(orch, text, *flags, code=0):
    done = orch("command", text, "-t", "web1", "--format", "json", *flags, code=code)
    return done.items["web1"]["value"]


def test_both_passwords_are_asked_for_on_the_terminal_unseen(orch, host):
    orch.use(host, ssh={"user": "admin", "private-key": None})
    flags = ["--password-prompt", "--sudo-password-prompt", "--run-as", "root"]
    terminal = Terminal(orch, "command", "echo I am $(id -un)", "-t", "web1", *flags)
    for prompt in ("Password: ", "Sudo password: "):
        terminal.expect(prompt)
        terminal.type("s3cret\n")
    terminal.finish(0)
    assert "I am root" in terminal.screen
    assert "s3cret" not in terminal.raw
    assert terminal.echoes


@pytest.mark.parametrize(("key", "code"), [("\x03", 130), ("\x04", 2)])
def test_a_password_prompt_can_be_left(orch, host, key, code):
    orch.use(host)
    terminal = Terminal(orch, "command", "true", "-t", "web1", "--password-prompt")
    terminal.expect("Password: ")
    terminal.type(key)
    assert "Traceback" not in terminal.finish(code).raw
    assert terminal.echoes


def test_key_sudo_and_terminal_flags(orch, host):
    orch.use(host, ssh={"user": None, "private-key": None})
    flags = ["-u", "admin", "--private-key", host.lab.key, "--connect-timeout", "30", "--tty"]
    flags += ["--run-as", "root", "--sudo-password", "s3cret"]
    assert said(orch, "test -t 1 && id -un", *flags)["stdout"] == "root\n"


def test_host_key_flags(orch, host):
    orch.use(host)
    (orch.home / ".ssh/known_hosts").unlink()
    said(orch, "true", "--no-host-key-check")
    assert said(orch, "true", code=1)["_error"]["issue_code"] == "HOST_KEY_ERROR"
    said(orch, "true", "--accept-new-host-keys")
    said(orch, "true", "--host-key-check")


def test_ssh_itself_applies_code(orch, host):
    orch.use(host, ssh={"copy-command": ["scp", "-r"]})
    orch.write("through", f'#!/bin/sh\necho >>{orch.project}/calls\nexec "$@"')
    (orch.project / "through").chmod(0o755)
    flags = ["-t", "web1", "--native-ssh", "--ssh-command", f"{orch.project}/through ssh"]
    orch("run", "-e", "file { '/tmp/native': content => 'in' }", *flags, code=0)
    assert host.read("/tmp/native") == "in"
    assert (orch.project / "calls").read_text() == "\n\n"


def test_modulepath_is_relative_to_the_current_folder(orch, host):
    orch.use(host)
    orch.write("sub/more/greet/manifests/init.pp", "class greet { notify { 'found it': } }")
    arguments = ["-e", "include greet", "-t", "web1", "-m", "none:more"]
    orch.write("bolt-project.yaml", "name: site\n")
    assert "found it" in orch("run", *arguments, cwd=orch.project / "sub", code=0).stdout

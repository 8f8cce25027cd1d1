import re

import pytest
import yaml

from tests.cli.terminal import Terminal


@pytest.fixture(scope="module")
def webs(shared_lab):
    return shared_lab.hosts(["web01", "web02", "web03", "web04"])


@pytest.fixture
def orch(orch, webs):
    orch.use(*webs)
    return orch


def test_alike_output_and_errors_are_folded(orch, webs, shared_lab):
    inventory = shared_lab.inventory(webs)
    for name in ("db1", "db2"):
        uri = f"{shared_lab.new_address()}:{shared_lab.port}"
        inventory["targets"].append({"name": name, "uri": uri})
    orch.write("inventory.yaml", yaml.safe_dump(inventory))
    text = r"[ $(hostname) = web03 ] && printf '[bold]\033]0;odd\a' || echo same"
    terminal = Terminal(orch, "command", text, "-t", "all").finish(1)
    assert terminal.screen.startswith(
        "web[01-02,04] (3): succeeded\n  same\n"
        "web03: succeeded\n  [bold]\\x1b]0;odd\\x07\n"
        "db[1-2] (2): unreachable\n"
    )
    assert "<host>" in terminal.screen
    assert "4 succeeded: web[01-04]\n2 unreachable: db[1-2]\n6 targets in" in terminal.screen
    assert "\x1b[1;32m" in terminal.raw


def test_the_bar_names_stragglers_and_ctrl_c_reports_them(orch):
    text = "[ $(hostname) != web02 ] || sleep 600"
    terminal = Terminal(orch, "command", text, "-t", "all", env={"NO_COLOR": "1"}, columns=50)
    terminal.expect("3/4")
    terminal.expect("running: web02")
    terminal.type("\x03")
    terminal.finish(130)
    assert "web02: interrupted\n  Stopped before it had finished\n  Changes may" in terminal.screen
    assert not re.search(r"\x1b\[[0-9;]*m", terminal.raw)
    assert max(map(len, re.findall(r"\r([━─].*?)\x1b", terminal.raw))) < 50


@pytest.mark.parametrize(("keys", "code"), [("open sesame\n", 0), ("\x03", 130)])
def test_a_keys_passphrase_is_asked_for_and_echo_comes_back(orch, webs, shared_lab, keys, code):
    key = shared_lab.new_key(passphrase="open sesame")
    for host in webs:
        host.authorize(key)
    orch.use(*webs, ssh={"private-key": str(key)})
    terminal = Terminal(orch, "command", "true", "-t", "all")
    terminal.expect("assphrase")
    terminal.type(keys)
    terminal.finish(code)
    assert "sesame" not in terminal.raw
    assert terminal.echoes

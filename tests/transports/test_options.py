import subprocess
import sys

import pytest
from rich.pretty import pretty_repr

from transports.options import OptionError
from transports.parsing import parse_options


def test_takes_quoted_numbers_nulls_and_harmless_bolt_options():
    options = parse_options("ssh", {"port": "2222", "user": None, "native-ssh": False})
    assert (options.port, options.user) == (2222, None)


@pytest.mark.parametrize(
    ("transport", "options", "message"),
    [
        ("ssh", {"prot": 22}, "Unknown ssh option 'prot'. Did you mean 'port'"),
        ("ssh", {"port": 70000}, "'port' must be a number from 1 to 65535, not 70000"),
        ("ssh", {"host-key-check": "no"}, "true, false or accept-new"),
        ("ssh", {"password": 1234}, r"must be a string \(put it in quotes\)$"),
        ("ssh", {"native-ssh": "yes"}, "'native-ssh' must be true or false"),
        ("ssh", {"login-shell": "powershell", "tty": True}, "'tty' does not work"),
        ("winrm", {"basic-auth-only": True, "ssl": False}, "needs 'ssl'"),
        ("winrm", {"realm": "A", "credssp": True}, "choose different logins"),
        ("winrm", {"run-as": "root"}, "only SYSTEM"),
        ("winrm", {"kerberos-delegation": True}, "needs 'realm'"),
        ("local", {"run-as-command": "su"}, "a list of strings"),
        ("docker", {}, "'docker' is not supported"),
    ],
)
def test_errors_name_the_key_and_the_cause(transport, options, message):
    with pytest.raises(OptionError, match=message):
        parse_options(transport, options)


@pytest.mark.parametrize("show", [repr, pretty_repr])
def test_secrets_are_never_shown(show):
    secrets = {"password": "zzz", "sudo-password": "zzz", "private-key": {"key-data": "zzz"}}
    shown = show(parse_options("ssh", {"user": "deploy", **secrets}))
    assert "deploy" in shown
    assert "zzz" not in shown


def test_loads_no_heavy_library():
    check = "import sys, transports.options; print({'trio', 'asyncssh'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True) == "set()\n"

import pytest

from orchestrator.errors import InputError
from orchestrator.uri import parse_uri


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("web1", (None, None, None, "web1", None)),
        ("ssh://u%40d:p%2Fw+@h:2222", ("ssh", "u@d", "p/w+", "h", 2222)),
        ("u@d:p@/#:s@h", (None, "u@d", "p@/#:s", "h", None)),
        ("winrm://D\\u@h:5985/wsman", ("winrm", "D\\u", None, "h", 5985)),
        ("ssh://[::1]:22", ("ssh", None, None, "::1", 22)),
        ("[fe80::1%25eth0]", (None, None, None, "fe80::1%eth0", None)),
        ("fe80::1", (None, None, None, "fe80::1", None)),
        ("root@2001:db8::56c", (None, "root", None, "2001:db8::56c", None)),
        ("local://", ("local", None, None, None, None)),
    ],
)
def test_parts(text, parts):
    uri = parse_uri(text)
    assert (uri.scheme, uri.user, uri.password, uri.host, uri.port) == parts


def test_the_password_is_left_out_of_what_can_be_shown():
    uri = parse_uri("ssh://u:hunter2@x@h:22")
    assert uri.text == "ssh://u@h:22"
    assert "hunter2" not in repr(uri)


@pytest.mark.parametrize(
    "text",
    ["h:0", "h:65536", "h:", "10.0.0.0/24", "-oProxyCommand", "a;b", "u:hunter2", "u:hunter2@", ""],
)
def test_refuses_what_is_no_address(text):
    with pytest.raises(InputError) as caught:
        parse_uri(text)
    assert "hunter2" not in str(caught.value)

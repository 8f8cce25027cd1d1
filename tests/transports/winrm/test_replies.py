import pytest

from transports.winrm import replies
from transports.winrm.faults import QuotaError, read_fault

DOCTYPE = '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>'


@pytest.mark.parametrize(
    ("xml", "message"),
    [
        (DOCTYPE.encode(), "document type"),
        (DOCTYPE.encode("utf-16"), "document type"),
        (b"<a>" * 30_000, "too many elements"),
        (b'<?xml version="1.0" encoding="nope"?><a/>', "not XML"),
        (b"<html>", "not XML"),
    ],
    ids=range(5),
)
def test_refuses_unsafe_xml(xml, message):
    with pytest.raises(replies.BadReplyError, match=message):
        replies.parse(xml)


def received(content):
    return replies.parse(b"<E><Body><ReceiveResponse>%s</ReceiveResponse></Body></E>" % content)


@pytest.mark.parametrize("code", [b"", b"x", b"4294967296"])
def test_a_bad_exit_code_is_never_taken_for_success(code):
    reply = received(b'<CommandState State="/Done"><ExitCode>%s</ExitCode></CommandState>' % code)
    with pytest.raises(replies.BadReplyError, match="exit code"):
        replies.exit_code(reply)


@pytest.mark.parametrize("stream", [b'<Stream Name="stdout">!', b'<Stream Name="x">AAAA'])
def test_refuses_malformed_output(stream):
    with pytest.raises(replies.BadReplyError, match="malformed output"):
        replies.output(received(stream + b"</Stream>"))


def test_finds_a_quota_in_the_wmi_detail_and_cleans_the_reason():
    fault = replies.parse(
        "<Fault><Reason><Text>too\n many\x9b</Text></Reason><Detail><p:MSFT_WmiError>"
        "<p:error_Code>2150859173</p:error_Code></p:MSFT_WmiError></Detail></Fault>".encode()
    )
    error = read_fault(fault)
    assert isinstance(error, QuotaError)
    assert str(error) == "The WinRM quota MaxShellsPerUser is used up on the host: too many"

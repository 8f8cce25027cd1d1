"""A refresh sent to a class arrives, whatever tags the class has."""

import pytest

pytestmark = pytest.mark.slow


MANIFEST = """
class foo {
  exec { 'receiver': command => '/bin/echo >> /tmp/refreshed', refreshonly => true, RECEIVER }
}
class other { file { '/tmp/untagged': ensure => file } }
class SENDING {
  DECLARATION
  exec { 'sender': command => '/bin/true', notify => Class['foo'], SENDER }
}
include other, SENDING
"""


def manifest(declaration="include foo", sending="test", sender="", receiver=""):
    parts = {"DECLARATION": declaration, "SENDING": sending, "SENDER": sender, "RECEIVER": receiver}
    text = MANIFEST
    for name, part in parts.items():
        text = text.replace(name, part)
    return text


@pytest.fixture(autouse=True)
def clean(shared_host):
    shared_host.run("rm -rf /tmp/refreshed /tmp/untagged /var/lib/orch")


@pytest.mark.parametrize(
    "code",
    [
        manifest("include foo"),
        manifest("contain foo"),
        manifest("class { 'foo': tag => 'test' }"),
        manifest(sending="plain", sender="tag => test", receiver="tag => test"),
    ],
    ids=["included", "contained", "declared", "only the execs"],
)
def test_the_refresh_arrives(runs, code):
    report = runs(code, "--tags", "TEST")
    assert runs.host.read("/tmp/refreshed") == "\n"
    assert not runs.host.exists("/tmp/untagged")
    assert "untagged" not in repr(report)
    assert report.outcome.stderr == ""


def test_skipping_wins_and_the_refresh_stays_owed(runs):
    code = manifest(receiver="tag => slow")
    report = runs(code, "--tags", "test", "--skip-tags", "slow")
    assert report.owed == ["Exec[receiver]"]
    assert not runs.host.exists("/tmp/refreshed")

    assert runs(code, "--tags", "slow").owed == []
    assert runs.host.read("/tmp/refreshed") == "\n"


def test_a_tag_that_matches_nothing_warns(runs):
    report = runs(manifest(), "--tags", "tset")
    assert "the tag 'tset' matches no resource" in report.outcome.stderr
    assert report.resources == {}


def test_an_empty_tag_does_not_select_everything(orch, runs):
    orch.write("site.pp", manifest())
    assert "was given no tag" in orch("run", "-t", "web1", "--tags", "", code=2).stderr

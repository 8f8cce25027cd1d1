"""Chocolatey needs .NET Framework, which the lab lacks, so choco.py stands in for it."""

import json

import pytest

from tests.tasks.windows.on_linux import HERE

VERSIONS = ["1.2.0", "1.9.0", "1.10.0-beta2", "1.10.0", "2.0.0"]
NAMES = ("new", "exact", "ranged", "newest", "pinned", "old", "same", "liar", "held", "freed")
INSTALLED = dict.fromkeys(["newest", "pinned", "old", "same", "freed"], "1.2.0")
MANIFEST = r"""
Package { provider => chocolatey }
package {
  'New': source => 'C:\my feed', install_options => ['--ia', '"/D=C:\a', 'b"', { '--x' => 'y z' }];
  'exact': ensure => '1.9.0';
  'ranged': ensure => '>=1.2 <2';
  ['newest', 'pinned']: ensure => latest;
  'old': ensure => absent;
  'same': ensure => '1.2';
  'held': mark => hold;
  'freed': mark => none;
  ['liar', 'unknown']: ;
}
"""


def install(windows):
    windows.write("chocolatey/choco.exe", (HERE / "choco.py").read_text(), 0o755)
    feed, pins = dict.fromkeys(NAMES, VERSIONS), ["pinned", "old", "freed"]
    state = {"installed": INSTALLED, "pins": pins, "feed": feed, "arguments": {}}
    windows.write("chocolatey/packages.json", json.dumps(state))


def packages(windows):
    return json.loads(windows.read("chocolatey/packages.json"))


@pytest.mark.slow
def test_packages_converge(on_linux):
    install(on_linux)
    assert len(on_linux.run(MANIFEST, noop=True).having("noop")) == 10
    assert packages(on_linux)["installed"] == INSTALLED

    report = on_linux.run(MANIFEST)

    assert report.having("failed") == ["Package[liar]", "Package[unknown]"], report
    assert "should be present but is absent" in report.message("Package[liar]")
    assert "was not found" in report.message("Package[unknown]")
    found = packages(on_linux)
    assert found["installed"] == {
        **dict.fromkeys(["new", "newest", "pinned", "held"], "2.0.0"),
        "exact": "1.9.0",
        "ranged": "1.10.0",
        "same": "1.2.0",
        "freed": "1.2.0",
    }
    assert found["pins"] == ["pinned", "held"]
    assert found["arguments"]["new"][3:] == [
        "--source",
        r"C:\my feed",
        "--ia",
        r"/D=C:\a b",
        "--x=y z",
    ]
    assert on_linux.run(MANIFEST).having("changed") == []


@pytest.mark.slow
def test_without_chocolatey_a_package_waits_and_then_fails(on_linux):
    code = "Package { provider => chocolatey } package { 'a': ; 'b': ensure => absent }"
    assert on_linux.run(code, noop=True).statuses == {"Package[a]": "deferred"}
    assert on_linux.run(code).error == "Package[a]: Chocolatey is not installed"

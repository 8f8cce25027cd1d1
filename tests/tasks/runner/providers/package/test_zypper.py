"""Real zypper."""

import pytest

from tests.runs import Runs

STATE = "rpm -qa; ls -lR /var/cache/zypp /etc/zypp /var/log/zypp*"


def test_install_the_newest(lab, orch):
    host, repo = lab.host(), lab.rpm_repo()
    repo.add("tool", "1.9", "2.0")
    repo.enable(host, "zypper")
    runs, latest = Runs(orch, host), "package { 'tool': ensure => latest, provider => zypper }"

    runs(latest)

    assert host.output("rpm -q tool") == "tool-2.0-1.noarch"
    assert runs(latest).having("changed") == []


@pytest.mark.slow
def test_install_follow_a_repository_downgrade_and_remove(lab, orch):
    host = lab.host()
    host.run("mkdir /var/log/zypp")  # as on SUSE
    runs = Runs(orch, host)
    newer, repo = lab.rpm_repo("newer"), lab.rpm_repo()
    newer.add("tool", "3.0")
    repo.add("tool", "1.9", "2.0")
    repo.add("postman", provides=["mailer"], requires=["tool"], files={"/opt/postman": "whole"})
    repo.enable(host, "zypper")
    default = "Package { provider => zypper }\n"
    latest = "package { 'tool': ensure => latest }"

    runs.converge(default + latest + " package { 'mailer': }", STATE)
    assert host.output("rpm -q tool postman").split() == [
        "tool-2.0-1.noarch",
        "postman-1.0-1.noarch",
    ]

    moved = f"""{default}
        file {{ '/etc/zypp/repos.d/{repo.name}.repo':
          content => "[{repo.name}]\\nbaseurl={newer.url}\\nenabled=1\\ngpgcheck=0\\n",
        }} -> {latest}
    """
    assert runs(moved, "--noop").having("deferred") == ["Package[tool]"]
    runs(moved)
    assert host.output("rpm -q tool") == "tool-3.0-1.noarch"
    before = host.run(STATE, check=False).stdout
    assert runs(moved, "--noop").having("noop") == []
    assert host.run(STATE, check=False).stdout == before
    newer.stop()
    assert "cannot tell which version" in str(runs(moved, code=1).resources)

    repo.enable(host, "zypper")
    host.remove("/opt/postman")
    runs(f"""{default}
        package {{ 'tool': ensure => '1.9' }}
        ~> package {{ 'postman': reinstall_on_refresh => true }}
    """)
    assert (host.output("rpm -q tool"), host.read("/opt/postman")) == ("tool-1.9-1.noarch", "whole")
    runs(default + "package { 'tool': ensure => purged }")
    assert host.output("rpm -qa") == "lab-base-1.0-1.noarch"

"""Real apt and dpkg."""

import pytest

from tests.runs import Runs

STATE = "dpkg-query -W 'lab-*'; dpkg --get-selections 'lab-*'; ls -lR /var/lib/apt /var/cache/apt"
ANSWER = ". /usr/share/debconf/confmodule; db_get lab/colour; echo $RET > /etc/lab-colour"


@pytest.fixture(scope="module")
def repo(shared_lab):
    repo = shared_lab.apt_repo()
    for version in ("1.9", "1.10", "2.0"):
        repo.add("lab-tool", version, epoch=1, config={"/etc/lab-tool": version})
    repo.add("lab-postman", provides=["lab-mailer"], files={"/opt/postman": "whole"})
    repo.add("lab-asks", scripts={"postinst": ANSWER})
    return repo


@pytest.fixture
def runs(orch, shared_lab, repo):
    host = shared_lab.host()
    # Container images set force-confold here, which would hide its absence.
    host.run("rm -f /etc/dpkg/dpkg.cfg.d/*")
    repo.enable(host)
    yield Runs(orch, host)
    host.stop()


def status(runs, name):
    return runs.host.run(f"dpkg-query -Wf '${{Version}} ${{Status}}' {name}", check=False).stdout


def test_install_hold_downgrade_reinstall_and_remove(runs):
    host = runs.host
    host.install_python("3.6")
    arch = host.output("dpkg --print-architecture")
    manifest = f"""
        package {{ 'lab-tool:{arch}': ensure => latest, mark => hold }}
        package {{ 'lab-mailer': }}
        package {{ 'lab-asks': responsefile => '/root/answers' }}
        file {{ '/root/answers': content => "lab-asks lab/colour string teal\\n" }}
    """
    runs.converge(manifest, STATE)
    assert status(runs, "lab-tool") == "1:2.0-1 hold ok installed"
    assert host.read("/etc/lab-colour") == "teal\n"

    host.write("/etc/lab-tool", "edited")
    host.remove("/opt/postman")
    runs("""
        package { 'lab-tool': ensure => '>=1 <2' }
        ~> package { 'lab-postman': reinstall_on_refresh => true }
    """)
    assert status(runs, "lab-tool") == "1:1.10-1 hold ok installed"
    assert (host.read("/etc/lab-tool"), host.read("/opt/postman")) == ("edited", "whole")
    runs("package { 'lab-tool': ensure => '1.9', configfiles => replace, mark => none }")
    assert status(runs, "lab-tool") == "1:1.9-1 install ok installed"
    assert host.read("/etc/lab-tool") == "1.9"

    runs("package { ['lab-tool', 'lab-mailer']: ensure => absent }")
    assert status(runs, "lab-tool").endswith("config-files")
    assert host.exists("/opt/postman")
    gone = "package { ['lab-tool', 'lab-mailer']: ensure => purged, allow_virtual => true }"
    runs.converge(gone, STATE)
    assert not host.exists("/etc/lab-tool")
    assert not host.exists("/opt/postman")


@pytest.mark.slow
def test_latest_follows_a_new_repository_and_never_trusts_a_dead_one(runs, shared_lab):
    latest = "package { 'lab-tool': ensure => latest }"
    runs(latest)
    newer = shared_lab.apt_repo("newer")
    newer.add("lab-tool", "3.0", epoch=1)
    manifest = f"""
        package {{ 'lab-postman': }}
        -> file {{ '/etc/apt/sources.list.d/newer.list':
          content => "deb [trusted=yes] {newer.url} stable main\\n",
        }}
        -> {latest}
    """
    assert runs(manifest, "--noop").having("deferred") == ["Package[lab-tool]"]
    runs(manifest)
    assert status(runs, "lab-tool").startswith("1:3.0-1")

    pin = "Package: lab-tool\nPin: version 1:2.0-1\nPin-Priority: 1001\n"
    runs.host.write("/etc/apt/preferences.d/lab", pin)
    runs.host.write("/etc/apt/apt.conf.d/hook", 'APT::Update::Pre-Invoke {"date +%N >> /hook"};')
    runs.converge(latest, STATE + "; cat /hook")
    assert status(runs, "lab-tool").startswith("1:2.0-1")

    newer.stop()
    runs.host.write("/etc/apt/apt.conf.d/hurry", 'Acquire::Retries "0";')
    report = runs(latest + " package { ['lab-asks', 'lab-to.l', 'lab-postman-']: }", code=1)
    assert "cannot tell which version" in report.resources["Package[lab-tool]"]["message"]
    assert len(report.having("failed")) >= 3
    assert runs.host.exists("/opt/postman")


@pytest.mark.slow
def test_dpkg_installs_a_file(runs, repo):
    runs.host.write("/root/tool.deb", next(repo.root.glob("pool/lab-tool_2.0*")).read_bytes())
    manifest = "package { 'lab-tool': ensure => %s, provider => dpkg, source => '/root/tool.deb' }"
    assert "holds version 1:2.0-1" in str(runs(manifest % "'1.9'", code=1).resources)
    assert runs(manifest % "latest").having("changed") == ["Package[lab-tool]"]
    assert runs(manifest % "latest").having("changed") == []
    runs.converge(manifest % "purged", STATE)


@pytest.mark.slow
def test_a_key_that_arrives_after_a_failed_refresh_is_used(runs, shared_lab):
    signed = shared_lab.apt_repo("signed", signed=True)
    signed.add("lab-signed")
    source = f"deb [signed-by=/opt/key.asc] {signed.url} stable main\n"
    runs.host.write("/etc/apt/sources.list.d/signed.list", source)
    manifest = f"""
        package {{ 'lab-postman': }}
        -> file {{ '/opt/key.asc': content => '{signed.key.public}' }}
        -> package {{ 'lab-signed': ensure => latest }}
    """
    assert runs(manifest, "--noop").having("deferred") == ["Package[lab-signed]"]
    runs(manifest)
    assert status(runs, "lab-signed") == "1.0-1 install ok installed"

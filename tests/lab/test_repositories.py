import json

import pytest

from tests.lab import require

pytestmark = pytest.mark.slow

LOGIN = ("reader", "s3cret")


@pytest.mark.parametrize("kind", ["host", "systemd_host"])
def test_dnf_follows_a_signed_private_repository(lab, kind):
    host = getattr(lab, kind)(os="rocky9")
    repo = lab.rpm_repo(path="el/9", signed=True, auth=LOGIN)
    repo.add("library", files={"/usr/bin/greet": "#!/bin/sh\necho hello\n"})
    repo.add("app", requires=["library"], scripts={"post": "printf %s $1 >/srv/installs"})
    repo.enable(host)
    host.run("dnf -y install app")
    assert (host.output("greet"), host.read("/srv/installs")) == ("hello", "1")

    repo.add("successor", "2.0", obsoletes=["app < 2"], config={"/etc/app.conf": "new\n"})
    host.run("dnf -y --refresh upgrade")
    assert host.output("HOME=/srv rpm -qc successor") == "/etc/app.conf"
    assert not host.succeeds("rpm -q app")


def test_zypper_dnf_and_rpm_share_one_database(lab, host):
    require("zypper")
    repo = lab.rpm_repo(signed=True)
    repo.add("by-zypper", scripts={"post": "true"})
    repo.add("by-dnf")
    repo.enable(host)
    repo.enable(host, "zypper")
    host.run("HOME=/srv zypper -n install by-zypper && dnf -y install by-dnf")
    for listing in ("rpm -qa", "dnf list --installed", "zypper -n search --installed-only"):
        installed = host.output(f"HOME=/tmp {listing}")
        assert "by-zypper" in installed
        assert "by-dnf" in installed


@pytest.mark.parametrize("options", [{}, {"signed": True, "auth": LOGIN}])
def test_apt_follows_a_repository(lab, host, options):
    repo = lab.apt_repo(**options)
    repo.enable(host)
    for version in ("1.0", "2.0"):
        scripts = {"postinst": f"echo {version} >/srv/installed"}
        repo.add("lab-app", version, config={"/etc/app.conf": version}, scripts=scripts)
        host.run("apt-get update --error-on=any && apt-get -y install lab-app")
        assert host.read("/etc/app.conf") == host.output("cat /srv/installed") == version


def test_a_repository_can_refuse_die_and_return(lab, host):
    repo = lab.apt_repo()
    repo.enable(host)
    update = "apt-get update --error-on=any -o Acquire::Retries=0"
    repo.auth = LOGIN
    assert "401" in host.run(update, check=False).stderr
    repo.auth = None
    repo.stop()
    assert "refused" in host.run(update, check=False).stderr
    repo.start()
    assert host.succeeds(update)


def test_public_modules_go_by_their_short_names(puppet_modules):
    metadata = json.loads((puppet_modules / "stdlib/metadata.json").read_text())
    assert metadata["name"] == "puppetlabs-stdlib"

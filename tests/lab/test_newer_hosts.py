import http.client

import pytest


def test_debian_13_installs_real_packages_and_reaches_nothing_else(lab, trixie_host):
    assert trixie_host.output("puppet --version").startswith("8.")
    assert trixie_host.output("ls /sys/class/net") == "lo"
    lab.debian_archive().enable(trixie_host)
    trixie_host.run("apt-get install -qy hello")
    assert trixie_host.output("hello") == "Hello, world!"


def test_sid_has_dnf_5_and_sudo_rs(lab, sid_host):
    repo = lab.rpm_repo()
    repo.add("hello", "1.0")
    repo.enable(sid_host)
    assert sid_host.output("dnf --version").startswith("dnf5 version 5.")
    assert sid_host.output("dnf install -qy hello >&2 && rpm -q hello").startswith("hello-1.0")
    sid_host.add_user("deploy", sudo="nopasswd")
    assert "sudo-rs" in sid_host.output("sudo --version 2>&1")
    assert sid_host.output("sudo id -un", user="deploy") == "root"


@pytest.mark.parametrize("path", ["/", "/README", "/pool/../README", "/dists/%2e%2e/README"])
def test_the_archive_serves_only_dists_and_pool(shared_lab, path):
    archive = shared_lab.debian_archive()
    connection = http.client.HTTPConnection(archive.address, archive.port)
    connection.request("GET", path)
    assert connection.getresponse().status == 403
    connection.close()

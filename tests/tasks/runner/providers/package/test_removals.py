"""What a removal takes along, and that it never takes orch's way in."""

import pytest

from tests.runs import Runs
from tests.tasks.runner.providers.package.managers import each


@each("apt", "dnf4", "dnf5", "zypper", cheap=["apt"])
def test_a_preview_and_a_report_name_all_that_goes(site):
    site.repo.add("lab-lib")
    site.repo.add("lab-app", requires=["lab-lib"])
    site.repo.add("lab-old")
    site.repo.add("lab-new", obsoletes=["lab-old"])
    # dnf would install the successor in its place.
    options = "install_options => ['--exclude=lab-new']" if site.provider == "dnf" else ""
    site.run(f"package {{ ['lab-app', 'lab-old']: {options} }}")
    manifest = "package { 'lab-lib': ensure => purged; 'lab-new': }"

    for flags in (["--noop"], []):
        report = site.run(manifest, *flags)
        assert report.changes("Package[lab-lib]")[1] == ("other_packages", ["lab-app"], "absent")
        assert report.changes("Package[lab-new]")[1] == ("other_packages", ["lab-old"], "absent")
    assert site.installed() == ["lab-new 1.0"]


@each("dnf4", "dnf5")
def test_dependencies_that_dnf_no_longer_needs_are_named(site):
    site.repo.add("lab-lib")
    site.repo.add("lab-app", requires=["lab-lib"])
    site.run("package { 'lab-app': }")
    for flags in (["--noop"], []):
        report = site.run("package { 'lab-app': ensure => purged }", *flags)
        assert report.changes("Package[lab-app]")[1] == ("other_packages", ["lab-lib"], "absent")


@pytest.mark.slow
def test_debians_sshd_is_not_taken_along(orch, lab):
    host, repo = lab.host(), lab.apt_repo()
    repo.add("lab-rival", conflicts=["openssh-server"])
    repo.enable(host)
    runs = Runs(orch, host)
    manifest = "package { 'libwrap0': ensure => absent; 'lab-rival': }"

    for flags in (["--noop"], []):
        report = runs(manifest, *flags, code=1)
        for name in ("libwrap0", "lab-rival"):
            assert "removing openssh-server" in report.message(f"Package[{name}]")
            assert "--allow-lockout" in report.message(f"Package[{name}]")
    assert host.exists("/usr/sbin/sshd")

    allowed = runs("package { 'libwrap0': ensure => absent }", "--noop", "--allow-lockout")
    assert "openssh-server" in allowed.changes("Package[libwrap0]")[1][1]


@pytest.mark.slow
def test_sudo_stays_only_if_the_login_uses_it_and_force_is_no_way_round(orch, host):
    runs = Runs(orch, host)
    sudo = "package { 'sudo': ensure => absent }"
    assert runs(sudo, "--noop").having("noop") == ["Package[sudo]"]
    forced = """package { 'libwrap0':
        ensure => absent, provider => dpkg, uninstall_options => ['--force-depends'],
    }"""
    assert "--allow-lockout" in runs(forced, code=1).message("Package[libwrap0]")

    host.add_user("ops", sudo="nopasswd")
    orch.use(host, ssh={"user": "ops", "run-as": "root"})
    assert "removing sudo" in runs(sudo, code=1).message("Package[sudo]")


@each("dnf4", "dnf5", "zypper")
def test_the_rpm_of_the_login_shell_stays(site):
    host = site.host
    site.repo.add("lab-lib")
    shell = site.repo.add(
        "lab-shell", requires=["lab-lib"], files={"/opt/sh": '#!/bin/sh\nexec /bin/sh "$@"\n'}
    )
    heir = site.repo.add("lab-heir", obsoletes=["lab-shell"])
    host.write("/srv/shell.rpm", shell.read_bytes())
    host.write("/srv/heir.rpm", heir.read_bytes())
    site.run("package { 'lab-lib': }")
    host.run("rpm -i /srv/shell.rpm && sed -i '/^root:/s|[^:]*$|/opt/sh|' /etc/passwd")

    report = site.run(
        """
        package { 'lab-shell': ensure => absent; 'lab-lib': ensure => purged; 'lab-heir': }
        package { 'file': name => 'lab-heir', provider => rpm, source => '/srv/heir.rpm' }
        """,
        code=1,
    )

    assert len(report.having("failed")) == 4, report
    for ref in report.having("failed"):
        assert "removing lab-shell" in report.message(ref)
    assert site.installed() == ["lab-lib 1.0", "lab-shell 1.0"]

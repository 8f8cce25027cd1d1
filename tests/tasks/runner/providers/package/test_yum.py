"""Real dnf 4, dnf 5 and rpm."""

import platform

import pytest

from tests.runs import apply, converge, snapshot
from tests.tasks.runner.providers.package.managers import DNF5, start_host

WATCHED = (
    *("/etc/yum.repos.d", "/var/cache/*dnf*", "/var/lib/dnf", "/var/lib/rpm", "/var/log/dnf*"),
    "/usr/lib/sysimage",
)
ARCH = platform.machine()


@pytest.fixture(scope="module")
def repo(shared_lab):
    repo = shared_lab.rpm_repo()
    repo.add("tool", "1.9", "1.10", "2.0")
    repo.add("epochal", "1.0", "2.0", epoch=3, arch=ARCH)
    repo.add("postman", provides=["mailer"])
    repo.add("addon", requires=["tool"])
    return repo


@pytest.fixture
def host(shared_lab, repo):
    host = shared_lab.host(os="rocky9")
    repo.enable(host)
    yield host
    host.stop()


@pytest.fixture(params=["dnf4", pytest.param("dnf5", marks=DNF5)])
def any_dnf(request, shared_lab, repo):
    host = start_host(request, shared_lab, request.param)
    repo.enable(host)
    yield host
    host.stop()


def version(host, name):
    done = host.run(f"rpm -q --qf '%{{VERSION}}' {name}", check=False)
    return None if done.returncode else done.stdout


def test_preview_install_downgrade_and_remove(orch, any_dnf):
    host = any_dnf
    host.install_python("3.6")
    manifest = f"""
        package {{ 'tool': ensure => latest, provider => yum }}
        package {{ 'epochal.{ARCH}': ensure => '2.0' }}
        package {{ ['mailer', 'addon']: }}
        package {{ 'never-there': ensure => purged }}
    """
    host.run("rpm -qa")  # rpm 6 leaves an empty lock file at its first query, whoever asks.
    before = snapshot(host, *WATCHED)
    assert list(apply(orch, host, manifest, "--noop").statuses.values()) == ["noop"] * 4
    assert snapshot(host, *WATCHED) == before
    converge(orch, host, manifest)
    assert [version(host, name) for name in ("tool", "epochal", "postman")] == ["2.0", "2.0", "1.0"]

    older = "package { 'tool': ensure => '>=1 <2'; 'epochal': ensure => '3:1.0-1' }"
    assert converge(orch, host, older).changes("Package[epochal]") == [
        ("ensure", "3:2.0-1", "3:1.0-1")
    ]
    assert (version(host, "tool"), version(host, "epochal")) == ("1.10", "1.0")

    refused = apply(orch, host, "package { ['tool', 'epochal']: ensure => absent }", code=1)
    assert "needed by (installed) addon" in refused.message("Package[tool]")
    assert (version(host, "addon"), version(host, "epochal")) == ("1.0", None)
    converge(orch, host, "package { 'tool': ensure => purged }")
    assert (version(host, "tool"), version(host, "addon")) == (None, None)


def test_what_cannot_be_installed_fails(orch, any_dnf):
    host = any_dnf
    manifest = """
        package { 'unheard-of': }
        package { 'tool': ensure => '7.0' }
        package { 'mailer': allow_virtual => false }
    """
    report = apply(orch, host, manifest, code=1)
    assert list(report.statuses.values()) == ["failed"] * 3
    assert "tool-7.0" in report.message("Package[tool]")
    assert "reported no error" in report.message("Package[mailer]")


@pytest.mark.slow
def test_latest_sees_past_cached_metadata_and_not_past_a_dead_server(orch, any_dnf):
    host = any_dnf
    growing = host.lab.rpm_repo("growing")
    growing.add("plant", "1.0")
    growing.enable(host)
    host.run("dnf -y install plant; echo skip_if_unavailable=1 >>/etc/yum.repos.d/growing.repo")
    host.run("dnf makecache")
    growing.add("plant", "1.1")
    manifest = "package { 'plant': ensure => latest }"

    before = snapshot(host, *WATCHED, "/var/tmp")
    preview = apply(orch, host, manifest, "--noop")
    assert preview.changes("Package[plant]") == [("ensure", "1.0-1", "1.1-1")]
    assert snapshot(host, *WATCHED, "/var/tmp") == before
    apply(orch, host, manifest)
    assert version(host, "plant") == "1.1"

    growing.stop()
    for flags in ([], ["--noop"]):
        assert "growing" in apply(orch, host, manifest, *flags, code=1).message("Package[plant]")
    around = """
        package { 'plant': ensure => latest, install_options => [{'--disablerepo' => 'growing'}] }
        package { 'tool': }
    """
    assert apply(orch, host, around).statuses == {"Package[tool]": "changed"}


@pytest.mark.slow
def test_a_repository_that_a_command_changes_between_two_packages(orch, host, repo):
    host.run("mkdir /srv/repo && createrepo_c /srv/repo && dnf -y install tool-1.9 postman")
    host.write("/etc/yum.repos.d/lab.repo", "[lab]\nbaseurl=file:///srv/repo\ngpgcheck=0\n")
    host.write("/srv/tool.rpm", (repo.root / "tool-2.0-1.noarch.rpm").read_bytes())
    manifest = """
        package { 'postman': ensure => latest }
        -> exec { '/bin/cp /srv/tool.rpm /srv/repo && createrepo_c /srv/repo': }
        -> package { 'tool': ensure => latest }
    """
    preview = apply(orch, host, manifest, "--noop").statuses
    assert (preview.get("Package[postman]"), preview["Package[tool]"]) == (None, "deferred")
    apply(orch, host, manifest)
    assert version(host, "tool") == "2.0"


@pytest.mark.slow
def test_a_repository_written_as_a_file(orch, host, repo):
    host.run("dnf -y install tool-1.9 && rm /etc/yum.repos.d/lab.repo")
    manifest = f"""
        file {{ '/etc/yum.repos.d/x.repo': content => "[x]\\nbaseurl={repo.url}\\ngpgcheck=0\\n" }}
        package {{ 'tool': ensure => latest }}
    """
    assert apply(orch, host, manifest, "--noop").statuses["Package[tool]"] == "deferred"
    apply(orch, host, manifest)
    assert version(host, "tool") == "2.0"


@pytest.mark.parametrize("provider", ["rpm", pytest.param("dnf", marks=pytest.mark.slow)])
@pytest.mark.slow
def test_packages_from_files(orch, host, repo, provider):
    for number in ("1.9", "2.0"):
        host.write(f"/srv/{number}.rpm", (repo.root / f"tool-{number}-1.noarch.rpm").read_bytes())
    host.remove("/etc/yum.repos.d/lab.repo")

    def manifest(ensure, number):
        source = f"source => '/srv/{number}.rpm', provider => {provider}"
        return f"package {{ 'tool': ensure => '{ensure}', {source} }}"

    for ensure, number in [("present", "1.9"), ("latest", "2.0"), ("1.9", "1.9")]:
        apply(orch, host, manifest(ensure, number))
        assert version(host, "tool") == number
    wrong = apply(orch, host, manifest("3.0", "2.0"), code=1)
    assert "holds version 2.0-1, not 3.0" in wrong.message("Package[tool]")
    assert version(host, "tool") == "1.9"


def test_many_packages_share_one_query(orch, host):
    host.run("dnf -y install tool epochal postman addon")
    for program in ("rpm", "dnf"):
        counting = f'#!/bin/sh\necho {program} >>/srv/calls\nexec /usr/bin/{program} "$@"\n'
        host.write(f"/usr/local/bin/{program}", counting, 0o755)
    manifest = "package { ['tool', 'epochal', 'postman', 'addon']: ensure => latest }"
    assert apply(orch, host, manifest).statuses == {}
    assert host.read("/srv/calls").split() == ["rpm", "dnf"]


@pytest.mark.slow
def test_a_stand_in_for_yum_3(orch, host):
    """dnf behind a script that, like yum 3, has no --refresh and never downgrades on `install`."""
    host.write(
        "/usr/bin/yum",
        '#!/bin/sh\n# yummain\ncase " $* " in *" --refresh "*) exit 1;; *" install "*)\n'
        '  rpm -q tool && exit;; esac\nexec dnf "$@"\n',
        0o755,
    )
    for ensure, expected in [("1.10", "1.10"), ("1.9-1", "1.9"), ("latest", "2.0")]:
        apply(orch, host, f"package {{ 'tool': ensure => '{ensure}' }}")
        assert version(host, "tool") == expected


@pytest.mark.slow
def test_signed_metadata_behind_a_login(orch, any_dnf):
    host = any_dnf
    private = host.lab.rpm_repo("private", signed=True, auth=("me", "open-sesame"))
    private.add("sealed", "1.0", "1.1")
    private.enable(host)
    host.run("dnf -y install sealed-1.0")
    host.write("/srv/key.asc", private.key.public)
    manifest = """
        yumrepo { 'private': repo_gpgcheck => 1, gpgkey => 'file:///srv/key.asc' }
        package { 'sealed': ensure => latest }
    """
    apply(orch, host, manifest, "--tags", "yumrepo")
    before = snapshot(host, *WATCHED, "/var/tmp", "/root")
    assert apply(orch, host, manifest, "--noop").statuses == {"Package[sealed]": "noop"}
    assert snapshot(host, *WATCHED, "/var/tmp", "/root") == before
    apply(orch, host, manifest)
    assert version(host, "sealed") == "1.1"
    private.auth = ("me", "changed")
    assert "open-sesame" not in repr(apply(orch, host, manifest, code=1).outcome)

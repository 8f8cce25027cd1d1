"""Upgrades that must not happen, on one host for each package manager.

`Site.refusal` checks that files, packages and the service's process are as they were.
"""

import contextlib
from types import SimpleNamespace

import pytest

from tests.lab.agents import Agents, openvox_agent, plain_package, puppet_agent
from tests.lab.host import wait_until
from tests.tasks.upgrade.sites import Site, managers

pytestmark = pytest.mark.slow

LOGIN = ("forge-key", "s3cret-key")


@pytest.fixture(scope="module")
def agents(shared_lab):
    return Agents(shared_lab)


@pytest.fixture(scope="module", params=managers(quick="apt"))
def site(request, agents):
    site = Site(agents, request.param)
    old = site.repository(puppet_agent("8.1.0"), plain_package("bystander"), name="puppet7")
    site.install(old, "puppet-agent", "bystander")
    site.host.run("/etc/init.d/puppet start")
    site.new = site.repository(
        puppet_agent("8.0.0"),
        puppet_agent("8.10.0"),
        puppet_agent("8.5.0", obsoletes=["bystander"]),
    )
    yield site
    site.host.stop()


@contextlib.contextmanager
def having(host, path, text):
    before = host.read(path) if host.exists(path) else None
    host.write(path, text)
    try:
        yield
    finally:
        host.remove(path) if before is None else host.write(path, before)


def test_noop_shows_the_plan_and_writes_nothing(site, orch):
    folders = ["/etc", "/var/lib/apt", "/var/lib/dpkg/status", "/var/lib/rpm", "/var/lib/orch"]
    folders += ["/var/cache/apt", "/var/cache/dnf", "/var/cache/zypp"]
    # SQLite touches its side files even for a reader.
    listing = f"find {' '.join(folders)} -type f ! -name '*.sqlite-*' -printf '%p %T@ %s\\n' | sort"
    before = site.host.output(listing).splitlines()
    site.new.auth = LOGIN
    try:
        value = site.upgrade(orch, site.new, "--noop", env={"ORCH_REPO_PASSWORD": LOGIN[1]})
    finally:
        site.new.auth = None
    assert (value["outcome"], value["wanted"]["version"]) == ("would-upgrade", "8.10.0")
    assert {(one["change"], one["file"]) for one in value["repositories"]} == {
        ("retire", site.source_file("puppet7")),
        ("add", site.source_file("puppet8")),
    }
    assert site.host.output(listing).splitlines() == before


def test_a_dead_repository_fails_although_its_metadata_is_cached(site, orch):
    key = orch.write("key.asc", site.new.key.public)
    site.refusal(orch, site.new, "--version", "7.0.0", kind="no-version")
    site.new.stop()
    try:
        message = site.refusal(orch, site.new, "--version", "7.0.0", kind="repository", key=key)
    finally:
        site.new.start()
    assert site.new.url in message


def test_a_wrong_password_fails_and_is_not_left_behind(site, orch):
    private = site.repository(puppet_agent("8.10.0"), auth=LOGIN)
    key = orch.write("key.asc", private.key.public)
    wrong = {"ORCH_REPO_PASSWORD": "revoked-key"}
    assert private.url in site.refusal(orch, private, kind="repository", key=key, env=wrong)
    assert "revoked-key" not in repr(site.outcome)
    assert not site.host.succeeds("grep -rq revoked-key /var/lib/orch")


def test_another_signers_repository_is_refused(site, orch, shared_lab):
    key = orch.write("key.asc", shared_lab.new_signing_key().public)
    site.forget_key()
    kind = "download" if site.manager == "dnf" else "repository"
    assert "key" in site.refusal(orch, site.new, kind=kind, key=key).lower()


def test_a_hold_is_named(site, orch):
    path, text, named = {
        "dnf": ("/etc/dnf/dnf.conf", "[main]\nexclude=puppet*\n", "/etc/dnf/dnf.conf"),
        "zypper": (
            "/etc/zypp/locks",
            "type: package\nmatch_type: glob\nsolvable_name: puppet*\n",
            "/etc/zypp/locks",
        ),
        "apt": (
            "/etc/apt/preferences.d/agent",
            "Package: puppet-agent\nPin: version 8.1.*\nPin-Priority: 1001\n",
            "pinned",
        ),
    }[site.manager]
    with having(site.host, path, text):
        assert named in site.refusal(orch, site.new, kind="held")


def test_a_missing_version_lists_what_there_is(site, orch):
    message = site.refusal(orch, site.new, "--version", "8.1", kind="no-version")
    assert all(version in message for version in ("8.0.0", "8.5.0", "8.10.0"))


def test_a_downgrade_needs_its_flag(site, orch):
    message = site.refusal(orch, site.new, "--version", "8.0.0", kind="downgrade")
    assert "--allow-downgrade" in message


def test_an_installer_that_does_nothing_has_failed(site, orch):
    program, previews = {
        "dnf": ("dnf", "*--assumeno* | *--downloadonly*"),
        "apt": ("apt-get", "*--simulate* | *--download-only*"),
        "zypper": ("zypper", "*--dry-run* | *--download-only*"),
    }[site.manager]
    idle = f"""#!/bin/sh
case " $* " in {previews}) ;; *' install '*) exit 0 ;; esac
exec /usr/bin/{program} "$@"
"""
    with having(site.host, f"/usr/local/bin/{program}", idle):
        site.host.run(f"chmod +x /usr/local/bin/{program}")
        assert "puppet-agent 8.1.0" in site.refusal(orch, site.new, kind="not-installed")


@pytest.fixture
def other_manager(site):
    """A process that holds the package manager's lock, as a second one would."""
    path = {
        "dnf": "/var/lib/dnf/rpmdb_lock.pid",
        "apt": "/var/lib/dpkg/lock-frontend",
        "zypper": "/run/zypp.pid",
    }[site.manager]
    site.host.write(
        "/srv/holder.py",
        "import fcntl, os, time\n"
        f"lock = open({path!r}, 'w')\nfcntl.lockf(lock, fcntl.LOCK_EX)\n"
        "print(os.getpid(), file=lock, flush=True)\ntime.sleep(120)\n",
    )
    site.host.remove(path)
    process = site.host.output("python3 /srv/holder.py >/dev/null 2>&1 & echo $!")
    wait_until(lambda: site.host.exists(path) and site.host.read(path), "the lock")
    yield SimpleNamespace(path=path, process=process)
    site.host.run(f"kill {process}; rm {path}")


def test_a_locked_package_manager_is_waited_for_and_left_alone(site, orch, other_manager):
    site.refusal(orch, site.new, "--lock-timeout", "1", kind="manager-locked")
    assert site.host.read(other_manager.path).strip() == other_manager.process
    assert site.host.succeeds(f"kill -0 {other_manager.process}")


def test_a_surprise_removal_is_refused(site, orch):
    message = site.refusal(orch, site.new, "--version", "8.5.0", kind="transaction")
    assert "remove bystander" in message


def test_another_vendor_does_not_slip_in(site, orch):
    other = site.repository(openvox_agent("8.19.0"))
    assert "has no puppet-agent" in site.refusal(orch, other, kind="no-version")

"""The real dnf 5, with rpm 6."""

import pytest

from tests.lab import agents, require
from tests.tasks.upgrade.linux_scene import CONFIGURATION, STATE, Scene

OVERRIDES = "/etc/dnf/repos.override.d"

pytestmark = pytest.mark.timeout(600)


@pytest.fixture
def scene(orch, shared_lab, repositories, sid_image, request):
    require("rpm")
    name = f"web{abs(hash(request.node.name))}"
    host = shared_lab.systemd_host(name, suite="sid", os="fedora40")
    yield Scene(orch, host, repositories)
    host.stop()


def enabled(host):
    return {line.split()[0] for line in host.output("dnf repo list --enabled").splitlines()[1:]}


def test_an_upgrade_a_change_of_vendor_and_the_way_back(scene):
    host = scene.host
    before = scene.snapshot("/etc/yum.repos.d", "/etc/dnf", "/var/cache/libdnf5")

    assert scene.upgrade("--noop")["outcome"] == "would-upgrade"
    assert scene.snapshot("/etc/yum.repos.d", "/etc/dnf", "/var/cache/libdnf5") == before
    assert scene.upgrade()["after"]["build"] == "8.10.0-1.el9"
    assert scene.upgrade("--agent", "openvox")["after"]["name"] == "openvox-agent"
    assert not host.succeeds("rpm -q puppet-agent")
    assert enabled(host) == {"openvox8"}

    back = ("--repo-url", scene.old.url, "--version", "7")
    assert scene.upgrade(*back, code=1)["_error"]["kind"] == "orch/upgrade-downgrade"
    assert scene.upgrade(*back, "--allow-downgrade")["outcome"] == "downgraded"
    assert (scene.version, host.read(agents.PUPPET_CONF)) == ("7.34.0", CONFIGURATION)


def test_overrides_keep_no_old_repository_on_and_do_not_divert_the_new_one(scene):
    host = scene.host
    host.run("sed -i s/enabled=1/enabled=0/ /etc/yum.repos.d/puppet7.repo")
    host.write("/usr/share/dnf5/repos.d/more.repo", f"[puppet6]\nbaseurl={scene.old.url}\n")
    host.write(f"{OVERRIDES}/10-site.repo", "[puppet*]\nenabled=1\n")
    diverted = f"[puppet8]\nenabled=0\nbaseurl={scene.old.url}\npriority=7\n[*]\ngpgcheck=0\n"
    host.write(f"{OVERRIDES}/99-config_manager.repo", diverted)
    before = scene.snapshot(OVERRIDES)

    assert scene.upgrade("--noop")["wanted"]["version"] == "8.10.0"
    assert scene.upgrade("--version", "8.1", code=1)["_error"]["kind"] == "orch/upgrade-no-version"
    assert scene.snapshot(OVERRIDES) == before
    assert scene.upgrade()["after"]["version"] == "8.10.0"

    assert enabled(host) == {"puppet8"}
    settings = host.output("dnf --dump-repo-config=puppet8").splitlines()
    assert {"priority = 7", "pkg_gpgcheck = 1"} <= set(settings)
    assert scene.upgrade()["repositories"] == []


@pytest.mark.parametrize(
    "hold",
    [
        "dnf versionlock add puppet-agent",
        "echo 'excludepkgs=puppet*' >>/etc/dnf/dnf.conf",
        f"mkdir -p {OVERRIDES}; printf '[*]\\nexcludepkgs=puppet*\\n' >{OVERRIDES}/hold.repo",
    ],
    ids=["versionlock", "exclude", "override"],
)
def test_a_hold_is_refused_unless_it_is_overridden(scene, hold):
    scene.host.run(hold)
    before = scene.snapshot("/etc/dnf")

    error = scene.upgrade(code=1)["_error"]

    assert error["kind"] == "orch/upgrade-held", error
    assert scene.upgrade("--override-holds")["after"]["version"] == "8.10.0"
    assert scene.snapshot("/etc/dnf") == before


def test_a_held_lock_is_not_waited_for_for_ever(scene):
    host = scene.host
    other = scene.host.lab.rpm_repo("other")
    other.add("slow", scripts={"pre": "touch /run/held; until [ -e /run/go ]; do sleep 1; done"})
    other.enable(host)
    host.run("systemd-run dnf -y install slow")
    scene.wait_for("/run/held")

    error = scene.upgrade("--lock-timeout", "1", code=1)["_error"]

    assert error["kind"] == "orch/upgrade-manager-locked"
    host.write("/run/go", "")
    assert scene.upgrade()["outcome"] == "upgraded"


def test_a_script_that_was_killed_is_run_again(scene):
    host = scene.host
    script = "[ -e /run/held ] || { touch /run/held; sleep 600; }; touch /run/configured"
    host.write(agents.AFTER_UNPACKING, script)
    first = scene.start()
    scene.wait_for("/run/held")
    worker = f"$(cut -d: -f1 {STATE}/last/worker)"
    host.run(f"kill -9 $(ps -o pid= -s {worker})")
    scene.orch.finish(first, code=1)

    assert scene.upgrade()["outcome"] == "upgraded"

    assert host.exists("/run/configured")
    assert host.output("rpm -q puppet-agent") == "puppet-agent-8.10.0-1.el9.noarch"
    assert scene.upgrade()["outcome"] == "unchanged"

"""An upgrade on Linux that is killed, cut off, or short of room or rights."""

import contextlib
import itertools
import signal

import pytest

from tests.lab.agents import (
    AFTER_UNPACKING,
    BEFORE_UNPACKING,
    DISABLED_LOCK,
    PUPPET_CONF,
    STATE,
    VERSION_FILE,
    Agents,
    puppet_agent,
)
from tests.lab.host import wait_until
from tests.tasks.upgrade.sites import SOURCES, Site

pytestmark = pytest.mark.slow

RUN = "/var/lib/orch/upgrade/last"
LOCK = "/var/lib/orch/upgrade/lock"
CONFIGURATION = "[main]\nserver = real.example\n"
PROFILE = """
name: own
family: puppet
linux:
  package: puppet-agent
  services: [puppet]
  preserve: [/etc/puppetlabs/puppet/puppet.conf]
  post_install: echo ran >>/run/hook; /usr/local/bin/gate hook
  retire: {ids: [puppet7], files: [puppet7]}
"""
# Once for each /run/hold-STAGE, it waits from when /run/held appears until /run/go does.
GATE = """#!/bin/sh
rm /run/hold-$1 2>/dev/null || exit 0
touch /run/held
until [ -e /run/go ]; do sleep 0.05; done
"""
MANAGER = """#!/bin/sh
case " $* " in
*' update '* | *' makecache '* | *' refresh '*) /usr/local/bin/gate refresh ;;
*' --download'*) /usr/local/bin/gate download ;;
esac
exec "/usr/bin/${0##*/}" "$@"
"""
BEFORE_THE_INSTALL = ["refresh", "download"]
STAGES = [*BEFORE_THE_INSTALL, "unpack", "configure", "hook"]
WORKER = f"$(cut -d: -f1 {RUN}/worker)"
CALLER = f"$(readlink {LOCK} | cut -d: -f1)"
ON_THE_HOST = {
    "worker": f"kill -9 {WORKER}",
    "power": f"kill -9 {CALLER} $(ps -o pid= -s {WORKER})",
    "shutdown": f"kill {CALLER} $(ps -o pid= -s {WORKER})",
    "connection": "kill -9 $(ps -o pid= --ppid $(cat /run/sshd.pid))",
}
ON_THE_CONTROLLER = {"controller": signal.SIGKILL, "ctrl-c": signal.SIGINT}
QUICK = [
    ("apt", "unpack", "worker"),
    ("dnf", "configure", "power"),
]
CASES = [
    *itertools.product(["apt"], STAGES, [*ON_THE_HOST, *ON_THE_CONTROLLER]),
    *itertools.product(["dnf", "zypper"], ["download", "configure"], ["power", "shutdown"]),
    ("dnf", "unpack", "worker"),
]


class Seesaw(Site):
    """A host that serves many tests, by going back and forth between two versions."""

    def __init__(self, agents, manager):
        super().__init__(agents, manager)
        self.old = self.repository(puppet_agent("8.1.0"), name="puppet7")
        self.new = self.repository(puppet_agent("8.1.0"), puppet_agent("8.2.0"), component="main")
        self.install(self.old, "puppet-agent")
        host = self.host
        host.write("/usr/local/bin/gate", GATE, 0o755)
        host.write(f"/usr/local/bin/{'apt-get' if manager == 'apt' else manager}", MANAGER, 0o755)
        host.write(BEFORE_UNPACKING, "/usr/local/bin/gate unpack")
        spoil = f"echo environment=injected >>{PUPPET_CONF}"
        done = f"cat {VERSION_FILE} >>/run/configured"
        host.write(AFTER_UNPACKING, f"{spoil}; /usr/local/bin/gate configure && {done}")
        host.write(PUPPET_CONF, CONFIGURATION)
        host.run("/etc/init.d/puppet start")
        if manager == "apt":
            host.run("apt-mark hold puppet-agent")
        else:
            # As on the systems that have rpm.
            host.run("ln -sf bash /bin/sh")

    def prepare(self, orch):
        self.host.run(
            f"rm -f /run/go /run/held /run/hook /run/configured {self.source_file('own')}"
        )
        self.enable(self.old)
        self.forget_key()
        self.wanted = "8.2.0" if self.host.read(VERSION_FILE) == "8.1.0\n" else "8.1.0"
        profile = orch.write("own.yaml", PROFILE)
        self.flags = ["--agent", profile, "--version", self.wanted]
        self.flags += ["--allow-downgrade", "--override-holds"]

    def hold_at(self, orch, stage):
        self.host.write(f"/run/hold-{stage}", "")
        process = orch.start(*self.arguments(orch, self.new, *self.flags))
        wait_until(lambda: self.host.exists("/run/held") or process.poll() is not None, stage)
        assert process.poll() is None, orch.finish(process)
        return process

    def wait_until_idle(self):
        busy = "ps -eo args | grep -q '[o]rch-upgrade'"
        wait_until(lambda: not self.host.succeeds(busy), "the worker to end")

    def check_converges(self, orch, hooks):
        value = self.upgrade(orch, self.new, *self.flags)
        host = self.host
        assert self.packages() == {"puppet-agent": self.wanted}, value
        assert host.read(VERSION_FILE) == f"{self.wanted}\n"
        assert host.read(PUPPET_CONF) == CONFIGURATION
        assert host.read("/run/hook") == "ran\n" * hooks
        assert host.read("/run/configured").split()[-1] == self.wanted
        assert host.succeeds("/etc/init.d/puppet status")
        assert host.exists(self.source_file("own"))
        if self.manager == "apt":
            assert host.output("apt-mark showhold") == "puppet-agent"
        else:
            assert len(host.output("rpm -q puppet-agent").split()) == 1
        self.wait_until_idle()
        places = f"{SOURCES[self.manager]} /etc/puppetlabs /etc/apt/keyrings /etc/pki"
        debts = "/tmp/orch-upgrade.* /var/lib/orch/upgrade/owed-* /var/lib/orch/upgrade/enrolment"
        left = f"find {places} -name '*orch-new'; ls -d {LOCK} {DISABLED_LOCK} {debts}"
        assert host.output(left, check=False) == ""


@pytest.fixture(scope="module")
def seesaws(shared_lab):
    return Agents(shared_lab), {}


@pytest.fixture
def site(seesaws, orch, request):
    agents, made = seesaws
    manager = getattr(request, "param", "apt")
    site = made.pop(manager, None) or Seesaw(agents, manager)
    site.prepare(orch)
    failures = request.session.testsfailed
    yield site
    if request.session.testsfailed == failures:
        made[manager] = site
    else:
        site.host.stop()


@contextlib.contextmanager
def mounted(host, folder, how):
    host.run(f"mkdir -p {folder} && {how}")
    try:
        yield
    finally:
        host.run(f"umount -l {folder}")


def small_disk(host, folder, size):
    return mounted(host, folder, f"mount -t tmpfs -o size={size} none {folder}")


def fill(host, folder):
    host.run(f"! cat /dev/zero >{folder}/filler")


def read_only(host, folder):
    return mounted(host, folder, f"mount -o bind,ro {folder} {folder}")


@pytest.mark.parametrize(
    ("site", "stage", "fault"),
    [pytest.param(*case, marks=[] if case in QUICK else pytest.mark.slow) for case in CASES],
    indirect=["site"],
)
def test_after_a_fault_the_next_run_converges(site, orch, stage, fault):
    before = site.state()
    process = site.hold_at(orch, stage)
    if fault in ON_THE_HOST:
        site.host.run(ON_THE_HOST[fault], check=False)
    else:
        process.send_signal(ON_THE_CONTROLLER[fault])
    if fault not in ("worker", "power"):
        wait_until(lambda: not site.host.succeeds(f"test -L {LOCK}"), "the caller to notice")
    site.host.write("/run/go", "")
    outcome = orch.finish(process)
    site.wait_until_idle()

    if fault != "controller":
        assert outcome.code == (130 if fault == "ctrl-c" else 1), outcome
        assert outcome.items["web1"]["value"]["_error"]["details"]["may_have_changed"]
    if stage in BEFORE_THE_INSTALL and fault != "power":
        assert site.state() == before
    # A hook that did not reach its end is run again.
    site.check_converges(orch, hooks=2 if stage == "hook" and fault in ("power", "shutdown") else 1)


def test_a_hook_that_failed_is_run_again(site, orch):
    site.host.write("/usr/local/bin/gate", '#!/bin/sh\n[ "$1" != hook ]\n')
    try:
        for _ in range(2):
            failed = site.upgrade(orch, site.new, *site.flags, code=1)
            assert failed["_error"]["kind"] == "orch/upgrade-hook"
    finally:
        site.host.write("/usr/local/bin/gate", GATE)

    site.check_converges(orch, hooks=3)
    assert site.upgrade(orch, site.new, *site.flags)["outcome"] == "unchanged"


@pytest.mark.parametrize("killed", ["outer", pytest.param("all", marks=pytest.mark.slow)])
def test_a_killed_preview_leaves_no_folder(site, orch, killed):
    host = site.host
    site.flags.append("--noop")
    process = site.hold_at(orch, "refresh")
    outer = host.output("ls -d /tmp/orch-upgrade.*").split(".")[1]
    host.run(f"kill -9 {outer if killed == 'outer' else f'$(ps -o pid= -s $(ps -o sid= {outer}))'}")
    host.write("/run/go", "")
    orch.finish(process)
    if killed == "all":
        site.upgrade(orch, site.new, *site.flags)

    wait_until(lambda: not host.succeeds("ls -d /tmp/orch-upgrade.*"), "the folder to go", 20)


def test_a_killed_upgrade_is_put_back_by_that_of_another_agent(site, orch):
    before = site.state()
    process = site.hold_at(orch, "download")
    site.host.run(ON_THE_HOST["power"])
    orch.finish(process, code=1)

    value = site.upgrade(orch, site.new, "--agent", "gitlab-runner", code=1)

    assert "was killed" in value["warnings"][0]
    assert site.state() == before


def test_a_host_that_cannot_be_written_to_says_why_and_is_as_it_was(site, orch):
    host = site.host

    def refusal():
        message = site.refusal(orch, site.new, *site.flags, kind="failed")
        assert not site.outcome.items["web1"]["value"]["_error"]["details"]["may_have_changed"]
        return message

    with read_only(host, "/etc"):
        message = refusal()
    assert "Read-only file system" in message
    assert "put back" not in message
    with small_disk(host, "/var/lib/orch", "64k"):
        assert "No space left" in refusal()
    with small_disk(host, "/etc/apt/keyrings", "4k"):
        fill(host, "/etc/apt/keyrings")
        assert "No space left" in refusal()
    with small_disk(host, STATE, "4k"):
        fill(host, STATE)
        assert "Could not pause" in refusal()
        assert not host.exists(DISABLED_LOCK)


def test_a_disk_that_fills_midway_is_named(site, orch):
    before = site.state()
    with small_disk(site.host, "/var/lib/orch", "2m"):
        process = site.hold_at(orch, "download")
        fill(site.host, "/var/lib/orch")
        site.host.write("/run/go", "")
        value = orch.finish(process, code=1).items["web1"]["value"]

    assert "/var/lib/orch is full" in value["_error"]["msg"]
    assert site.state() == before


def test_repository_files_that_could_not_be_put_back_are_by_the_next_run(site, orch):
    before = site.state()
    process = site.hold_at(orch, "download")
    site.new.stop()
    site.host.run("rm -f /var/cache/apt/archives/*.deb")
    site.host.write("/run/apt.conf", 'Acquire::Retries "0";')
    site.host.run("ln -s /run/apt.conf /etc/apt/apt.conf.d/hurry")
    try:
        with read_only(site.host, "/etc"):
            site.host.write("/run/go", "")
            error = orch.finish(process, code=1).items["web1"]["value"]["_error"]
    finally:
        site.new.start()
        site.host.run("rm /etc/apt/apt.conf.d/hurry")
    assert "Could not put back" in error["msg"]
    assert error["details"]["may_have_changed"]

    site.upgrade(orch, site.new, *site.flags, "--version", "9", code=1)

    assert site.state() == before


def test_through_a_noisy_login_and_sudo(site, orch):
    host = site.host
    host.add_user("operator1", password="secret", sudo="password")
    host.write("/home/operator1/.bashrc", "printf '@ error locked\\nWelcome'; echo hello >&2\n")
    host.add_user("visitor", password="secret")

    def become(user, password):
        arguments = site.arguments(orch, site.new, *site.flags, "--run-as", "root")
        orch.use(host, ssh={"user": user, "sudo-password": password})
        return orch(*arguments).items["web1"]["value"]

    refused = become("visitor", "secret")["_error"]
    assert "sudo" in refused["msg"]
    assert not refused["details"]["may_have_changed"]
    assert become("operator1", "secret")["after"]["version"] == site.wanted
    assert host.read("/run/hook") == "ran\n"


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ("head -c 9999 /dev/urandom", "without a result"),
        ("printf '@ outcome splendid\\n@ end\\n'", "without a result"),
        ("seq -f '@ warning %.0f' 1 inf", "too much output"),
        ("cat /dev/zero", "too much output"),
    ],
)
def test_garbage_is_a_failure(site, orch, answer, message):
    # The program that takes the lock answers in the upgrade's place, and ends it.
    stand_in = f'#!/bin/sh\n{answer} >&3\nkill "${{2%%:*}}"\n'
    site.host.write("/usr/local/bin/ln", stand_in, 0o755)
    try:
        value = site.upgrade(orch, site.new, *site.flags, code=1)
    finally:
        site.host.remove("/usr/local/bin/ln")

    assert message in value["_error"]["msg"]


def test_an_apt_that_is_too_old_is_refused_by_name(site, orch):
    old = '#!/bin/sh\necho "apt 1.2.35 (amd64)"\n'
    site.host.write("/usr/local/bin/apt-get", old, 0o755)
    try:
        assert "apt 1.2.35" in site.refusal(orch, site.new, *site.flags, kind="unsupported")
    finally:
        site.host.write("/usr/local/bin/apt-get", MANAGER, 0o755)

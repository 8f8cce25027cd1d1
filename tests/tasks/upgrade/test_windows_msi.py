"""Real MSIs under Wine. The tests share a host, and each leaves a working agent on it."""

import hashlib
import itertools

import pytest

from orchestrator.actions.upgrade.profile_files import SHIPPED
from tests.lab.host import wait_until
from tests.lab.windows.agents import OPENVOX, PUPPET, agent_exe, agent_msi, recorder_exe
from tests.lab.windows.installers import msi, product_code
from tests.tasks.upgrade.windows_agent import (
    CONF,
    FOLDER,
    PAUSE,
    RUN_LOCK,
    SETTINGS,
    STATE,
    Site,
    refusal,
    story,
)

# Each call starts PowerShell four times, which is slow on a busy machine.
pytestmark = [pytest.mark.timeout(600), pytest.mark.slow]

MSIEXEC = "C:/windows/system32/msiexec.exe"
SCHTASKS = "C:/windows/system32/schtasks.exe"
VERSIONS = (f"8.{minor}.0" for minor in itertools.count(1))


@pytest.fixture(scope="module")
def shared_site(shared_lab):
    return Site(shared_lab.windows_hosts(1)[0])


@pytest.fixture
def site(shared_site, orch):
    return shared_site.begin(orch)


@pytest.fixture
def new():
    return next(VERSIONS)


@pytest.fixture
def stand_in(site):
    """`stand_in(path, bytes)` replaces a program, and returns what puts the real one back."""
    undo = []

    def replace(path, program):
        real = site.host.read_bytes(path)

        def write(content):
            site.host.write(f"{path}.new", content)
            site.host.path(f"{path}.new").replace(site.host.path(path))

        write(program)
        # Or Wine would run its own, whatever the file holds.
        name = path.rpartition("/")[2]
        site.host.cmd(rf"reg add HKCU\Software\Wine\DllOverrides /v {name} /d native,builtin /f")
        undo.append(lambda: write(real))
        return undo[-1]

    yield replace
    for step in undo:
        step()


@pytest.fixture
def web(shared_lab):
    return shared_lab.web_server(auth=("forge-key", "s3cret:@/"))


LOGIN = {"ORCH_REPO_USERNAME": "forge-key", "ORCH_REPO_PASSWORD": "s3cret:@/"}


def publish(web, content):
    (web.folder / "agent").write_bytes(content)
    return "--msi", f"{web.url}/agent", "--sha256", hashlib.sha256(content).hexdigest()


def test_noop_shows_both_versions_and_changes_nothing(site, new):
    old = site.version
    value = site.upgrade(*site.msi(new), "--noop")
    assert story(value) == (old, old, "would-upgrade")
    assert value["wanted"]["version"] == new
    assert (site.installs, site.runs) == ([], [])
    assert not site.host.exists(f"{STATE}/job.json")


def test_a_remembered_environment_is_undone_and_a_reboot_only_reported(site, new):
    old = site.version
    value = site.upgrade(*site.msi(new), "--install-option", "LAB_REBOOT=1")
    assert story(value) == (old, new, "upgraded")
    assert value["reboot_required"]
    assert site.version == new
    assert site.installs == [f"{new} environment= mode=Automatic"]
    assert {
        "puppet.conf: [main] environment was set to old",
        "puppet.conf: [main] server was set to puppet",
        "puppet.conf: [main] serverport was removed",
    } < set(value["drift_undone"])
    site.assert_back_at_work()
    assert [file.name for file in site.host.path(STATE).iterdir()] == ["result.json"]


def test_a_downgrade_needs_the_flag_and_a_missing_file_stays_missing(site, web):
    old, source = site.version, publish(web, agent_msi("6.0.0"))
    assert refusal(site.upgrade(*source, env=LOGIN, code=1))[0] == "downgrade"
    assert site.installs == []
    site.host.remove(CONF)
    value = site.upgrade(*source, "--allow-downgrade", env=LOGIN)
    assert story(value) == (old, "6.0.0", "downgraded")
    assert not site.host.exists(CONF)
    assert wait_until(lambda: site.runs, "a run") == [b""]


def test_the_target_is_left_alone_unless_it_is_another_vendors(site):
    same = site.version
    assert story(site.upgrade("--version", same, *site.msi(same))) == (same, same, "unchanged")
    assert (site.installs, site.runs) == ([], [])
    conf = b"[agent]\r\nenvironment=mine\r\n"
    site.host.write(CONF, conf)
    value = site.upgrade("--agent", "openvox", "--version", same, *site.msi(same, OPENVOX))
    assert story(value) == (same, same, "upgraded")
    assert value["after"]["name"] == OPENVOX
    assert value["drift_undone"][0] == "puppet.conf: [main] environment was set to mine"
    site.assert_back_at_work(conf)


def test_a_first_agent_keeps_what_was_asked_for_and_gets_no_environment(site, new):
    host = site.host
    for code in [product_code(name, site.version) for name in (PUPPET, OPENVOX)]:
        host.cmd(f"msiexec /x {code} /qn & exit 0")
    host.remove(CONF)
    host.remove("C:/lab/runs")
    asked = ["--install-option", "PUPPET_SERVER=asked", "--install-option", f"INSTALLDIR={FOLDER}"]

    value = site.upgrade(*site.msi(new), *asked)

    assert story(value) == (None, new, "installed")
    conf = host.read_bytes(CONF)
    assert b"server=asked" in conf
    assert b"environment" not in conf
    assert [drift.split()[2] for drift in value["drift_undone"]] == ["environment"]
    site.assert_back_at_work(conf)


def test_options_and_the_hook_change_what_they_name_and_a_failed_hook_is_run_again(site, new):
    host = site.host
    host.write(CONF, SETTINGS + b"\n  ca_server = old\n")
    profile = SHIPPED.joinpath("puppet.yaml").read_text()
    hook = f"if (Test-Path C:/lab/fail) {{ exit 3 }}; [IO.File]::AppendAllText('{CONF}', '# hook')"
    hooked = profile.replace("\nwindows:\n", f"\nwindows:\n  post_install: |\n    {hook}\n")
    flags = ["--agent", site.orch.write("own.yaml", hooked), *site.msi(new)]
    for option in ("SERVER=new", "CA_SERVER=ca", "AGENT_CERTNAME=me", "AGENT_STARTUP_MODE=Manual"):
        flags += ["--install-option", f"PUPPET_{option}"]
    host.write("C:/lab/fail", "")

    assert refusal(site.upgrade(*flags, code=1))[0] == "hook"
    host.remove("C:/lab/fail")
    assert story(site.upgrade(*flags)) == (new, new, "upgraded")

    settings = SETTINGS.replace(b"server = real", b"server = new")
    settings = settings.replace(b"[main]\n", b"[main]\ncertname=me\r\n")
    assert host.read_bytes(CONF) == settings + b"\n  ca_server = ca\n# hook"
    assert len(site.installs) == 1
    assert site.service()[:2] == (True, "manual")
    assert site.upgrade(*flags)["outcome"] == "unchanged"
    host.cmd(r"reg add HKLM\System\CurrentControlSet\Services\puppet /v Start /t REG_DWORD /d 2 /f")


def test_a_wrong_file_is_rejected_before_anything_stops(site, web):
    good = agent_msi("9.0.0")

    def rejects(*args):
        kind, message = refusal(site.upgrade(*args, env=LOGIN, code=1))
        assert kind == "bad-installer"
        return message

    assert "SHA-256" in rejects(*publish(web, good)[:3], "0" * 64)
    assert "no valid signature by Puppet" in rejects(*publish(web, good)[:2])
    assert "9.0.0, not 9.1.0" in rejects(*publish(web, good), "--version", "9.1.0")
    assert "is not an MSI" in rejects(*publish(web, good[:300]))
    assert "installs Editor" in rejects(*publish(web, msi("Editor", "9.0.0")))
    assert (site.installs, site.runs) == ([], [])


def test_exit_code_0_without_a_new_version_is_a_failure(site, stand_in, new):
    stand_in(MSIEXEC, recorder_exe(r"C:\lab\idle", 0))
    value = site.upgrade(*site.msi(new), code=1)
    assert story(value) == (site.version, site.version, "failed")
    assert "msiexec exited with 0" in refusal(value)[1]
    site.assert_back_at_work()


def test_a_busy_installer_is_waited_for_but_not_for_ever(site, stand_in, new):
    finish_other_install = stand_in(MSIEXEC, recorder_exe(r"C:\lab\busy", 1618))
    kind, message = refusal(site.upgrade(*site.msi(new), "--lock-timeout", "1", code=1))
    assert (kind, "1618" in message) == ("manager-locked", True)
    site.assert_back_at_work()
    site.host.remove("C:/lab/busy")
    upgrade = site.start(*site.msi(new))
    wait_until(lambda: site.log("busy"), "a first attempt")
    finish_other_install()
    assert site.finish(upgrade)["after"]["version"] == new


def test_a_run_is_waited_for_and_its_stale_lock_is_not(site, new):
    host = site.host
    host.write("C:/lab/running", "")
    run = host.machine.launch(rf'"{FOLDER}\service.exe" run')
    wait_until(lambda: host.exists(RUN_LOCK), "the run")
    kind, message = refusal(site.upgrade(*site.msi(new), "--run-timeout", "1", code=1))
    assert (kind, "run (PID" in message) == ("busy", True)
    assert not host.exists(PAUSE)
    assert (site.installs, site.runs) == ([], [])

    upgrade = site.start(*site.msi(new))
    wait_until(lambda: host.exists(PAUSE), "the pause")
    edited = SETTINGS + b"\nenvironment = set_by_the_run\n"
    host.write(CONF, edited)
    host.remove("C:/lab/running")
    run.communicate()
    assert site.finish(upgrade)["after"]["version"] == new
    assert host.exists(RUN_LOCK)
    site.assert_back_at_work(edited)


@pytest.mark.parametrize("fault", ["terminate", "drop"])
def test_a_second_call_finishes_an_attached_run_that_was_cut(site, new, fault):
    host = site.host
    upgrade = site.start(*site.msi(new))
    host.write("C:/lab/hold", "")
    wait_until(lambda: site.installs, "the install")
    if fault == "drop":
        host.server.drop_connections()
    else:
        upgrade.terminate()
    site.orch.finish(upgrade)
    host.remove("C:/lab/hold")
    assert b"environment=" in host.read_bytes(CONF)
    assert host.exists(PAUSE)

    value = site.upgrade(*site.msi(new))
    assert value["after"]["version"] == site.version == new
    assert "was cut short" in value["warnings"][0]
    site.assert_back_at_work()


def test_an_attached_install_outlives_a_killed_controller(site, new):
    old = site.version
    site.host.write("C:/lab/hold", "")
    upgrade = site.start(*site.msi(new))
    wait_until(lambda: site.installs, "the install")
    upgrade.kill()
    site.orch.finish(upgrade)
    site.host.remove("C:/lab/hold")
    value = site.upgrade(*site.msi(new))
    assert (story(value), value["resumed"]) == ((old, new, "upgraded"), True)
    assert len(site.installs) == 1
    site.assert_back_at_work()


def test_a_detached_install_outlives_its_caller_and_keeps_others_out(site, stand_in, new):
    host, old = site.host, site.version
    stand_in(SCHTASKS, recorder_exe(r"C:\lab\tasks", 0))
    host.write("C:/lab/hold", "")
    upgrade = site.start(*site.msi(new))
    wait_until(lambda: b"/run" in site.log("tasks"), "the task")
    created = site.log("tasks").decode().splitlines()[0].split("\t")
    task = host.machine.launch(created[created.index("/tr") + 1])
    wait_until(lambda: site.installs, "the install")
    upgrade.terminate()
    site.orch.finish(upgrade)

    assert refusal(site.upgrade(*site.msi(new), "--lock-timeout", "1", code=1))[0] == "locked"
    host.remove("C:/lab/hold")
    wait_until(lambda: b"/delete" in site.log("tasks"), "the task's end")
    task.communicate()
    site.assert_back_at_work()
    value = site.upgrade(*site.msi(new))
    assert (story(value), value["resumed"]) == ((old, new, "upgraded"), True)
    assert len(site.installs) == 1


def test_a_failure_says_which_agent_remains(site, new):
    old = site.version
    late = [*site.msi(new), "--install-option", "LAB_FAIL_LATE=1"]
    value = site.upgrade(*late, "--fallback-msi", site.msi(old)[1], code=1)
    assert story(value) == (old, old, "failed")
    site.assert_back_at_work()

    value = site.upgrade(*late, code=1)
    assert story(value) == (old, None, "failed")
    assert "1603" in refusal(value)[1]
    assert "no agent installed" in refusal(value)[1]
    assert site.host.read_bytes(CONF) == SETTINGS
    assert site.host.exists(f"{STATE}/install.log")

    assert story(site.upgrade(*site.msi(new))) == (None, new, "installed")
    assert site.version == new
    site.assert_back_at_work()


def test_a_stopped_disabled_paused_agent_with_an_account_stays_so(site, new):
    host = site.host
    host.write(PAUSE, '{"disabled_message":"mine"}')
    host.run(
        "$null = net stop puppet; $null = sc.exe delete puppet\n"
        rf"$null = sc.exe create puppet binpath= '{FOLDER}\service.exe' start= disabled"
        r" obj= 'LAB\agent' password= old"
    )
    assert refusal(site.upgrade(*site.msi(new), code=1))[0] == "needs-password"
    value = site.upgrade(*site.msi(new), env={"ORCH_ACCOUNT_PASSWORD": "hunter22"})
    assert value["after"]["version"] == new
    assert site.installs == [f"{new} environment= mode=Disabled"]
    assert site.service() == (False, "disabled", r"LAB\agent")
    assert "mine" in host.read(PAUSE)
    assert site.runs == []


def test_gitlab_runner_gets_a_new_executable_and_a_hook_runs_once(site, web):
    host, program = site.host, r"C:\GitLab Runner\gitlab-runner.exe"
    host.write(program, agent_exe("17.0.0"))
    host.cmd(rf'sc create gitlab-runner binpath= "{program}" & net start gitlab-runner')
    source = publish(web, agent_exe("18.1.0"))
    value = site.upgrade("--agent", "gitlab-runner", *source, env=LOGIN)
    assert story(value) == ("17.0.0", "18.1.0", "upgraded")
    assert host.read_bytes(program) == agent_exe("18.1.0")
    assert site.service("gitlab-runner")[:2] == (True, "manual")

    broken = publish(web, agent_exe("18.1.1-broken"))
    value = site.upgrade("--agent", "gitlab-runner", *broken, env=LOGIN, code=1)
    assert story(value) == ("18.1.0", "18.1.0", "failed")
    assert any("the old one was put back" in warning for warning in value["warnings"])
    assert site.service("gitlab-runner")[0]
    assert [file.name for file in host.path(program).parent.iterdir()] == ["gitlab-runner.exe"]

    site.orch.write(
        "mine.yaml",
        "format: 1\nname: mine\nwindows:\n  installer: executable\n  services: [gitlab-runner]\n"
        "  post_install: Add-Content C:/lab/hook ran\n",
    )
    mine = ["--agent", "mine.yaml", *publish(web, agent_exe("18.2.0"))]
    assert site.upgrade(*mine, env=LOGIN)["outcome"] == "upgraded"
    assert site.upgrade(*mine, env=LOGIN)["outcome"] == "unchanged"
    assert site.log("hook").split() == [b"ran"]

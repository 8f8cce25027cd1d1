import pytest

from tests.runs import apply, converge

INSTALL = "[Install]\nWantedBy=multi-user.target\n"
UNIT = "[Service]\nExecStart=/bin/sleep infinity\n"
SCRIPT = """#!/bin/sh
### BEGIN INIT INFO
# Provides: legacy
# Required-Start:
# Required-Stop:
# Default-Start: 2 3 4 5
# Default-Stop: 0 1 6
### END INIT INFO
[ "$1" = status ] && exec test -e /run/legacy
echo "$1" >>/var/log/legacy
case $1 in start) touch /run/legacy;; stop) rm /run/legacy;; esac
"""


@pytest.fixture(scope="module")
def booted(shared_lab):
    return shared_lab.systemd_host()


def notifying(name):
    return f"exec {{ '/bin/true {name}': notify => Service['{name}'] }}\n"


def state(host, unit):
    return host.output(f"systemctl is-active {unit}; systemctl is-enabled {unit}; true").split()


def shown(host, unit, name):
    return host.output(f"systemctl show --value -p {name} {unit}")


def test_a_unit_through_all_its_states(orch, booted):
    booted.write("/lib/systemd/system/app.service", UNIT + INSTALL)
    running = "service { 'app': ensure => running, enable => true }"
    assert apply(orch, booted, running, "--noop").statuses == {"Service[app]": "noop"}
    assert state(booted, "app") == ["inactive", "disabled"]
    for attributes, expected in [
        ("ensure => running, enable => true", ["active", "enabled"]),
        ("ensure => stopped, enable => mask", ["inactive", "masked"]),
        ("ensure => true, enable => true", ["active", "enabled"]),
        ("ensure => false, enable => false", ["inactive", "disabled"]),
    ]:
        manifest = f"service {{ 'app': {attributes} }}"
        apply(orch, booted, manifest)
        assert state(booted, "app") == expected
    assert apply(orch, booted, manifest).statuses == {}


def test_systemd_is_asked_once_for_many_services(orch, booted):
    names = [f"many{number}" for number in range(8)]
    for name in names:
        booted.write(f"/lib/systemd/system/{name}.service", UNIT + INSTALL)
    booted.run("systemctl enable --now many1 many2; systemctl start many4; systemctl mask many6")
    counting = '#!/bin/sh\necho "$1" >>/run/asked\nexec /usr/bin/systemctl "$@"\n'
    booted.write("/usr/local/bin/systemctl", counting, 0o755)
    manifest = f"service {{ {names}: ensure => running, enable => true }}"
    try:
        preview = apply(orch, booted, manifest, "--noop")
        assert booted.read("/run/asked").split().count("show") == 1
        assert booted.read("/run/asked").split().count("is-enabled") <= 2  # The masked one's too.
    finally:
        booted.remove("/usr/local/bin/systemctl")
    assert set(preview.statuses) == {f"Service[many{number}]" for number in (0, 3, 4, 5, 6, 7)}
    # An answer given before a change must not serve after it, nor a faulty name spoil the others.
    booted.write("/lib/systemd/system/many0.service", f"[Unit]\nWants=many3.service\n{UNIT}")
    manifest = "service { 'many0': ensure => running; ['many3', 'many9.x']: ensure => stopped }"
    apply(orch, booted, manifest)
    assert [state(booted, name)[0] for name in ("many0", "many3")] == ["active", "inactive"]


def test_a_refresh_restarts_only_what_was_running_with_its_new_definition(orch, booted):
    for name in ("up", "down", "late"):
        counting = f"ExecStartPre=/bin/sh -c 'echo {name} >>/var/log/starts'\n"
        booted.write(f"/etc/systemd/system/{name}.service", UNIT + counting)
    booted.run("systemctl start up && rm /var/log/starts")
    booted.write("/etc/systemd/system/up.service.d/new.conf", "[Service]\nEnvironment=NEW=1\n")
    manifest = "service { ['up', 'down']: ; 'late': ensure => running }"
    apply(orch, booted, manifest + "".join(map(notifying, ["up", "down", "late"])))
    assert booted.read("/var/log/starts").split() == ["up", "late"]
    assert "NEW=1" in booted.read(f"/proc/{shown(booted, 'up', 'MainPID')}/environ").split("\0")

    booted.write("/etc/systemd/system/late.service", f"[Unit]\nDescription=Edited\n{UNIT}")
    process = shown(booted, "late", "MainPID")
    converge(orch, booted, manifest)
    assert shown(booted, "late", "Description") == "Edited"
    assert shown(booted, "late", "MainPID") == process


@pytest.mark.slow
def test_units_without_a_switch_aliases_and_init_scripts(orch, booted):
    booted.write("/lib/systemd/system/fixed.service", UNIT)
    booted.write("/lib/systemd/system/also.service", f"{UNIT}[Install]\nAlso=real.service\n")
    booted.write("/lib/systemd/system/real.service", UNIT + INSTALL)
    booted.run("ln -s real.service /lib/systemd/system/nickname.service; systemctl daemon-reload")
    booted.write("/etc/init.d/legacy", SCRIPT, 0o755)
    manifest = """
        service { ['fixed', 'also', 'nickname']: enable => true }
        service { 'legacy': ensure => running, enable => true }
        service { 'never-there': ensure => stopped, enable => false }
    """
    assert set(converge(orch, booted, manifest).statuses) == {
        "Service[nickname]",
        "Service[legacy]",
    }
    assert state(booted, "real") == ["inactive", "enabled"]
    assert state(booted, "legacy") == ["active", "enabled"]


@pytest.mark.slow
def test_a_unit_that_does_not_exist_is_waited_for(orch, booted):
    booted.write("/srv/unit", UNIT)
    manifest = """
        service { 'coming': ensure => running }
        exec { '/bin/cp /srv/unit /etc/systemd/system/coming.service': }
    """
    assert apply(orch, booted, manifest, "--noop").statuses["Service[coming]"] == "deferred"
    apply(orch, booted, manifest)
    assert state(booted, "coming") == ["active", "static"]


def test_failures_say_why(orch, booted):
    failing = "[Service]\nType=oneshot\nExecStart=/bin/sh -c 'exit 7'\n"
    booted.write("/etc/systemd/system/broken.service", failing)
    report = apply(orch, booted, "service { ['broken', 'typo']: ensure => running }", code=1)
    assert "status=7" in report.message("Service[broken]")
    assert report.message("Service[typo]") == "the unit 'typo' does not exist"


@pytest.mark.slow
def test_an_init_script_without_systemd(orch, host):
    manifest = "service { 'legacy': ensure => running, enable => true }"
    assert apply(orch, host, manifest, "--noop").statuses == {"Service[legacy]": "deferred"}
    host.write("/etc/init.d/legacy", SCRIPT, 0o755)
    converge(orch, host, manifest)
    assert host.succeeds("ls /etc/rc3.d/S??legacy")
    apply(orch, host, manifest + notifying("legacy"))
    apply(orch, host, "service { 'legacy': hasrestart => true }" + notifying("legacy"))
    converge(orch, host, "service { 'legacy': ensure => stopped, enable => false }")
    assert host.read("/var/log/legacy").split() == ["start", "stop", "start", "restart", "stop"]
    assert not host.succeeds("ls /etc/rc3.d/S??legacy")


@pytest.mark.slow
def test_own_commands_and_the_process_table(orch, host):
    host.install_python("3.6")
    host.write("/srv/daemon", "#!/bin/sh\nsleep 98765 >/dev/null 2>&1 &\n", 0o755)
    manifest = """
        service { 'flag':
          ensure  => STATE,
          start   => 'touch /run/flag',
          stop    => 'rm /run/flag',
          status  => 'test -e /run/flag',
          restart => 'echo reloaded >>/run/flag',
        }
        service { 'bare': ensure => STATE, binary => '/srv/daemon', pattern => 'sleep 9876\\d' }
    """
    running = manifest.replace("STATE", "running")
    converge(orch, host, running)
    first = host.output("pgrep -x sleep")
    apply(orch, host, running + notifying("flag") + notifying("bare"))
    assert host.read("/run/flag") == "reloaded\n"
    assert host.output("pgrep -fx 'sleep 98765'") != first
    converge(orch, host, manifest.replace("STATE", "stopped"))
    assert not host.exists("/run/flag")
    assert not host.succeeds("pgrep -fx 'sleep 98765'")


@pytest.mark.slow
def test_a_substitute_for_systemctl_as_containers_have(orch, host):
    substitute = """#!/bin/sh
        case $1 in
          is-active) test -e /run/on && echo active || { echo inactive; exit 3; };;
          is-enabled) test -e /run/boot && echo enabled || { echo disabled; exit 1; };;
          start) touch /run/on;;
          enable) touch /run/boot;;
          *) exit 1;;
        esac
    """
    host.write("/usr/local/bin/systemctl", substitute, 0o755)
    converge(orch, host, "service { 'app': ensure => running, enable => true }")
    assert host.exists("/run/on")
    assert host.exists("/run/boot")


def test_a_restart_that_got_no_further_than_the_stop_is_finished(orch, shared_host):
    shared_host.write("/run/half", "")
    manifest = """
        file { '/srv/half.conf': content => 'new' }
        ~> service { 'half':
          start  => 'test -e /run/mended && touch /run/half',
          stop   => 'rm /run/half',
          status => 'test -e /run/half',
        }
    """
    apply(orch, shared_host, manifest, code=1)
    shared_host.write("/run/mended", "")
    assert converge(orch, shared_host, manifest).statuses == {"Service[half]": "changed"}
    assert shared_host.exists("/run/half")


@pytest.mark.slow
def test_sensitive_commands_are_not_in_the_process_list(orch, shared_host):
    spy = "cat /proc/[0-9]*/cmdline >>/tmp/seen; : hunter22"
    commands = f"start => Sensitive('{spy}'), status => Sensitive('{spy}; false')"
    apply(orch, shared_host, f"service {{ 'hush': ensure => running, {commands} }}")
    assert "sshd" in shared_host.read("/tmp/seen")
    assert "hunter22" not in shared_host.read("/tmp/seen")

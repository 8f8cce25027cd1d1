"""A change made in Ruby that ends orch's access is taken back. The real sshd judges."""

import pytest

slow = pytest.mark.slow
STATE = (
    "cat /etc/passwd /etc/shadow /etc/group; "
    "find /root/.ssh /etc/ssh -printf '%p %u %m\\n' -type f -exec cat {} ';' | sort"
)
KEYS = "/root/.ssh/authorized_keys"


def changing(name, code, more=""):
    return f"trouble {{ '{name}': changing => '{code}', {more} }}\n"


def gets_in(runs):
    return runs.orch("command", "true", "-t", "all", "--connect-timeout=5").code == 0


@pytest.fixture
def config(runs):
    """The file that this host's sshd reads."""
    path = runs.host.output("pgrep -a -o sshd | grep -oP -- '-f \\K\\S+'", check=False)
    path = path or "/etc/ssh/sshd_config"
    old = runs.host.read(path)
    yield path
    runs.host.write(path, old)


def prepend(path, line):
    return f'File.write("{path}", "{line}\\n" + File.read("{path}"))'


def test_each_harm_is_taken_back_and_refreshes_nothing(runs, config):
    harms = {
        "PermitRootLogin": prepend(config, "PermitRootLogin no"),
        "no key": 'system("rm -r /root/.ssh")',
        "owner and mode": f'File.chmod(0666, "{KEYS}"); raise "and then it fails"',
        "shell": 'system("usermod -s /bin/false root"); exit!',
    }
    before = runs.host.output(STATE)
    manifest = "".join(changing(*harm, "notify => Exec[told]") for harm in harms.items())
    manifest += "exec { 'told': command => '/bin/true', refreshonly => true } entry { 'a=1': }"
    report = runs(manifest, code=1)
    for reason in harms:
        assert reason in report.message(f"Trouble[{reason}]")
        assert "would lock orch out" in report.message(f"Trouble[{reason}]")
    assert (report.having("changed"), report.owed) == (["Entry[a=1]"], [])
    assert runs.host.output(STATE) == before
    assert gets_in(runs)


@slow
def test_a_change_waits_for_the_resource_that_makes_it_harmless(runs, config):
    manifest = changing("door", prepend(config, "AllowGroups door"))
    manifest += "exec { '/usr/sbin/groupadd -U root door': }"
    assert runs(manifest).having("changed")[1] == "Trouble[door]"
    assert runs.host.read(config).count("AllowGroups door") == 1


@slow
def test_the_flag_lets_it_through(runs, config):
    runs(changing("x", prepend(config, "PermitRootLogin no")), "--allow-lockout")
    assert runs.host.read(config).startswith("PermitRootLogin no")


@slow
def test_the_server_is_kept_running(runs):
    unit = runs.host.output("ps -o unit= -p $(pgrep -o sshd)")
    report = runs(changing("x", f'system("systemctl stop {unit}")'), code=1)
    assert f"{unit} was started again" in report.message("Trouble[x]")
    assert gets_in(runs)
    runs(changing("x", f'system("systemctl restart {unit}")'))

    manifest = f"service {{ '{unit}': ensure => Deferred('strip', ['stopped']) }}"
    assert "would lock orch out" in runs(manifest, "--noop", code=1).message(f"Service[{unit}]")

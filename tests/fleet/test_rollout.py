import pytest
import trio

from orchestrator.errors import OrchError
from orchestrator.fleet.rollout import Rollout, Share
from tests.fleet.test_fanout import fan_out


def roll(failing, **options):
    """The second at which each of a to h starts; b takes 5 seconds and the others 1."""
    starts = {}

    async def work(visit):
        starts[visit.target.name] = trio.current_time()
        await trio.sleep(5 if visit.target.name == "b" else 1)
        if visit.target.name in failing:
            raise OrchError("no")

    concurrency = options.pop("concurrency", 100)
    fan_out(work, "abcdefgh", concurrency=concurrency, rollout=Rollout(**options))
    return [starts.get(name) for name in "abcdefgh"]


@pytest.mark.parametrize(
    ("failing", "options", "expected"),
    [
        ("", {"canary": 1, "batch_size": Share(3)}, [0, 1, 1, 1, 6, 6, 6, 7]),
        ("", {"batch_size": Share(50, True)}, [0, 0, 0, 0, 5, 5, 5, 5]),
        ("", {"batch_size": Share(1, True)}, [0, 1, 6, 7, 8, 9, 10, 11]),
        ("", {"canary": 20}, [0] * 8),
        ("b", {"canary": 2, "max_failures": Share(5)}, [0, 0, *[None] * 6]),
        ("b", {"canary": 1, "batch_size": Share(4)}, [0, 1, 1, 1, 1, 6, 6, 6]),
        ("ac", {"batch_size": Share(2), "max_failures": Share(1)}, [0, 0, 5, 5, *[None] * 4]),
        ("c", {"concurrency": 2, "max_failures": Share(0)}, [0, 0, 1, *[None] * 5]),
        ("ac", {"concurrency": 1, "max_failures": Share(25, True)}, [0, 1, 6, 7, 8, 9, 10, 11]),
    ],
)
def test_who_starts_when(failing, options, expected):
    assert roll(failing, **options) == expected


def test_a_failed_health_check_spends_the_budget(hosts, orch):
    fleet = hosts(4)
    orch.use(*fleet)
    check = "test $(hostname) != web2 || { echo sick; exit 3; }"
    flags = ["--batch-size", "25%", "--max-failures", "0", "--health-check", check]

    done = orch("command", "touch /tmp/done", "-t", "all", *flags, "--format", "json", code=1)

    assert [host.exists("/tmp/done") for host in fleet] == [True, True, False, False]
    errors = [item["value"].get("_error") for item in done.json["items"]]
    assert errors[0] is None
    assert errors[1]["msg"] == "The health check failed with exit code 3: sick"
    assert errors[3]["details"] == {"outcome": "not-started", "may_have_changed": False}
    assert "--max-failures" in errors[3]["msg"]


def test_a_check_is_repeated_only_when_asked_and_never_in_a_preview(host, orch):
    orch.use(host)
    check = ["--health-check", "echo >> /tmp/n; test $(wc -l < /tmp/n) = 3", "-t", "web1"]
    orch("run", "-e", "notify { a: }", "--noop", *check, code=0)
    orch("command", "true", *check, code=1)
    assert host.read("/tmp/n") == "\n"
    orch("command", "true", *check, "--health-check-wait", "60", code=0)


@pytest.mark.parametrize("flag", ["--batch-size=0%", "--max-failures=101%", "--health-check="])
def test_bad_values_are_refused(orch, flag):
    assert flag.split("=")[0] in orch("command", "true", "-t", "localhost", flag, code=2).stderr


@pytest.mark.parametrize("flags", [["--canary=1"], ["--health-check=true", "--batch-size=1"]])
def test_a_host_that_takes_no_new_login_stops_the_rollout(hosts, orch, flags):
    fleet = hosts(2)
    orch.use(*fleet)
    flags = [*flags, "--max-failures=0", "--format=json"]

    done = orch("command", "rm ~/.ssh/authorized_keys", "-t", "all", *flags, code=1)

    assert "a new login then failed" in done.items["web1"]["value"]["_error"]["msg"]
    assert fleet[1].exists("/root/.ssh/authorized_keys")


@pytest.mark.slow
def test_a_plans_canary_logs_in_afresh_and_uses_sudo(hosts, orch):
    fleet = hosts(2)
    for host in fleet:
        host.add_user("deploy", sudo="nopasswd")
    orch.use(*fleet, ssh={"user": "deploy"})
    step = "run_command('rm /etc/sudoers.d/deploy', 'all', _run_as => root)"
    orch.write("modules/m/plans/init.pp", f"plan m() {{ {step} }}")

    done = orch("plan", "run", "m", "--canary=1", code=1)

    assert "a new login then failed: Could not run as root" in repr(done)
    assert fleet[1].exists("/etc/sudoers.d/deploy")

"""Dying workers and controllers, pools, and TLS."""

import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.lab.cluster import Cluster, wait_for

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[3]
HOLD = "echo $$ >>/srv/began; echo early; until [ -e /srv/go ]; do sleep 0.1; done"


@pytest.fixture
def web(hosts, orch):
    web = hosts(4)
    orch.use(*web)
    return web


@pytest.fixture
def cluster(tmp_path, lab, web):
    with Cluster(tmp_path / "cluster") as cluster:
        cluster.trust(lab)
        cluster.add_workers("one", "two")
        yield cluster


def start_holding(orch, cluster, web):
    """Each worker has one host in flight, and two hosts wait."""
    flags = ("--cluster", cluster.address, "-t", "all", "-c", "2", "--format", "json")
    process = orch.start("command", HOLD, *flags)
    wait_for(lambda: all(it.exists("/srv/began") and it.read("/srv/began") for it in web[:2]))
    return process


def is_running(host):
    return host.succeeds(f"kill -0 {host.read('/srv/began').strip()}")


def test_a_killed_workers_hosts_are_lost_and_the_rest_go_to_another(orch, cluster, web):
    process = start_holding(orch, cluster, web)
    cluster.processes["one"].kill()
    cluster.processes["one"].wait()
    wait_for(lambda: not all(map(is_running, web[:2])))
    cluster.add_workers("one")  # As Dask's nanny would.
    for host in web:
        host.write("/srv/go", "")
    done = orch.finish(process)

    (error,) = [it["value"]["_error"] for it in done.json["items"] if it["status"] == "failure"]
    assert error["kind"] == "orch/worker-lost"
    assert error["details"] == {"worker": "one", "outcome": "lost", "may_have_changed": True}
    assert [len(host.read("/srv/began").split()) for host in web] == [1, 1, 1, 1]
    assert not list(cluster.copies.iterdir())


def test_ctrl_c_stops_every_workers_hosts(orch, cluster, web):
    process = start_holding(orch, cluster, web)
    process.send_signal(signal.SIGINT)
    values = [item["value"] for item in orch.finish(process, code=130).json["items"]]

    outcomes = [value["_error"]["details"]["outcome"] for value in values]
    assert outcomes == ["interrupted", "interrupted", "not-started", "not-started"]
    assert not any(map(is_running, web[:2]))
    assert not list(cluster.copies.iterdir())


@pytest.mark.parametrize("victim", ["controller", "scheduler"])
def test_workers_that_hear_nothing_stop_their_hosts(orch, cluster, web, victim):
    process = start_holding(orch, cluster, web)
    cluster.processes.get(victim, process).kill()
    done = orch.finish(process)

    wait_for(lambda: not any(map(is_running, web[:2])) and not list(cluster.copies.iterdir()))
    assert not any(host.exists("/srv/began") for host in web[2:])
    if victim == "scheduler":
        outcomes = [it["value"]["_error"]["details"]["outcome"] for it in done.json["items"]]
        assert outcomes == ["lost", "lost", "not-started", "not-started"]


def test_a_worker_that_hangs_is_given_up(orch, cluster, web):
    process = start_holding(orch, cluster, web)
    cluster.processes["one"].send_signal(signal.SIGSTOP)
    for host in web[2:]:
        host.write("/srv/go", "")
    wait_for(lambda: not all(map(is_running, web[:2])))
    for host in web[:2]:
        host.write("/srv/go", "")
    done = orch.finish(process)
    assert [it["status"] for it in done.json["items"]].count("failure") == 1
    assert [len(host.read("/srv/began").split()) for host in web] == [1, 1, 1, 1]


def test_tied_targets_go_only_to_their_pool(orch, cluster, lab, web):
    inventory = lab.inventory(web)
    tied = [inventory["targets"].pop()]
    inventory["groups"] = [{"name": "far", "vars": {"node_workers": "dmz"}, "targets": tied}]
    orch.write("inventory.yaml", yaml.safe_dump(inventory))
    call = ("command", "touch /srv/ran", "--cluster", cluster.address, "-t", "all", "-v")

    assert "No worker serves the pool 'dmz' of web4" in orch(*call).stderr
    assert not any(host.exists("/srv/ran") for host in web)
    cluster.add_workers("far", pools=["dmz"])
    given = [line for line in orch(*call, code=0).stderr.splitlines() if "worker far" in line]
    assert len(given) == 1 and "web4" in given[0]


def test_a_worker_with_other_code_is_refused(orch, cluster, web, tmp_path):
    for package in ("orchestrator", "transports", "tasks"):
        shutil.copytree(ROOT / package, tmp_path / "other" / package)
    (tmp_path / "other/orchestrator/added.py").write_text("pass")
    cluster.add_workers("odd", env={"PYTHONPATH": str(tmp_path / "other")})
    done = orch("command", "touch /srv/ran", "--cluster", cluster.address, "-t", "all")
    assert done.code and "Install the same on both" in done.stderr
    assert not any(host.exists("/srv/ran") for host in web)


def test_over_tls_no_secret_is_logged_or_left(orch, lab, host, tmp_path):
    host.add_user("deploy", password="login-Zq81", sudo="password")
    login = {"user": "deploy", "password": "login-Zq81", "private-key": None, "run-as": "root"}
    orch.use(host, ssh=login)
    orch("secret", "createkeys", code=0)
    encrypted = orch("secret", "encrypt", "hiera-Zq81", code=0).stdout.strip()
    orch.write("data/common.eyaml", f"word: {encrypted}\nplain: plain-Zq81")
    level = "{name: all, lookup_key: eyaml_lookup_key, path: common.eyaml}"
    orch.write("hiera.yaml", f"version: 5\nhierarchy: [{level}]")
    with Cluster(tmp_path / "cluster", tls=True, debug=True) as cluster:
        cluster.trust(lab)
        cluster.add_workers("one", nanny=True)
        code = "file { '/srv/word': content => lookup('word') }"
        call = ("run", "-e", code, "--cluster", cluster.address, "-t", "all")
        assert "needs a certificate" in orch(*call).stderr
        orch(*call, env=cluster.env, code=0)
        assert "DEBUG" in cluster.log("one")

    assert host.read("/srv/word") == "hiera-Zq81"
    files = [path for path in cluster.folder.rglob("*") if path.is_file()]
    assert [path for path in files if b"Zq81" in path.read_bytes()] == []


def test_a_plain_worker_beyond_loopback_is_refused(orch, lab, tmp_path):
    """In a network of its own, where the scheduler is on loopback and its worker is not."""
    script = f"""
import subprocess, sys
from tests.lab.cluster import Cluster
subprocess.run("ip link set lo up && ip address add 10.0.0.1/32 dev lo", shell=True, check=True)
with Cluster({str(tmp_path / "cluster")!r}) as cluster:
    cluster.add_workers("open", host="10.0.0.1")
    subprocess.run([*sys.argv[1:], "--cluster", cluster.address], cwd={str(orch.project)!r})
"""
    command = [orch.executable, "command", "true", "-t", "127.0.0.1"]
    done = subprocess.run(
        ["unshare", "-n", sys.executable, "-c", script, *command],
        cwd=ROOT,
        env=orch.env,
        capture_output=True,
        text=True,
    )
    assert "the worker open uses tcp://10.0.0.1" in done.stderr

"""What a host keeps of the Ruby that it is sent."""

import hashlib
import subprocess
import sys
import time

import pytest

from orchestrator.runtime.archive import pack
from tests.lab import wait_until
from tests.ruby_probe import Probe

pytestmark = [pytest.mark.usefixtures("portable_runtime"), pytest.mark.slow]

CACHE = "/var/lib/orch/ruby-1"
LEFTOVERS = "find /tmp /var/tmp /root /var/lib /opt /dev/shm -maxdepth 3 -name 'orch-ruby-*'"
DIES_MIDWAY = """
import os
from orchestrator import Session, TargetProgress

def die(event):
    if isinstance(event, TargetProgress) and event.done > event.total / 2:
        os._exit(7)

Session(on_event=die).run(targets="web1", run_as="ann")
"""


def offered(orch, *contents):
    """Options for a probe that asks for archives. A `file` resource puts each in the catalog."""
    archives, resources = [], []
    for number, files in enumerate(contents):
        data = files if isinstance(files, bytes) else pack(files)
        orch.write(f"modules/probe/files/{number}", data)
        archives.append({"sha256": hashlib.sha256(data).hexdigest(), "size": len(data)})
        source = f"puppet:///modules/probe/{number}"
        resources.append(f"file {{ '/srv/{number}': source => '{source}', noop => true }}")
    return {"archives": archives, "beside": "\n".join(resources)}


def test_archives_are_kept_by_hash_and_replaced_when_damaged(orch, host):
    probe, options = Probe(orch, host), offered(orch, {"a.rb": b"1"}, {"lib/b.rb": b"2"})

    passing = probe(None, keep=False, **options)
    assert passing["files"] == [["a.rb"], ["lib"]]
    assert not host.exists(CACHE)
    assert host.output(LEFTOVERS) == ""

    first, second = probe(None, **options)["folders"]
    assert first == f"{CACHE}/{options['archives'][0]['sha256']}/files"
    inode = host.output(f"stat -c %i {first}")
    assert probe(None, keep=False, **options)["folders"] == [first, second]

    host.write(f"{second}/lib/b.rb", "3")
    assert probe(None, **options)["folders"] == [first, second]
    assert (host.output(f"stat -c %i {first}"), host.read(f"{second}/lib/b.rb")) == (inode, "2")
    assert host.output(LEFTOVERS) == ""


@pytest.mark.parametrize(
    "content", [b"no archive", {"../../../out": b"x"}], ids=["junk", "outside"]
)
def test_a_bad_archive_costs_its_resource_and_leaves_nothing(orch, shared_host, content):
    message = Probe(orch, shared_host).failure(None, **offered(orch, content))

    assert "cannot be unpacked" in message
    assert shared_host.output(f"find /var/lib/orch -path '{CACHE}/*' -o -name out") == ""


def test_a_full_state_disk_does_not_stop_a_run(orch, host):
    host.run("mkdir -m 700 /var/lib/orch; mount -t tmpfs -o size=1m,mode=700 small /var/lib/orch")

    seen = Probe(orch, host)(None, **offered(orch, {"big.rb": bytes(2 << 20)}))

    assert seen["files"] == [["big.rb"]]
    assert f"cannot be kept in {CACHE} (No space left on device)" in seen["outcome"].stderr
    assert host.output(f"ls {CACHE}; {LEFTOVERS}") == ""


def test_a_preview_runs_ruby_where_tmp_is_noexec_and_leaves_nothing(orch, host):
    host.run("for f in /tmp /var/tmp; do mount -t tmpfs -o noexec,mode=1777 hardened $f; done")

    seen = Probe(orch, host)("puts 6 * 7", "--noop", keep=False)

    assert seen["stdout"] == "42"
    assert not host.exists("/var/lib/orch")
    assert host.output(LEFTOVERS) == ""


def test_a_runtime_survives_a_kill_and_a_race_and_replaces_old_ones(orch, host):
    probe = Probe(orch, host)
    orch.write("site.pp", probe.manifest())
    killed = orch.start("run", "-t", "web1")
    wait_until(lambda: any(host.path(CACHE).glob("orch-ruby-*/files/bin")), "unpacking", seconds=90)
    host.run("pkill -KILL -f 'importlib.util, jso[n]'")
    orch.finish(killed, code=1)
    assert host.output(f"ls {CACHE}").startswith("orch-ruby-")
    day = 24 * 3600
    ages = {f"runtime-{'a' * 64}": day, f"runtime-{'b' * 64}": 2 * day, "c" * 64: day}
    for name, age in (ages | {"d" * 64: 40 * day}).items():
        host.run(f"mkdir {CACHE}/{name}; touch -d @{int(time.time()) - age} {CACHE}/{name}")

    # Previews share the host's lock, and this probe keeps what it gets even then.
    for racer in [orch.start("run", "-t", "web1", "--noop") for _ in range(2)]:
        orch.finish(racer, code=0)

    own = f"runtime-{orch('runtime', 'show', '--format', 'json').json['runtimes'][0]['sha256']}"
    assert set(host.output(f"ls {CACHE}").split()) == {own, f"runtime-{'a' * 64}", "c" * 64}
    inode = host.output(f"stat -c %i {CACHE}/{own}")
    probe("require 'json'")
    host.run(f"for f in {CACHE}/{own}/compiled/*; do truncate -s -9 $f; done")
    assert probe("require 'json'; puts [1].to_json")["stdout"] == "[1]"
    assert host.output(f"stat -c %i {CACHE}/{own}") == inode

    cleaned = orch("runtime", "clean", "-t", "web1", "--format", "json", code=0)

    assert cleaned.items["web1"]["value"]["removed_bytes"] > 20_000_000
    assert not host.exists(CACHE)


def test_an_upload_that_is_cut_leaves_nothing_and_the_next_works_without_root(orch, host):
    probe = Probe(orch, host)
    host.add_user("ann")
    host.write("/etc/sudoers.d/all", "root ALL=(ALL) NOPASSWD: ALL\n", 0o440)
    orch.write("site.pp", probe.manifest())

    ended = subprocess.run([sys.executable, "-c", DIES_MIDWAY], cwd=orch.project, env=orch.env)

    assert ended.returncode == 7
    wait_until(lambda: not host.succeeds("pgrep -u ann python"), "the runner to end")
    assert host.output("find ~ann /tmp -name '*ruby*'") == ""
    seen = probe("puts Process.uid", "--run-as", "ann")
    assert seen["stdout"] == host.output("id -u ann")
    assert seen["argv"][0].startswith("/home/ann/.local/state/orch/ruby-1/")


def test_cleaning_spares_what_a_run_is_using(orch, host):
    (folder,) = Probe(orch, host)(None, **offered(orch, {"a.rb": b"1"}))["folders"]
    host.run(f"flock -s {folder}/.. sh -c 'touch /tmp/held; sleep 100' >/dev/null 2>&1 &")
    wait_until(lambda: host.exists("/tmp/held"), "the lock")

    cleaned = orch("runtime", "clean", "-t", "web1", code=0)

    assert "left 1 folder that a run is using" in cleaned.stdout
    assert host.exists(f"{folder}/a.rb")

"""Faults that need an exact moment, which the soak would seldom hit."""

import pytest

from tests.lab.host import wait_until

# Stands in for Python: the runner kills itself before the Nth call that alters a file.
MORTAL_PYTHON = """#!/bin/sh
exec python3 -IBS -X utf8 -c "
import os
left = int(open('/etc/last-step').read())
def mortal(call):
    def count(*args, **options):
        global left
        if call is not write or os.fstat(args[0]).st_mode >> 12 == 8:
            left -= 1
            if left == 0: os.kill(os.getpid(), 9)
        return call(*args, **options)
    return count
write = os.write
for name in 'write fchown fchmod fsync link rename unlink'.split():
    setattr(os, name, mortal(getattr(os, name)))
$5" "$6"
"""
MANIFEST = """
file { '/srv/conf': content => "new\\n", owner => 'daemon', mode => '0640' }
~> exec { ['/bin/touch /srv/a', '/bin/touch /srv/b']: refreshonly => true }
"""
STATE = (
    "cd /srv; cat conf; stat -c '%U %a' conf; find . /var/lib/orch -type f ! -path '*/v1/[!.]*' "
    "| sort"
)


@pytest.mark.parametrize("stride", [3, pytest.param(1, marks=pytest.mark.slow)])
def test_a_runner_killed_at_each_step_of_a_write(lab, orch, stride):
    steps = range(stride, 46, stride)
    hosts = lab.hosts(len(steps))
    for host, step in zip(hosts, steps, strict=True):
        host.write("/srv/conf", "old\n", 0o644)
        host.write("/etc/last-step", str(step))
        host.write("/usr/bin/mortal", MORTAL_PYTHON, 0o755)
    arguments = ("run", "-e", MANIFEST, "-t", "all", "--format", "json")

    orch.use(*hosts, ssh={"interpreters": {".py": "/usr/bin/mortal"}})
    *killed, spared = orch(*arguments, code=1).items.values()

    assert spared["status"] == "success", "a write has more steps than are tried"
    errors = [item["value"]["_error"] for item in killed if item["status"] != "success"]
    assert len(errors) * stride > 25
    assert all("signal 9" in error["msg"] for error in errors)
    assert all(error["details"]["may_have_changed"] for error in errors)
    found = {(host.read("/srv/conf"), host.path("/srv/conf").stat().st_mode) for host in hosts}
    assert found == {("old\n", 0o100644), ("new\n", 0o100640)}

    orch.use(*hosts)
    orch(*arguments, code=0)
    assert {host.output(STATE) for host in hosts} == {"new\ndaemon 640\n./a\n./b\n./conf"}


def test_a_killed_runner_takes_its_command_along(orch, shared_host):
    orch.use(shared_host)
    command = 'trap \\"\\" TERM; sleep 0.2; kill -9 \\$PPID; sleep 701; true'
    manifest = f'exec {{ "{command}": provider => shell }}'
    assert "signal 9" in orch("run", "-e", manifest, "-t", "web1", code=1).stdout
    wait_until(lambda: not shared_host.succeeds("pgrep -f '^sleep 701'"), "its end", 20)


def test_a_task_that_ignores_term_loses_its_folder_with_the_controller(orch, shared_host):
    orch.use(shared_host)
    orch.write("modules/app/tasks/init.sh", "#!/bin/sh\ntrap '' TERM; : >/run/begun; sleep 702\n")
    process = orch.start("task", "run", "app", "-t", "web1")
    wait_until(lambda: shared_host.exists("/run/begun"), "the task")
    process.kill()
    orch.finish(process)
    wait_until(lambda: not shared_host.succeeds("pgrep -f '^sleep 702'"), "its end", 20)
    assert shared_host.output("ls /tmp") == ""


def test_a_killed_upload_leaves_no_stage_and_no_private_folder(orch, host):
    orch.use(host)
    orch.write("tree/sub/file", "content")
    host.write("/usr/local/bin/mv", "#!/bin/sh\nkill -9 $PPID\n", 0o755)
    orch("file", "upload", "tree", "/srv/tree", "-t", "web1", code=1)
    assert host.output("find /srv/tree -printf '%m %P,'") == "755 ,755 sub,"


def test_a_mounted_file_stays_whole_on_a_full_disk(orch, host):
    orch.use(host)
    host.run(
        "mount -n -t tmpfs -o size=8k disk /mnt && echo old >/mnt/conf && touch /srv/conf && "
        "mount -n --bind /mnt/conf /srv/conf"
    )
    manifest = f"file {{ '/srv/conf': content => '{'x' * 20000}' }}"
    assert "No space left" in orch("run", "-e", manifest, "-t", "web1", code=1).stdout
    assert host.read("/srv/conf") == "old\n"

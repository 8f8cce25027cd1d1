"""Backups, hard links, edits that were cut short, and old content that must not be shown."""

import base64
import hashlib
import json
import os

import pytest

from tests.lab.host import wait_until
from tests.runs import Runs

STATE = "C:/ProgramData/orch"


def digest(content):
    return hashlib.sha256(content).hexdigest()


@pytest.mark.slow
def test_a_run_keeps_its_own_backups_and_lists_no_other(orch, shared_windows_host):
    host, run = shared_windows_host, Runs(orch, shared_windows_host)
    earlier, *contents = (os.urandom(400_000) for _ in range(4))
    store = f"{STATE}/backups/v1"
    host.write(f"{store}/{digest(earlier)}", earlier)
    lines = ({"path": "C:\\a", "sha256": one} for one in (digest(earlier), digest(b"gone")))
    host.write(f"{store}/index", "".join(json.dumps(line) + "\n" for line in lines))
    for number, content in enumerate([*contents, b"small"]):
        host.write(f"C:/large/{number}", content)

    report = run("file { 'C:/large': recurse => true, purge => true }", "--backup-limit", "1")

    listed = [json.loads(line)["sha256"] for line in host.read(f"{store}/index").splitlines()]
    assert listed == [digest(content) for content in (*contents[:2], b"small")]
    assert {path.name for path in host.path(store).iterdir()} == {*listed, "index"}
    assert "C:/large/2 does not fit" in report.outcome.stderr


@pytest.mark.slow
def test_edits_reach_hard_links_and_are_finished_after_a_kill(orch, shared_windows_host):
    host, run = shared_windows_host, Runs(orch, shared_windows_host)
    old, new = b"first line\nport=1\nlast line\n", b"first line\nport=8080\nlast line\n"
    # What a kill leaves: in the middle of a write in place, and in the middle of a swap.
    left = {"half": new[:19] + old[19:], "changed since": b"mine\n"}
    for name, content in left.items():
        path = f"C:\\views\\{name}"
        host.write(path, content)
        edit = {"old": base64.b64encode(old).decode(), "new": base64.b64encode(new).decode()}
        record = json.dumps({"version": 1, "edit": {"path": path, **edit}})
        host.write(f"{STATE}/edits/{digest(path.lower().encode())}", record)
    host.write("C:/views/.orch-old.swapped", "[s]\na = 1\n")
    host.write("C:/views/.orch-new.swapped", "[s]\na = 1\nb = 2\n")
    for name in ("line", "ini"):
        host.write(f"C:/views/{name}", "[s]\na = a long value\n")
        os.link(host.path(f"C:/views/{name}"), host.path(f"C:/views/{name} too"))

    report = run("""
        file_line { 'line': path => 'C:/views/line', line => 'b' }
        file_line { 'half': path => 'C:/views/half', line => 'port=8080', match => '^port' }
        Ini_setting { section => 's' }
        ini_setting { 'ini': path => 'C:/views/ini', setting => 'a', value => 1 }
        ini_setting { 'swapped': path => 'C:/views/swapped', setting => 'b', value => 2 }
    """)

    assert {path.name: path.read_bytes() for path in host.path("C:/views").iterdir()} == {
        **dict.fromkeys(["line", "line too"], b"[s]\na = a long value\nb\n"),
        **dict.fromkeys(["ini", "ini too"], b"[s]\na = 1\n"),
        "half": new,
        "changed since": b"mine\n",
        "swapped": b"[s]\na = 1\nb = 2\n",
    }
    assert "changed since was cut short" in report.outcome.stderr
    assert list(host.path(f"{STATE}/edits").iterdir()) == []


@pytest.mark.slow
def test_a_file_that_a_program_holds_open_is_edited(orch, shared_windows_host):
    host = shared_windows_host
    host.write("C:/held/conf", "a\n")
    host.write(
        "C:/hold.ps1",
        "$file = [IO.File]::Open('C:\\held\\conf', 'Open', 'Read', 'ReadWrite')\n"
        "[IO.File]::WriteAllText('C:\\holding', ''); [Console]::In.ReadLine()",
    )
    holder = host.machine.launch(r"powershell.exe -NoProfile -File C:\hold.ps1")
    wait_until(lambda: host.exists("C:/holding"), "the open file")
    Runs(orch, host)("file_line { 'b': path => 'C:/held/conf', line => 'b' }")
    holder.communicate(b"\n")
    assert [path.read_bytes() for path in host.path("C:/held").iterdir()] == [b"a\nb\n"]


WRITES = r"""
file { 'C:/secrets/once': content => VALUE }
ini_setting { 'once': path => 'C:/secrets/once.ini', setting => 'key', value => VALUE }
registry_value { 'HKLM\Software\Secrets\Once': data => VALUE }
"""
OTHERS = r"""
file { ['C:/secrets/closed', 'C:/secrets/open']: content => "fresh\n" }
file_line { 'closed': path => 'C:/secrets/closed line', line => 'fresh' }
ini_setting { 'closed': path => 'C:/secrets/closed.ini', setting => 'key', value => 'fresh' }
"""


@pytest.mark.slow
def test_old_secrets_are_shown_only_when_asked_for(orch, shared_windows_host):
    host, run = shared_windows_host, Runs(orch, shared_windows_host)
    host.write("C:/secrets/open", "public\n")
    # Wine makes a file's access list up from its mode.
    for name in ("closed", "closed line", "closed.ini"):
        host.write(f"C:/secrets/{name}", "key = hunter22")
        host.path(f"C:/secrets/{name}").chmod(0o600)
    run(WRITES.replace("VALUE", "Sensitive('hunter22')"))
    assert "hunter22" not in host.read(f"{STATE}/secret-files.json")
    manifest = WRITES.replace("VALUE", "'fresh'") + OTHERS

    hidden = run(manifest, "--noop", "--diff")
    assert "hunter22" not in repr(hidden)
    assert digest(b"hunter22")[:12] not in repr(hidden)
    assert all("fresh" in str(one["changes"]) for one in hidden.resources.values())
    assert "-public" in hidden.resources["File[C:/secrets/open]"]["changes"][0]["diff"]

    shown = run(manifest, "--noop", "--diff", "--show-sensitive")
    assert sum("hunter22" in str(one["changes"]) for one in shown.resources.values()) == 6

"""Tasks on lab hosts, the built-in ones included."""

import json
import shutil
import time
from pathlib import Path

import pytest

from orchestrator.shipped import TASKS
from tests.lab.windows import installers

pytestmark = pytest.mark.slow


@pytest.fixture
def run(orch):
    def run(host, *words, kind="task", code=0, **options):
        orch.use(host, **options)
        outcome = orch(kind, "run", "-t", host.name, "--format", "json", *words, code=code)
        return outcome.items[host.name]["value"]

    return run


def test_run_as_script_dir_and_a_terminal(shared_host, orch, run):
    shared_host.add_user("app")
    orch.write("modules/app/tasks/init.sh", '#!/bin/sh\necho "$(id -un) $0 $(cat)"')
    ssh = {"run-as": "app", "script-dir": "fixed", "cleanup": False, "tty": True}

    said = run(shared_host, "app", ssh=ssh)["_output"]
    assert said == 'app /tmp/fixed/app/tasks/init.sh {"_task":"app"}\n'
    assert shared_host.output("stat -c %U:%a /tmp/fixed") == "app:700"

    again = run(shared_host, "app", ssh={"script-dir": "fixed"}, code=1)
    assert "File exists" in again["_error"]["msg"]
    assert shared_host.exists("/tmp/fixed/app/tasks/init.sh")


def test_under_sudo_a_parameter_is_on_no_command_line_and_in_no_record(shared_host, orch, run):
    shared_host.add_user("operator1", password="letmein", sudo="password")
    shared_host.write("/etc/sudoers.d/log", "Defaults logfile=/tmp/sudo.log\n", 0o440)
    orch.write("modules/app/tasks/init.json", '{"parameters": {"key": {"sensitive": true}}}')
    orch.write(
        "modules/app/tasks/init.sh",
        'echo "$(id -un) $PT_key"; cat /proc/[0-9]*/cmdline 2>/dev/null | tr a-z A-Z',
    )
    ssh = {"user": "operator1", "run-as": "root", "sudo-password": "letmein"}

    words = ["app", "key=hunter22", "--log-file", "orch.log"]
    first, processes = run(shared_host, *words, ssh=ssh)["_output"].split("\n", 1)

    assert first == "root [redacted]"
    assert "SUDO" in processes and "HUNTER22" not in processes
    sudo_log = shared_host.read("/tmp/sudo.log")
    assert "operator1" in sudo_log and "hunter22" not in sudo_log
    records = [orch.project / "orch.log", *filter(Path.is_file, orch.home.rglob("*"))]
    assert any("history" in file.name for file in records)
    assert not any(b"hunter22" in file.read_bytes() for file in records)


def test_a_noexec_tmpdir_runs_scripts_and_names_the_cause_for_a_program(shared_host, orch, run):
    shared_host.run("mkdir /tmp/nx && mount -t tmpfs -o noexec none /tmp/nx")
    orch.write("a.py", "#!/usr/bin/env python3\nimport sys; print(sys.argv[1], sys.argv[0][:8])")
    shutil.copy("/bin/true", orch.project / "true")
    there = ["--tmpdir", "/tmp/nx"]
    assert run(shared_host, "a.py", "a b", *there, kind="script")["stdout"] == "a b /tmp/nx/\n"
    error = run(shared_host, "true", *there, kind="script", code=1)["_error"]
    assert "/tmp/nx is mounted noexec" in error["msg"]
    assert shared_host.output("ls -A /tmp/nx") == ""


def test_a_task_and_its_helper_run_although_tmp_is_noexec(host, orch, run):
    host.add_user("plain")
    host.run("for f in /tmp /var/tmp; do mount -t tmpfs -o noexec,mode=1777 hardened $f; done")
    orch.write("modules/app/tasks/init.json", '{"files": ["app/files/helper"]}')
    orch.write("modules/app/tasks/init.sh", '#!/bin/sh\n"$PT__installdir/app/files/helper"')
    orch.write("modules/app/files/helper", '#!/bin/sh\necho "$0"; [ ! -e ~/die ] || kill -9 0')
    assert run(host, "app", ssh={"user": "plain"})["_output"].startswith("/home/plain/orch-")
    host.write("/home/plain/die", "")
    run(host, "app", ssh={"user": "plain"}, code=1)
    assert host.output("find /tmp /var/tmp /home/plain -name 'orch-*'") == ""


def test_reboot_calls_a_stand_in_after_it_has_answered(shared_host, run):
    shared_host.run("rm -f /usr/sbin/shutdown /sbin/shutdown /usr/bin/shutdown")
    shared_host.write(
        "/usr/local/bin/shutdown", '#!/bin/sh\necho "$*" >/tmp/a; mv /tmp/a /tmp/down'
    )
    shared_host.run("chmod +x /usr/local/bin/shutdown")

    assert run(shared_host, "reboot", "timeout=121", "message=a $b")["status"] == "queued"

    deadline = time.monotonic() + 20
    while not shared_host.exists("/tmp/down") and time.monotonic() < deadline:
        time.sleep(0.1)
    assert shared_host.read("/tmp/down") == "-r -- +2 a $b\n"


def test_package_and_facts(lab, run):
    host = lab.host(os="rocky9")
    repo = lab.rpm_repo()
    repo.add("hello", "1.0", "2.0")
    repo.enable(host)

    run(host, "package", "action=install", "name=hello", "version=1.0")
    upgraded = run(host, "package", "action=upgrade", "name=hello")
    assert (upgraded["old_version"], upgraded["version"]) == ("1.0-1", "2.0-1")
    assert run(host, "package", "action=uninstall", "name=hello") == {"status": "uninstalled"}
    assert not host.succeeds("rpm -q hello")

    full = run(host, "facts")
    host.run("rm -f /usr/bin/python3* /usr/libexec/platform-python")
    basic = run(host, "facts")
    assert "memory" in full and "memory" not in basic
    assert basic["os"]["name"] == full["os"]["name"] == "Rocky"


def test_service_and_apt(systemd_host, lab, run):
    unit = "[Service]\nExecStart=/bin/sleep 600\n[Install]\nWantedBy=multi-user.target\n"
    repo = lab.apt_repo()
    repo.add("nap", "1.0", files={"/usr/lib/systemd/system/nap.service": unit})
    repo.enable(systemd_host)
    systemd_host.run("apt-get update")

    assert run(systemd_host, "package", "action=install", "name=nap")["status"] == "installed"
    started = run(systemd_host, "service", "action=start", "name=nap")
    assert started == {"status": "running", "enabled": "false"}
    assert systemd_host.succeeds("systemctl is-active nap")


def test_windows_named_parameters_and_shared_files(shared_windows_host, orch, run):
    host = shared_windows_host
    host.run(r"mkdir 'C:\my tmp'")
    orch.write("modules/app/files/word", "shared")
    orch.write("modules/app/tasks/init.json", '{"files": ["app/files/word"]}')
    orch.write(
        "modules/app/tasks/init.ps1",
        """[CmdletBinding()] param([hashtable] $map, [string] $text, $_installdir)
        $word = [IO.File]::ReadAllText("$_installdir/app/files/word")
        ConvertTo-Json @{ map = $map; text = $text; word = $word } -Depth 5; exit 4""",
    )
    given = {"map": {"a": [1], "b": None, "c": "2020-01-01T00:00:00Z"}, "text": "é'\"$x`n"}

    params = json.dumps(given | {"undeclared": 1})
    value = run(host, "app", "--params", params, "--tmpdir", r"C:\my tmp", code=1)

    assert value.pop("_error")["details"]["exit_code"] == 4
    assert value == given | {"word": "shared"}
    assert host.output(r"@(Get-ChildItem 'C:\my tmp').Count") == "0"


def test_windows_stdin_and_batch_files(shared_windows_host, orch, run):
    orch.write("modules/app/tasks/init.json", '{"input_method": "both"}')
    orch.write("modules/app/tasks/init.ps1", "$env:PT_n + [Console]::In.ReadToEnd()")
    said = run(shared_windows_host, "app", "n=1")["_output"]
    assert said.strip() == '1{"n":1,"_task":"app"}'

    orch.write("a.bat", "@echo %1 %2\r\n")
    winrm = {"extensions": ["bat"]}
    value = run(shared_windows_host, "a.bat", "x", "a&b", kind="script", winrm=winrm)
    assert value["stdout"].strip() == 'x "a&b"'


def test_windows_reboot_and_package(shared_windows_host, orch, run):
    """Functions stand in for shutdown and choco, and win over any program of that name."""
    blocks = "".join(
        f"${name} = {{\n{(TASKS / 'modules' / name / 'tasks/windows.ps1').read_text()}}}\n"
        for name in ("reboot", "package")
    )
    orch.write(
        "all.ps1",
        blocks
        + """
        function shutdown { Write-Host "$args" }
        function choco {
            if ($args[0] -eq 'install') { $global:has = "$($args[1])|1.2" }
            if ($args[0] -eq 'list') { $global:has | Where-Object { $_ } }
        }
        & $reboot -timeout 9
        & $package -action install -name git
        """,
    )
    said = run(shared_windows_host, "all.ps1", kind="script")["stdout"].splitlines()
    assert said[0] == "/r /t 9 /d p:4:1"
    assert json.loads(said[2]) == {"status": "installed", "version": "1.2"}


def test_windows_interpreter_gets_named_parameters(shared_windows_host, orch, run):
    orch.write(
        "modules/app/tasks/init.ps1",
        """param([hashtable] $map, [string[]] $list)
        $line = [Environment]::CommandLine
        ConvertTo-Json @{ map = $map; list = $list; line = $line } -Depth 5; exit 4""",
    )
    given = {"map": {"a": [1, {"b": None}]}, "list": ["é'\"$x`n", "hunter22"]}
    winrm = {"interpreters": {".ps1": ["powershell.exe", "-NoProfile", "-File"]}}

    value = run(shared_windows_host, "app", "--params", json.dumps(given), winrm=winrm, code=1)

    assert value.pop("_error")["details"]["exit_code"] == 4
    line = value.pop("line")
    assert "-File" in line and "hunter22" not in line
    assert value == given


def test_windows_helper_and_a_failure_that_was_dealt_with(shared_windows_host, orch, run):
    files = ["powershell_task_helper/files/BoltPwshHelper/"]
    orch.write("modules/app/tasks/init.json", json.dumps({"files": files}))
    orch.write("modules/app/tasks/init.ps1", "cmd /c exit 3; ConvertTo-JsonString 'a\\b'")
    assert run(shared_windows_host, "app")["_output"].strip() == r"a\\b"


def test_windows_service(shared_windows_host, run):
    host = shared_windows_host
    host.write(r"C:\nap.exe", installers.service_exe())
    host.cmd(r"sc create nap binPath= C:\nap.exe")

    started = run(host, "service", "action=restart", "name=nap")

    assert started == {"status": "running", "enabled": "false"}
    assert "RUNNING" in host.cmd("sc query nap").stdout

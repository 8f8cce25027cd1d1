"""A program that records its arguments stands in for shutdown.exe."""

import pytest

from tests.lab.windows.prefix import compile_program
from tests.runs import Runs

NOTES = r"HKLM\Software\orch-reboot-needed"
PENDING = r"HKLM\Software\Microsoft\Windows\CurrentVersion\Component Based Servicing\RebootPending"
MANIFEST = """
file { 'C:/setting': content => 'new', source_permissions => ignore }
~> reboot { 'after': message => 'say "why" & go', timeout => 0 }
-> notify { 'dependent': }
notify { 'unrelated': }
"""


@pytest.fixture
def host(windows_host, tmp_path):
    program = tmp_path / "shutdown.exe"
    compile_program("recorder.c", program, '-DLOG="C:/shutdown"', "-DCODE=0")
    windows_host.write("C:/windows/system32/shutdown.exe", program.read_bytes())
    windows_host.cmd(r"reg add HKCU\Software\Wine\DllOverrides /v shutdown.exe /d native /f")
    return windows_host


@pytest.mark.slow
def test_a_reboot_is_reported_until_it_is_allowed(orch, host):
    run = Runs(orch, host)
    assert not run(MANIFEST, "--noop", "--allow-reboot").value["reboot_required"]

    for _ in range(2):
        report = run(MANIFEST)
        assert report.value["reboot_required"]
        assert report.message("Notify[dependent]") == "Reboot[after] waits for a reboot"
        assert "Notify[unrelated]" in report.having("changed")
    assert not host.exists("C:/shutdown")

    report = run(MANIFEST, "--allow-reboot")
    assert report.value["rebooting"]
    assert report.having("skipped") == ["Notify[dependent]", "Notify[unrelated]"]
    assert host.read("C:/shutdown") == '/r\t/t\t5\t/d\tp:4:1\t/c\tsay "why" & go\n'

    host.cmd(f"reg delete {NOTES} /f")  # as a boot does
    report = run(MANIFEST, "--allow-reboot")
    assert not report.value["reboot_required"]
    assert report.having("changed") == ["Notify[dependent]", "Notify[unrelated]"]


@pytest.mark.slow
def test_a_pending_reboot_counts_only_for_the_signs_that_are_named(orch, host):
    host.cmd(f'reg add "{PENDING}" /f')
    report = Runs(orch, host)(
        """
        Reboot { when => pending, apply => finished }
        reboot {
          'other': onlyif => windows_auto_update;
          'all but': unless => [component_based_servicing, pending_file_rename_operations];
          ['any', 'again']: ;
        }
        -> notify { 'last': }
        """,
        "--allow-reboot",
    )
    assert report.having("changed") == ["Reboot[any]", "Notify[last]"]
    assert len(host.read("C:/shutdown").splitlines()) == 1

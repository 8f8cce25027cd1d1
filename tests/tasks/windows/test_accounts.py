"""Wine keeps no accounts, so the providers run against accounts.ps1, and the calls under Wine."""

import json
import shutil

import pytest

from orchestrator.actions.runner.powershell_sources import with_used_files
from tests.tasks.windows.on_linux import HERE

ADMIN, DOMAIN_ADMINS, GONE = "S-1-5-21-1-1000", "S-1-5-21-9-512", "S-1-5-21-9-1234"
ACCOUNTS = {
    "S-1-1-0": {"name": "Everyone", "kind": 5, "domain": ""},
    "S-1-5-32-544": {"name": "Administrators", "kind": 4, "domain": "BUILTIN", "members": [ADMIN]},
    "S-1-5-32-545": {"name": "Users", "kind": 4, "domain": "BUILTIN", "members": [GONE]},
    ADMIN: {"name": "admin", "kind": 1, "password": "the login's own"},
    DOMAIN_ADMINS: {"name": "Domain Admins", "kind": 2, "domain": "EXAMPLE"},
    "S-1-5-21-9-1100": {"name": "ops", "kind": 1, "domain": "EXAMPLE"},
}


@pytest.fixture
def windows(on_linux):
    shutil.copy(HERE / "accounts.ps1", on_linux.root)
    on_linux.write("accounts.json", json.dumps(ACCOUNTS))
    return on_linux


def accounts(windows):
    by_sid = json.loads(windows.read("accounts.json"))
    for account in by_sid.values():
        members = account.get("members", ())
        account["members"] = {by_sid[sid]["name"] if sid in by_sid else sid for sid in members}
    return {account["name"]: account for account in by_sid.values()}


CREATE = r"""
group { 'App Admins': members => ['.\SVC', 'example\domain admins'] }
user { 'svc':
  password => 'snø hunter22', comment => 'Runs "it"', groups => ['users', 'Readers'],
  roles => 'SeServiceLogonRight', managehome => true, membership => inclusive, shell => '/bin/sh',
}
group { 'Readers': }
group { 'Everyone': }
user { 'EXAMPLE\ops': groups => 'S-1-5-32-544' }
user { 'weak': password => 'short' }
"""


def test_users_and_groups_are_created(windows):
    report = windows.run(CREATE)

    assert report.having("failed") == ["User[weak]"], report
    assert "password policy" in report.message("User[weak]")
    assert "hunter22" not in repr(report)
    found = accounts(windows)
    assert (found["svc"]["password"], found["svc"]["comment"]) == ("snø hunter22", 'Runs "it"')
    assert found["svc"]["rights"] == ["SeServiceLogonRight"]
    assert found["App Admins"]["members"] == {"svc", "Domain Admins"}
    assert found["Readers"]["members"] == {"svc"}
    assert found["Users"]["members"] == {GONE, "svc"}
    assert found["Administrators"]["members"] == {"admin", "ops"}
    assert list(windows.root.glob("profile-*"))


@pytest.mark.slow
def test_accounts_are_previewed_changed_and_removed(windows):
    preview = windows.run(CREATE, noop=True)
    assert len(preview.having("noop")) == len(preview.statuses) == 5, preview
    assert json.loads(windows.read("accounts.json")) == ACCOUNTS
    windows.run(CREATE)
    assert windows.run(CREATE).statuses == {"User[weak]": "failed"}

    report = windows.run(r"""
    user { 'SVC':
      password => 'another hunter22', home => 'D:\svc', groups => 'Users', membership => inclusive,
      roles => [], role_membership => inclusive,
    }
    group { 'Users': members => 'svc', auth_membership => true }
    group { 'Readers': ensure => absent }
    group { 'Lost': members => 'nobody' }
    user { 'EXAMPLE\ops': comment => 'x'; 'EXAMPLE\new': ensure => present }
    """)
    assert report.changes("Group[Users]") == [("members", [GONE, "svc"], ["svc"])]
    assert report.message("Group[Lost]") == "there is no account 'nobody'"
    assert "not a local user" in report.message(r"User[EXAMPLE\ops]")
    assert "creates only local ones" in report.message(r"User[EXAMPLE\new]")
    assert "hunter22" not in repr(report)
    found = accounts(windows)
    assert (found["svc"]["password"], found["svc"]["home"]) == ("another hunter22", r"D:\svc")
    assert (found["svc"]["rights"], found["App Admins"]["members"]) == ([], {"Domain Admins"})
    assert not found.keys() & {"Readers", "Lost"}

    windows.run("user { 'svc': ensure => absent, managehome => true }")
    assert "svc" not in accounts(windows)
    assert not list(windows.root.glob("profile-*"))


@pytest.mark.slow
@pytest.mark.parametrize(
    "code",
    [
        "user { 'admin': ensure => absent }",
        r"user { '.\Admin': password => 'a new password' }",
        "user { 'admin': groups => 'Users', membership => inclusive }",
        "user { 'Everyone': roles => 'SeDenyNetworkLogonRight' }",
        r"group { 'S-1-5-32-544': members => 'EXAMPLE\ops', auth_membership => true }",
    ],
)
def test_the_login_is_not_locked_out_unless_allowed(windows, code):
    assert "--allow-lockout" in windows.run(code).error
    assert json.loads(windows.read("accounts.json")) == ACCOUNTS
    assert windows.run(code, allow_lockout=True).having("changed")


@pytest.mark.slow
def test_the_login_may_become_an_administrator_through_a_group(windows):
    report = windows.run(r"""
    user { 'admin': password => "the login's own" }
    group { 'Administrators': members => 'EXAMPLE\Domain Admins', auth_membership => true }
    """)
    assert report.statuses == {"Group[Administrators]": "changed"}
    assert accounts(windows)["Administrators"]["members"] == {"Domain Admins"}


CALLS = r"""
$ErrorActionPreference = 'Stop'
$me = Find-Account '.\admin'
($me.Sid -eq [Security.Principal.WindowsIdentity]::GetCurrent().User.Value), $me.IsLocal -join ' '
$me.Kind, (Find-Account '.\Administrators').Sid, (Find-Account 'S-1-1-0').Shown -join ' '
$null -eq (Find-Account 'nobody') -and $null -eq [OrchAccounts]::GetUser('svc')
[OrchAccounts]::AddUser('svc', 'hunter22', 'a comment', 'D:\svc')
[OrchAccounts]::GetUser('svc').Length
[OrchAccounts]::GroupsOf('admin')
[OrchAccounts]::RemoveUser('svc')
$null -eq [OrchAccounts]::GetUser('svc')
"""


@pytest.mark.slow
def test_the_calls_that_wine_has(windows_host):
    windows_host.write("C:/calls.ps1", with_used_files("accounts") + CALLS)
    printed = windows_host.output("& C:/calls.ps1").splitlines()
    assert printed == [
        "True True",
        "user S-1-5-32-544 Everyone",
        "True",
        "2",
        "Administrators",
        "True",
    ]

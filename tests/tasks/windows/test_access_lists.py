"""The access lists of `owner`, `group` and `mode`. Wine stores none, so these stay in memory."""

import itertools
import json
from collections import defaultdict
from pathlib import Path

import pytest

from orchestrator.shipped import TASKS
from tests.lab import images, require
from tests.lab.parts import call
from tests.lab.windows.prefix import linux_powershell

SYSTEM, ADMINS, USERS, EVERYONE = "S-1-5-18", "S-1-5-32-544", "S-1-5-32-545", "S-1-1-0"
CREATOR_OWNER = "S-1-3-0"
LOGIN, APP, READERS, DOMAIN_USERS = (f"S-1-5-21-1-2-3-{rid}" for rid in (1001, 1002, 1100, 513))
FULL, READ, READ_RUN, OWNER_READ_WRITE = 0x1F01FF, 0x120089, 0x1200A9, 0x1F019F
TO_FILES, TO_FOLDERS, INHERIT_ONLY, INHERITED = 1, 2, 8, 16

SCRIPT = """
$results = foreach ($case in (Read-Json ([IO.File]::ReadAllText($args[0])))) {
    $goal = Get-WantedDescriptor $case.found $case.wanted $case.directory $true
    $goal.Sddl = Format-AccessList $goal
    if ($case.wanted.Mode) {
        $goal.WasRight = Test-HasMode $case.found $case.wanted $case.directory 'LOGIN'
        $goal.IsRight = Test-HasMode $goal $case.wanted $case.directory 'LOGIN'
    }
    $goal
}
Format-Json @($results)
""".replace("LOGIN", LOGIN)


def descriptor(owner, group, *entries, protected=False):
    fields = ("Account", "Mask", "Flags", "Denies")
    listed = [dict(zip(fields, (*one, False), strict=False)) for one in entries]
    return {"Owner": owner, "Group": group, "IsProtected": protected, "Entries": listed}


def case(found, directory=False, **wanted):
    wanted = {name.capitalize(): value for name, value in wanted.items()}
    return {"found": found, "wanted": wanted, "directory": directory}


FROM_FOLDER = [(SYSTEM, FULL, INHERITED), (ADMINS, FULL, INHERITED), (USERS, READ_RUN, INHERITED)]
# What a domain's administrator makes, and what Puppet's agent makes.
NEW = descriptor(ADMINS, DOMAIN_USERS, *FROM_FOLDER)
AGENTS = descriptor(ADMINS, SYSTEM, *FROM_FOLDER)


def by_orch(cases, folder):
    sources = [TASKS / "windows/json.ps1", TASKS / "windows/providers/access_list.ps1"]
    (folder / "lists.ps1").write_text("".join(path.read_text() for path in sources) + SCRIPT)
    (folder / "cases.json").write_text(json.dumps(cases))
    return json.loads(linux_powershell(folder, folder / "lists.ps1", folder / "cases.json"))


def by_puppet(cases, folder):
    require("ruby", "root", "apt")
    (folder / "cases.json").write_text(json.dumps(cases))
    library = images.image("trixie") / "usr/lib/ruby/vendor_ruby"
    script = Path(__file__).with_name("puppet_lists.rb")
    return json.loads(call("ruby", script, library, folder / "cases.json"))


def access(made, reach=0):
    """Each account's rights on the thing itself, or those that it hands to files or folders."""
    rights = defaultdict(int)
    for entry in made["Entries"]:
        applies = entry["Flags"] & reach if reach else not entry["Flags"] & INHERIT_ONLY
        if applies and not entry["Denies"] and entry["Mask"]:
            rights[entry["Account"]] |= entry["Mask"] & FULL
    return dict(rights)


def test_nothing_is_granted_unasked(tmp_path):
    too_open = [(ADMINS, FULL, 0), (SYSTEM, FULL, 0), (DOMAIN_USERS, READ, 0)]
    handing_down = [(ADMINS, FULL, 0), (EVERYONE, READ_RUN, 0), (EVERYONE, READ_RUN, 11)]
    chosen = descriptor(APP, READERS, (READERS, READ, 0))
    denying = descriptor(APP, SYSTEM, (USERS, READ, 0, True), (APP, FULL, 0), (ADMINS, FULL, 0))
    cases = {
        "no group": case(NEW, mode="0640"),
        "another primary group": case(descriptor(ADMINS, READERS, *FROM_FOLDER), mode="0640"),
        "group": case(NEW, owner=APP, group=READERS, mode="0640"),
        "chosen earlier": case(chosen, mode="0640"),
        "folder": case(NEW, directory=True, mode="0755"),
        "owner": case(NEW, owner=APP),
        "owner after a login": case(descriptor(LOGIN, DOMAIN_USERS, *FROM_FOLDER), owner=APP),
        "owner of a closed file": case(descriptor(ADMINS, SYSTEM, (ADMINS, FULL, 0)), owner=APP),
        "denying": case(denying, owner=LOGIN),
        "too open": case(descriptor(ADMINS, DOMAIN_USERS, *too_open, protected=True), mode="0740"),
        "handing down": case(
            descriptor(ADMINS, SYSTEM, *handing_down, (SYSTEM, FULL, 3), protected=True),
            directory=True,
            mode="0755",
        ),
    }
    made = dict(zip(cases, by_orch(list(cases.values()), tmp_path), strict=True))

    for name in ("no group", "another primary group"):
        assert access(made[name]) == {ADMINS: OWNER_READ_WRITE, SYSTEM: FULL}
    for name in ("group", "chosen earlier"):
        assert access(made[name]) == {APP: OWNER_READ_WRITE, READERS: READ} | dict.fromkeys(
            [SYSTEM, ADMINS], FULL
        )
    assert access(made["folder"]) == {ADMINS: FULL, SYSTEM: FULL, EVERYONE: READ_RUN}
    for reach in (TO_FILES, TO_FOLDERS):
        assert access(made["folder"], reach).keys() == {SYSTEM, ADMINS, CREATOR_OWNER}
    assert access(made["owner"]) == access(NEW) | {APP: FULL}
    assert access(made["owner after a login"]) == access(NEW) | {APP: OWNER_READ_WRITE}
    assert access(made["owner of a closed file"]) == {APP: FULL, ADMINS: FULL}
    assert made["denying"]["Sddl"] == (
        f"D:(D;;0x120089;;;{USERS})(A;;0x1f01ff;;;{LOGIN})(A;;0x1f01ff;;;{ADMINS})"
    )
    with_mode = [one for one in made.values() if "IsRight" in one]
    assert all(one["IsRight"] and not one["WasRight"] for one in with_mode)


@pytest.mark.slow
def test_the_lists_are_puppets(tmp_path):
    """Apart from Administrators, an account gets what Puppet's agent gives it, or less."""
    modes = [None, "0000", "0400", "0444", "0600", "0640", "0664", "0710", "0750", "0755", "0777"]
    owners, groups = [None, APP, SYSTEM], [None, READERS, APP, SYSTEM]
    managed = descriptor(LOGIN, USERS, (LOGIN, FULL, 0), (USERS, READ, 0), protected=True)
    cases = [
        case(found, directory, owner=owner, group=group, mode=mode)
        for found, directory, owner, group, mode in itertools.product(
            [AGENTS, managed], [False, True], owners, groups, modes
        )
        # Puppet's file type adds the search bits before this code sees the mode.
        if not (directory and mode and set(mode) & {"4", "6"})
    ]
    puppets = by_puppet(cases, tmp_path)
    again = [one | {"found": made} for one, made in zip(cases, puppets, strict=True)]
    results = by_orch(cases + again, tmp_path)
    only_metadata = 0x120080

    for number, (one, theirs) in enumerate(zip(cases, puppets, strict=True)):
        ours = results[number]
        assert (ours["Owner"], ours["Group"]) == (theirs["Owner"], theirs["Group"])
        expected = {who: mask for who, mask in access(theirs).items() if mask != only_metadata}
        given = access(ours)
        if ADMINS in given and given[ADMINS] != expected.get(ADMINS):
            expected[ADMINS] = FULL
        assert given == expected, one
        # Where SYSTEM is owner and group, Puppet hands its full control on to whoever makes a file.
        may_be_less = ours["Owner"] == ours["Group"] == SYSTEM
        for reach in (TO_FILES, TO_FOLDERS):
            for who, mask in access(ours, reach).items():
                if who not in (ADMINS, SYSTEM):
                    most = access(theirs, reach)[who]
                    assert mask == (most & mask if may_be_less else most), one
        if one["wanted"]["Mode"]:
            assert ours["IsRight"], one
            assert results[len(cases) + number]["WasRight"], f"it would undo Puppet's list: {one}"

import pytest

pytestmark = pytest.mark.slow

STATE = "grep /srv/t /etc/fstab | tr -s '\\t' ' '; findmnt -rno SOURCE,FSTYPE,OPTIONS /srv/t/m"
LINE = "echo 'a /srv/t/m tmpfs size=1m 0 0' >>/etc/fstab"
MOUNTED = f"{LINE}; mount /srv/t/m"
GHOST = "mount -t tmpfs -o size=1m a m"
TMPFS = "device => a, fstype => tmpfs"
CASES = {
    "new": ("", f"ensure => mounted, {TMPFS}"),
    "atboot": ("", f"ensure => mounted, {TMPFS}, atboot => no"),
    "atboot and noauto": ("", f"ensure => present, {TMPFS}, atboot => true, options => noauto"),
    "solaris columns": ("", f"ensure => defined, {TMPFS}, blockdevice => '-', pass => '-'"),
    "numbers": (LINE, "ensure => mounted, dump => 1, pass => 2"),
    "short line": ("echo 'a /srv/t/m tmpfs size=1m' >>/etc/fstab", "options => 'size=2m'"),
    "no ensure": (MOUNTED, "options => 'size=2m,noexec'"),
    "no ensure, no line": ("", TMPFS),
    "an option goes": (f"{LINE}; mount -o noexec m", "ensure => mounted, options => 'size=2m'"),
    "no remounts": (MOUNTED, "ensure => mounted, options => ro, remounts => false"),
    "ghost mounted": (GHOST, "ensure => mounted, device => b, fstype => tmpfs, options => nodev"),
    "ghost defined": (GHOST, f"ensure => defined, {TMPFS}, options => nodev"),
    "ghost unmounted": (GHOST, f"ensure => unmounted, {TMPFS}"),
    "ghost absent": (GHOST, "ensure => absent"),
    "absent": (MOUNTED, "ensure => absent"),
    "busy": (f"{MOUNTED}; mkdir m/in; mount -t tmpfs in m/in", "ensure => absent"),
    "bad type": ("", "ensure => mounted, device => a, fstype => nothing"),
    "no mount point": ("rmdir m", f"ensure => unmounted, {TMPFS}"),
}


@pytest.fixture(autouse=True)
def empty_table(twins):
    twins.run(": >/etc/fstab; mkdir m")


@pytest.mark.parametrize(("setup", "attributes"), CASES.values(), ids=CASES)
def test_as_in_puppet(twins, setup, attributes):
    twins(f"mount {{ '/srv/t/m': {attributes} }}", setup=setup, state=STATE)


def test_a_new_device(twins):
    both = twins(
        "mount { '/srv/t/m': ensure => mounted, device => b }",
        setup=MOUNTED,
        state="findmnt -no SOURCE /srv/t/m",
        differs="Puppet remounts the old device",
    )
    assert (both.puppet.state, both.orch.state) == ("a", "b")

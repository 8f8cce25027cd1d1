"""Debian releases newer than the everyday image. Each is built when a slow test first needs it."""

import functools

from tests.lab.cache import CACHE, cached, clear_identity
from tests.lab.parts import SYSTEM_PATH, LabError, call

CONTAINED = ["unshare", "-mpf", "--kill-child"]

COMMON = [
    "cron",
    "curl",
    "dbus",
    "git",
    "gnupg",
    "iproute2",
    "mount",
    "openssh-server",
    "passwd",
    "procps",
    "python3",
    "sudo",
    "systemd",
    "systemd-sysv",
]
TYPE_MODULES = [
    "concat",
    "cron-core",
    "host-core",
    "inifile",
    "mailalias-core",
    "mount-core",
    "sshkeys-core",
    "stdlib",
    "vcsrepo",
]

# Facter would otherwise ask a cloud's metadata address.
WITHOUT_CLOUD_FACTS = """\
mkdir -p /etc/facter /etc/puppetlabs/facter
echo 'facts: { blocklist: ["EC2", "az_metadata", "cloud", "gce"] }' |
    tee /etc/facter/facter.conf >/etc/puppetlabs/facter/facter.conf
rm -f /etc/systemd/system/multi-user.target.wants/puppet*
"""
# As Fedora and Ubuntu have them, under the old names. The package sudo supplies the settings.
NEW_PROGRAMS_AS_DEFAULTS = """\
ln -sf dnf5 /usr/bin/dnf
rm /etc/dnf/libdnf5-plugins/local.conf # Debian turns on a plugin that needs createrepo
dpkg-divert --rename /usr/bin/sudo
ln -s sudo-rs /usr/bin/sudo
sudo --version 2>&1 | grep sudo-rs
"""

# For each suite: its packages, and a script that finishes it.
RECIPES = {
    "trixie": (
        [*COMMON, "puppet-agent", *(f"puppet-module-puppetlabs-{name}" for name in TYPE_MODULES)],
        WITHOUT_CLOUD_FACTS,
    ),
    "sid": ([*COMMON, "dnf5", "rpm", "sudo-rs"], NEW_PROGRAMS_AS_DEFAULTS),
}

# A mirror's copy of sid may be past its date.
INSTALL = """\
mount -t proc proc /proc
echo 'Acquire::Check-Valid-Until "false"; Acquire::Languages "none";' >/etc/apt/apt.conf.d/lab
echo force-unsafe-io >/etc/dpkg/dpkg.cfg.d/lab
printf '#!/bin/sh\\nexit 101\\n' >/usr/sbin/policy-rc.d
chmod +x /usr/sbin/policy-rc.d
apt-get install -qy --no-install-recommends "$@"
rm -f /usr/sbin/policy-rc.d /var/cache/apt/*.bin
"""


@functools.cache
def debian_mirror():
    """The address of Debian's archive, as this machine's apt has it."""
    wanted = ["Origin: Debian", "Label: Debian"]
    found = call("apt-get", "indextargets", "--format", "$(REPO_URI)", *wanted).split()
    if not found:
        raise LabError("apt has no package list from Debian's archive: run `apt-get update`")
    return found[0].rstrip("/")


def image(suite):
    """The root folder of a key of RECIPES, ready to boot."""
    packages, finish = RECIPES[suite]

    def build(folder):
        call("cp", "-a", _bootstrapped(suite), folder)
        script = ["sh", "-ec", INSTALL + finish, "sh", *packages]
        env = {"PATH": SYSTEM_PATH, "DEBIAN_FRONTEND": "noninteractive"}
        call(*CONTAINED, "chroot", folder, *script, env=env, umask=0o022)
        clear_identity(folder)

    return cached(CACHE / suite, RECIPES[suite], build)


def _bootstrapped(suite):
    """The slow half of an image, kept so that a change of its packages does not repeat it."""

    def build(folder):
        options = ["--variant=minbase", suite, folder, debian_mirror()]
        call(*CONTAINED, "debootstrap", *options, umask=0o022)

    return cached(CACHE / f"{suite}-base", suite, build)

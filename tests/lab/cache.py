"""Slow downloads, made once for all labs under the user's cache folder."""

import fcntl
import shutil
import sys
from pathlib import Path

import platformdirs

from orchestrator.runtime import pins, store
from tests.lab.parts import call

CACHE = platformdirs.user_cache_path("orch-lab")
# Hosts see this folder, read-only, as /opt/lab. boot.sh and systemd.sh mount it.
SHARED = CACHE / "shared"

PYTHONS = {"3.6": "python=3.6", "newest": "python"}

PUPPET_MODULES = [
    "aboe-chrony",
    "antonlindstrom-powerdns",
    "arioch-redis",
    "asciiduck-sssd",
    "camptocamp-kmod",
    "camptocamp-openssl",
    "camptocamp-postfix",
    "camptocamp-systemd",
    "cristifalcas-etcd",
    "deric-zookeeper",
    "duritong-sysctl",
    "nanliu-staging",
    "pcfens-filebeat",
    "puppet-archive",
    "puppetlabs-apache",
    "puppetlabs-apt",
    "puppetlabs-augeas-core",
    "puppetlabs-concat",
    "puppetlabs-cron-core",
    "puppetlabs-firewall",
    "puppetlabs-haproxy",
    "puppetlabs-host-core",
    "puppetlabs-inifile",
    "puppetlabs-mailalias-core",
    "puppetlabs-mongodb",
    "puppetlabs-mount-core",
    "puppetlabs-mysql",
    "puppetlabs-ntp",
    "puppetlabs-postgresql",
    "puppetlabs-rabbitmq",
    "puppetlabs-rsync",
    "puppetlabs-selinux-core",
    "puppetlabs-sshkeys-core",
    "puppetlabs-stdlib",
    "puppetlabs-tftp",
    "puppetlabs-translate",
    "puppetlabs-vcsrepo",
    "puppetlabs-xinetd",
    "rodjek-logrotate",
    "saz-memcached",
    "saz-ssh",
    "theforeman-dns",
    "voxpupuli-alternatives",
    "voxpupuli-collectd",
    "voxpupuli-corosync",
    "voxpupuli-ssh-keygen",
]

IMAGE_PACKAGES = [
    "cron",
    "dbus",
    "dnf",
    "gnupg",
    "openssh-server",
    "procps",
    "python3",
    "rpm",
    "sudo",
    "systemd",
    "systemd-sysv",
]


def cached(folder, recipe, build):
    """Return `folder`, after `build(folder)` unless it was finished from the same recipe."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_name(f"{folder.name}.recipe").open("a+") as record:
        fcntl.flock(record, fcntl.LOCK_EX)
        record.seek(0)
        if record.read() != repr(recipe) or not folder.exists():
            record.truncate(0)
            if folder.exists():
                shutil.rmtree(folder)
            build(folder)
            record.write(repr(recipe))
    return folder


def _conda_create(folder, package, *options):
    places = ["--root-prefix", CACHE / "mamba", "--prefix", folder]
    channel = ["--override-channels", "--channel", "conda-forge"]
    call("micromamba", "create", "--yes", *places, *channel, *options, package, umask=0o022)


def conda_package(package, platform):
    """The folder of `name=version` from conda-forge, as built for a platform such as win-64."""
    return cached(
        CACHE / f"{package.partition('=')[0]}-{platform}",
        package,
        lambda folder: _conda_create(folder, package, "--platform", platform),
    )


def python(version):
    """The interpreter of a key of PYTHONS, from conda-forge."""

    def build(folder):
        _conda_create(folder, PYTHONS[version])

    return cached(SHARED / f"python-{version}", PYTHONS[version], build) / "bin/python3"


def vault():
    """HashiCorp's Vault, from conda-forge."""
    return cached(CACHE / "vault", "vault", lambda at: _conda_create(at, "vault")) / "bin/vault"


def kerberos():
    """MIT Kerberos. Its `bindings` folder has what this Python needs on its path."""
    version = f"{sys.version_info.major}.{sys.version_info.minor}"
    packages = [f"python={version}", "krb5", "python-gssapi", "pykrb5"]

    def build(folder):
        _conda_create(folder, *packages)
        (folder / "bindings").mkdir()
        for pattern in ("gssapi", "krb5", "decorator*"):
            for found in folder.glob(f"lib/python{version}/site-packages/{pattern}"):
                (folder / "bindings" / found.name).symlink_to(found)

    return cached(CACHE / f"kerberos-{version}", packages, build)


def puppet_modules():
    """A modulepath of Debian's packaged Puppet modules, each under its short name."""

    def build(folder):
        (folder / "modules").mkdir(parents=True)
        packages = [f"puppet-module-{name}" for name in PUPPET_MODULES]
        call("apt-get", "download", *packages, cwd=folder)
        for package in folder.glob("*.deb"):
            call("dpkg", "-x", package, folder / "unpacked")
            package.unlink()
        for module in folder.glob("unpacked/usr/share/puppet/modules.available/*"):
            name = module.name.split("-", 1)[-1].replace("-", "_")
            (folder / "modules" / name).symlink_to(module)

    return cached(CACHE / "puppet", PUPPET_MODULES, build) / "modules"


def runtime_folder():
    """What all tests have as ORCH_RUNTIME_DIR. Another recipe or Puppet gets another folder."""
    puppet = Path("/usr/lib/ruby/vendor_ruby/puppet")
    installed = int(puppet.stat().st_mtime) if puppet.exists() else 0
    return CACHE / f"runtime-{store.recipe()}-{installed}"


def portable_runtime():
    """The runtime for lab hosts, built as on first need: from this machine's Puppet."""
    from orchestrator.runtime.building import Builder

    builder = Builder(store.Store(runtime_folder()), lambda *_: None)
    return builder.on_first_need(pins.own_platform())


def systemd_image():
    """A small Debian that can boot, with no package sources and no sshd of its own running."""

    def build(folder):
        contained = ["unshare", "-mpf", "--kill-child"]
        options = ["--variant=minbase", f"--include={','.join(IMAGE_PACKAGES)}"]
        call(*contained, "debootstrap", *options, "bookworm", folder, umask=0o022)
        clear_identity(folder)

    return cached(CACHE / "systemd", IMAGE_PACKAGES, build)


def clear_identity(folder):
    """Remove an image's name, keys, package sources and downloads, and disable its sshd."""
    for pattern in (
        "etc/apt/sources.list",
        "etc/hostname",
        "etc/ssh/ssh_host_*",
        "etc/systemd/system/multi-user.target.wants/ssh.service",
        "etc/systemd/system/timers.target.wants/*",
        "var/cache/apt/archives/*.deb",
        "var/lib/apt/lists/*_*",
    ):
        for file in folder.glob(pattern):
            file.unlink()

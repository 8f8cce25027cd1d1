"""What the lab needs from this machine, and what a test does when it is missing."""

import functools
import os
import shutil
import subprocess

import pytest

SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

PROGRAMS = {
    "hosts": ["sshd", "ssh-keygen", "sudo", "unshare", "nsenter", "setpriv"],
    "rpm": ["rpm", "rpmbuild", "rpmsign", "createrepo_c", "dnf", "gpg"],
    "apt": ["apt-get", "dpkg-deb", "apt-ftparchive", "gpg"],
    "systemd": ["debootstrap", "systemd-nspawn", "ip"],
    "wine": ["wine", "wineserver", "x86_64-w64-mingw32-gcc", "micromamba", "ip"],
    "msi": ["wixl", "msibuild", "x86_64-w64-mingw32-gcc"],
}


class LabError(Exception):
    """The lab could not do what a test asked of it."""


def search_path():
    return f"{os.environ.get('PATH', '')}:{SYSTEM_PATH}"


def find_program(name):
    return shutil.which(name, path=search_path())


@functools.cache
def why_missing(part):
    """Say why `part` cannot be used here, or return None if it can."""
    if part in ("root", "hosts", "systemd", "wine") and os.geteuid() != 0:
        return "the lab needs root"
    if part == "root":
        return None
    for program in PROGRAMS.get(part, [part]):
        if not find_program(program):
            return f"{program} is not installed"
    if part in ("hosts", "systemd", "wine"):
        probe = subprocess.run(["unshare", "-mupf", "true"], capture_output=True, text=True)
        if probe.returncode:
            return f"the lab cannot make namespaces: {probe.stderr.strip()}"
    return None


def require(*parts):
    """Skip the test unless every part is here; with CI=true, fail it instead.

    A part is "root", a key of PROGRAMS or the name of a program.
    """
    for part in parts:
        if reason := why_missing(part):
            if os.environ.get("CI") == "true":
                pytest.fail(f"{reason}, and CI=true allows no skipping", pytrace=False)
            pytest.skip(reason)


def call(*argv, **options):
    """Run a program on this machine and return its output."""
    argv = [find_program(str(argv[0])) or argv[0], *map(str, argv[1:])]
    options.setdefault("env", {**os.environ, "PATH": search_path()})
    if "input" not in options:
        options["stdin"] = subprocess.DEVNULL
    done = subprocess.run(argv, capture_output=True, text=True, **options)
    if done.returncode:
        output = (done.stdout + done.stderr)[-4000:]
        raise LabError(f"{' '.join(argv)} exited with {done.returncode}:\n{output}")
    return done.stdout

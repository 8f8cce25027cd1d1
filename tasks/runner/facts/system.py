"""The running system: its kernel, clock, load and host keys, and who the runner is."""

import binascii
import hashlib
import os
import pwd
import re
import time

from .. import accounts
from .reading import Facts, read

# With their numbers in SSHFP records.
_KEY_ALGORITHMS = {"rsa": 1, "dsa": 2, "ecdsa": 3, "ed25519": 4}


def kernel() -> Facts:
    uname = os.uname()
    after_version = uname.release.lstrip("0123456789.")
    numbers = uname.release[: len(uname.release) - len(after_version)].strip(".").split(".")
    return {
        "kernel": uname.sysname,
        "kernelrelease": uname.release,
        "kernelversion": ".".join(numbers[:3]),
        "kernelmajversion": ".".join(numbers[:2]),
    }


def identity() -> Facts:
    uid, gid = os.geteuid(), os.getegid()
    return {
        "identity": {
            "uid": uid,
            "gid": gid,
            "user": accounts.user_name(uid),
            "group": accounts.group_name(gid),
            "privileged": uid == 0,
        }
    }


def root_home() -> Facts:
    return {"root_home": pwd.getpwnam("root").pw_dir}


def environment() -> Facts:
    return {"path": os.environ.get("PATH"), "timezone": time.localtime().tm_zone}


def uptime() -> Facts:
    seconds = int(float(read("/proc/uptime").split()[0]))
    hours, days = seconds // 3600, seconds // 86400
    if days:
        written = "1 day" if days == 1 else f"{days} days"
    else:
        written = f"{hours}:{seconds // 60 % 60:02d} hours"
    return {"system_uptime": {"seconds": seconds, "hours": hours, "days": days, "uptime": written}}


def load_averages() -> Facts:
    loads = (round(load, 2) for load in os.getloadavg())
    return {"load_averages": dict(zip(("1m", "5m", "15m"), loads))}


def fips() -> Facts:
    return {"fips_enabled": read("/proc/sys/crypto/fips_enabled") == "1"}


def ssh_keys() -> Facts:
    keys = {}
    for algorithm, number in _KEY_ALGORITHMS.items():
        try:
            kind, key = read(f"/etc/ssh/ssh_host_{algorithm}_key.pub").split()[:2]
            blob = binascii.a2b_base64(key)
        except ValueError:
            continue
        fingerprints = {
            "sha1": f"SSHFP {number} 1 {hashlib.sha1(blob).hexdigest()}",
            "sha256": f"SSHFP {number} 2 {hashlib.sha256(blob).hexdigest()}",
        }
        keys[algorithm] = {"type": kind, "key": key, "fingerprints": fingerprints}
    return {"ssh": keys}


def agent() -> Facts:
    """Modules take this fact to mean that Puppet's or OpenVox's own package is installed."""
    version = re.match(r"\d+(\.\d+){2,4}", read("/opt/puppetlabs/puppet/VERSION"))
    return {"aio_agent_version": version.group()} if version else {}

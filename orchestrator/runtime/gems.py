"""Fetching OpenVox's gems. Ruby does it, and knows the address, the proxy and the user's gemrc."""

import hashlib
import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from orchestrator.runtime.basics import NoRuntimeError, Progress, without_credentials
from orchestrator.runtime.pins import pins

_SCRIPT = Path(__file__).with_name("fetch_gems.rb")


def fetch_gems(ruby: Sequence[str], folder: Path, progress: Progress) -> dict[str, str]:
    """Fill the empty folder. The result has each gem's hash, by its name."""
    gems = pins().gems
    progress("Downloading OpenVox's gems", 0, 0)
    ended = subprocess.run(
        [*ruby, _SCRIPT, *(f"{name}:{gem.version}" for name, gem in gems.items())],
        cwd=folder,
        env={name: value for name, value in os.environ.items() if name != "RUBYOPT"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    if ended.returncode:
        cause = without_credentials(" ".join(ended.stderr.split()))[:1000]
        raise NoRuntimeError(f"OpenVox's gems cannot be fetched: {cause}.")
    listed = dict(line.partition(" ")[::2] for line in ended.stdout.splitlines())
    hashes = {}
    for name, gem in gems.items():
        file = f"{name}-{gem.version}.gem"
        hashes[name] = gem.sha256 or listed[file]
        if hashlib.sha256((folder / file).read_bytes()).hexdigest() != hashes[name]:
            raise NoRuntimeError(
                f"{file} does not have the SHA-256 hash {hashes[name]}, so it was not used."
            )
    return hashes

"""The Ruby and the Puppet libraries that run modules' code: the host's own, or a portable one."""

import contextlib
import os
import sys
from typing import Dict, List, Optional, Sequence

from ..channel import Channel
from ..errors import Failure
from .cache import Cache
from .installed import OLDEST, Installed, find_installed

_PACKAGES = {
    "puppet/resource_api": "the package ruby-puppet-resource-api, or the gem puppet-resource_api"
}


class Runtime:
    def __init__(
        self,
        argv: List[str],
        env: Dict[str, str],
        module_folders: List[str],
        description: str,
        is_installed: bool,
    ) -> None:
        self.argv = argv  # starts a Ruby that can require 'puppet' and 'facter'
        self.env = env  # for that Ruby only, not for the programs that it starts
        self.module_folders = module_folders  # a modulepath of the modules that come with Puppet
        self.description = description
        self.is_installed = is_installed


def find_runtime(channel: Channel, cache: Cache, requires: Sequence[str]) -> Runtime:
    """`requires` names libraries that must load. Only a portable runtime takes an exchange."""
    installed = find_installed()
    unfit = _why_unfit(installed, requires) if installed else None
    if installed and not unfit:
        description = f"{installed.product} {installed.version}, installed"
        return Runtime(installed.argv, {}, installed.module_folders, description, is_installed=True)
    try:
        return _portable(channel, cache)
    except Failure as error:
        raise Failure(f"{error} {unfit}" if unfit else str(error)) from None


def _why_unfit(installed: Installed, requires: Sequence[str]) -> Optional[str]:
    subject = f"The host's own {installed.product} {installed.version}"
    if installed.is_too_old:
        return f"{subject} is too old to use: it takes {OLDEST} or later."
    for feature in requires:
        if not installed.has(feature):
            return f"{subject} would do, if it had {_PACKAGES.get(feature, feature)}."
    return None


def _portable(channel: Channel, cache: Cache) -> Runtime:
    channel.send({"event": "runtime", "machine": _machine(), "glibc": _glibc()})
    offer = channel.receive()
    if "error" in offer:
        raise Failure(offer["error"])
    folder = cache.runtime_folder(offer)
    argv = [f"{folder}/bin/ruby", "--disable=gems,rubyopt", "-r", f"{folder}/boot.rb"]
    description = f"{offer['libraries']}, portable"
    modules = [f"{folder}/modules"] if os.path.isdir(f"{folder}/modules") else []
    return Runtime(argv, compiled_code(folder, cache), modules, description, is_installed=False)


def compiled_code(folder: str, cache: Cache) -> Dict[str, str]:
    """Tells compiled.rb where it may keep what Ruby compiles: beside an archive's files."""
    compiled = os.path.join(os.path.dirname(folder), "compiled")
    if not cache.may_add_to(folder):
        return {"ORCH_COMPILED": compiled}
    with contextlib.suppress(OSError):
        os.mkdir(compiled, 0o700)
    return {"ORCH_COMPILED": compiled, "ORCH_COMPILED_WRITE": "1"}


def _machine() -> str:
    """A 64-bit kernel may carry a 32-bit system, whose glibc is of no use to a 64-bit Ruby."""
    machine = os.uname().machine
    return f"{machine}_32bit" if "64" in machine and sys.maxsize < 1 << 32 else machine


def _glibc() -> Optional[str]:
    try:
        name, _, version = (os.confstr("CS_GNU_LIBC_VERSION") or "").partition(" ")
    except (OSError, ValueError):
        return None
    return version if name == "glibc" else None

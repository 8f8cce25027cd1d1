"""Which algorithms to offer, from an inventory's lists or the ssh config's."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from asyncssh import encryption, kex, mac, public_key

from transports.errors import TransportError
from transports.ssh.host_config import HostConfig
from transports.ssh.patterns import matches


class Family(NamedTuple):
    option: str
    keyword: str
    available: tuple[str, ...]
    defaults: tuple[str, ...]

    def select(self, listed: Sequence[str] | None, config: HostConfig) -> tuple[str, ...]:
        if listed is not None:
            chosen = [name for item in listed for name in self._named(item)]
        elif written := config.text(self.keyword):
            chosen = _from_config(self, written)
            if not chosen:
                config.leave_to_openssh(config.all(self.keyword)[0], written)
        else:
            return self.defaults
        return tuple(dict.fromkeys(chosen))

    def limit(self, config: HostConfig) -> tuple[str, ...]:
        """The config's choice, or nothing if it makes none."""
        return self.select(None, config) if config.text(self.keyword) else ()

    def _named(self, item: str) -> Sequence[str]:
        if item == "defaults":
            return self.defaults
        if item not in self.available:
            raise TransportError(
                f"The ssh option '{self.option}' names '{item}', which is not supported; "
                f"the usual ones are {', '.join(self.defaults)}"
            )
        return [item]


@cache
def _from_config(family: Family, written: str) -> list[str]:
    # The file is written for OpenSSH, so it may well name some that asyncssh lacks.
    patterns = written.lstrip("+-^").split(",")
    named = [name for item in patterns for name in family.available if matches(name, [item])]
    return {
        "+": [*family.defaults, *named],
        "^": [*named, *family.defaults],
        "-": [name for name in family.defaults if name not in named],
    }.get(written[0], named)


def _names(algorithms: Sequence[bytes]) -> tuple[str, ...]:
    return tuple(algorithm.decode() for algorithm in algorithms)


CIPHERS = Family(
    "encryption-algorithms",
    "ciphers",
    _names(encryption.get_encryption_algs()),
    # asyncssh's first choice, ChaCha20, costs it several times the CPU of AES-GCM.
    tuple(sorted(_names(encryption.get_default_encryption_algs()), key=lambda n: "gcm" not in n)),
)
KEY_EXCHANGES = Family(
    "kex-algorithms",
    "kexalgorithms",
    _names(kex.get_kex_algs()),
    _names(kex.get_default_kex_algs()),
)
MACS = Family(
    "mac-algorithms", "macs", _names(mac.get_mac_algs()), _names(mac.get_default_mac_algs())
)
HOST_KEYS = Family(
    "host-key-algorithms",
    "hostkeyalgorithms",
    _names(public_key.get_certificate_algs() + public_key.get_public_key_algs()),
    _names(public_key.get_default_certificate_algs() + public_key.get_default_public_key_algs()),
)
USER_KEYS = Family("", "pubkeyacceptedalgorithms", HOST_KEYS.available, HOST_KEYS.defaults)
AUTHORITIES = Family(
    "",
    "casignaturealgorithms",
    _names(public_key.get_ca_signature_algs()),
    _names(public_key.get_default_ca_signature_algs()),
)

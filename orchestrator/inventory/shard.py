"""Splitting a selection among controllers that do not talk to each other."""

import hashlib
import re
from typing import NamedTuple, Self

from orchestrator.errors import InputError


class Shard(NamedTuple):
    number: int
    total: int

    @classmethod
    def parse(cls, text: str) -> Self:
        parts = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", text)
        if not parts:
            raise InputError(f"--shard '{text}' is not I/N", hint="The second of four is 2/4.")
        shard = cls(int(parts[1]), int(parts[2]))
        if not shard.total:
            raise InputError(f"--shard {text} splits the targets into no shards")
        if not 1 <= shard.number <= shard.total:
            hint = None if shard.number else "Add 1 to an index that starts at 0."
            raise InputError(
                f"--shard {text} does not exist: shards count from 1 to {shard.total}", hint=hint
            )
        return shard

    def holds(self, name: str) -> bool:
        # Controllers of different versions share a fleet, so this formula must never change.
        digest = hashlib.sha256(name.encode(errors="surrogatepass")).digest()
        return int.from_bytes(digest, "big") % self.total + 1 == self.number

    def __str__(self) -> str:
        return f"{self.number}/{self.total}"

"""Going through a fleet in stages, and stopping when too much of it fails."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec

from orchestrator.inventory.target import Target


class Share(NamedTuple):
    """A number of targets, or a percentage of all of them."""

    amount: float
    is_percentage: bool = False

    def of(self, total: int) -> int:
        return math.floor(self.amount * total / 100 if self.is_percentage else self.amount)


class Rollout(msgspec.Struct, frozen=True):
    canary: int = 0
    batch_size: Share | None = None
    max_failures: Share | None = None

    def stages(self, targets: Sequence[Target]) -> Iterator[Sequence[Target]]:
        """Each stage ends before the next begins."""
        if self.canary:
            yield targets[: self.canary]
        size = max(1, self.batch_size.of(len(targets)) if self.batch_size else len(targets))
        yield from (targets[at : at + size] for at in range(self.canary, len(targets), size))

    def reason_to_stop(self, *, failed: int, finished: int, total: int) -> str | None:
        """Asked after each failure."""
        if finished <= self.canary:
            return "a canary failed"
        if self.max_failures and failed > (allowed := self.max_failures.of(total)):
            return f"more than {allowed} failed (--max-failures)"
        return None

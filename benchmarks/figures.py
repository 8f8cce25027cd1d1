"""What a benchmark found, held against the bar that the project has set for it."""

from collections.abc import Mapping
from dataclasses import dataclass

from benchmarks.measure import Sample

HEADER = "| Work | Measured | Result | Bar |\n|---|---|---|---|"


@dataclass(frozen=True)
class Figure:
    work: str
    measured: str
    """The raw numbers, as in `orch 1.2 s, pyinfra 12.0 s`."""
    value: float
    unit: str
    """What follows the value, as in `x faster` or ` MB`."""
    at_most: float | None = None
    at_least: float | None = None

    @property
    def holds(self) -> bool:
        too_high = self.at_most is not None and self.value > self.at_most
        too_low = self.at_least is not None and self.value < self.at_least
        return not (too_high or too_low)

    @property
    def row(self) -> str:
        bar = ""
        if self.at_most is not None:
            bar = f"at most {self.at_most:g}"
        elif self.at_least is not None:
            bar = f"at least {self.at_least:g}"
        result = f"{self.value:.0f}" if self.value >= 100 else f"{self.value:.3g}"
        verdict = "" if self.holds else ": **missed**"
        return f"| {self.work} | {self.measured} | {result}{self.unit} | {bar}{verdict} |"


def faster_than(
    work: str, times: Mapping[str, Sample], other: str, at_least: float | None = None
) -> Figure:
    ratio = times[other].seconds / times["orch"].seconds
    return Figure(work, _both(times, other), ratio, "x faster", at_least=at_least)


def multiple_of(
    work: str, times: Mapping[str, Sample], other: str, at_most: float | None = None
) -> Figure:
    ratio = times["orch"].seconds / times[other].seconds
    return Figure(work, _both(times, other), ratio, "x its time", at_most=at_most)


def _both(times: Mapping[str, Sample], other: str) -> str:
    return f"orch {times['orch'].seconds:.2f} s, {other} {times[other].seconds:.2f} s"

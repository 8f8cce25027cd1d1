"""Running one program and noting what it cost."""

import contextlib
import os
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

Argument = str | int | Path


class BenchmarkError(Exception):
    """A tool failed, or did not do the work that it was timed for."""


@dataclass(frozen=True)
class Sample:
    seconds: float
    cpu: float
    """Seconds that the program and its children spent on a processor."""
    megabytes: float
    """The peak for the program and its children together, if that was watched."""
    stdout: str


def measure(
    *argv: Argument,
    cwd: Path,
    env: Mapping[str, str],
    watch_memory: bool = False,
    open_files: int | None = None,
    keep_stdout: bool = True,
) -> Sample:
    """Run a program that must succeed. Watching its memory costs time, so it is optional."""
    command = [str(argument) for argument in argv]
    if open_files:
        command = ["prlimit", f"--nofile={open_files}", *command]
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        began = time.perf_counter()
        process = subprocess.Popen(
            command,
            cwd=cwd,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=stdout if keep_stdout else subprocess.DEVNULL,
            stderr=stderr,
        )
        with MemoryWatch(process.pid if watch_memory else None) as memory:
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - began
        process.returncode = os.waitstatus_to_exitcode(status)
        stdout.seek(0)
        stderr.seek(0)
        printed = stdout.read().decode(errors="replace")
        if process.returncode:
            said = printed[-2000:] + stderr.read().decode(errors="replace")[-2000:]
            raise BenchmarkError(
                f"{' '.join(command[:4])} ended with {process.returncode}:\n{said}"
            )
    return Sample(seconds, usage.ru_utime + usage.ru_stime, memory.megabytes, printed)


def median(samples: Sequence[Sample]) -> Sample:
    return Sample(
        statistics.median(sample.seconds for sample in samples),
        statistics.median(sample.cpu for sample in samples),
        max(sample.megabytes for sample in samples),
        samples[-1].stdout,
    )


def take_turns(contenders: Mapping[str, Callable[[], Sample]], rounds: int) -> dict[str, Sample]:
    """Each contender's median. They alternate, so that a busy moment hits them alike."""
    samples: dict[str, list[Sample]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, run in contenders.items():
            samples[name].append(run())
    return {name: median(taken) for name, taken in samples.items()}


def expect(condition: object, claim: str) -> None:
    if not condition:
        raise BenchmarkError(f"the work was not done: expected {claim}")


class MemoryWatch:
    """Samples a process and its descendants. Pages that they share count once."""

    def __init__(self, pid: int | None) -> None:
        self.megabytes = 0.0
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._watch, args=[pid])

    def __enter__(self) -> "MemoryWatch":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._thread.join()

    def _watch(self, pid: int | None) -> None:
        while pid and not self._done.wait(0.05):
            together = sum(_kilobytes(each, "smaps_rollup", "Pss:") for each in _family(pid))
            # The kernel's own peak catches what falls between two samples.
            peak = max(together, _kilobytes(pid, "status", "VmHWM:"))
            self.megabytes = max(self.megabytes, peak / 1024)


def _family(pid: int) -> Iterator[int]:
    yield pid
    with contextlib.suppress(OSError):
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in children.read_text().split():
                yield from _family(int(child))


def _kilobytes(pid: int, file: str, field: str) -> int:
    with contextlib.suppress(OSError):
        for line in Path(f"/proc/{pid}/{file}").read_text().splitlines():
            if line.startswith(field):
                return int(line.split()[1])
    return 0

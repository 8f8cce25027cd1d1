"""A gigabyte as a file and as a command's output: the time against scp, and both ends' memory."""

import functools
import hashlib
import json
import random
import re
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from benchmarks.bench import Bench, Project
from benchmarks.figures import Figure, multiple_of
from benchmarks.measure import MemoryWatch, Sample, expect, take_turns
from tests.lab import Host, Lab

LARGE = 1_000_000_000
SMALL = LARGE // 10
FLAT = 20
"""The megabytes of growth that count as flat. A ratio would be noise for a host's few."""

_BLOCK = 1_000_000
_LINE = "0123456789" * 9 + "abcdefghi"
_ORIGINAL, _COPY = "/srv/original", "/srv/copy"

Work = Callable[..., Sample]


def figures(bench: Bench) -> Iterator[Figure]:
    with Lab() as lab:
        small, large = (
            _Load(bench.project(), lab.host(name), size)
            for name, size in (("small", SMALL), ("large", LARGE))
        )
        for name, (own, scp) in large.transfers.items():
            times = take_turns({"orch": own, "scp": scp}, bench.rounds)
            yield multiple_of(f"1 GB by {name}", times, "scp", at_most=2)
            yield from _memory(small.peaks(small.transfers[name][0]), large.peaks(own))
        for name, run in large.printing.items():
            sample, target = large.peaks(run)
            work = f"A command that prints 1 GB of {name}"
            yield Figure(work, f"{sample.cpu:.1f} s of the controller's CPU", sample.seconds, " s")
            yield from _memory(small.peaks(small.printing[name]), (sample, target))


def _memory(small: tuple[Sample, float], large: tuple[Sample, float]) -> Iterator[Figure]:
    for end, tenth, whole in (
        ("controller", small[0].megabytes, large[0].megabytes),
        ("target", small[1], large[1]),
    ):
        measured = f"{whole:.0f} MB; {tenth:.0f} MB for a tenth"
        growth = max(0, round(whole - tenth))
        yield Figure(f"The {end}'s memory for that", measured, growth, " MB more", at_most=FLAT)


class _Load:
    """So many random bytes, on the controller and on a host, and the ways to move them."""

    def __init__(self, project: Project, host: Host, size: int) -> None:
        self._project = project
        self._host = host
        self._size = size
        project.use(host.lab, [host])
        original = project.folder / "original"
        project.write("site.pp", f"file {{ '{_COPY}': source => 'puppet:///modules/bulk/big' }}")
        newlines = 0
        with original.open("wb") as file:
            for _ in range(size // _BLOCK):
                block = random.randbytes(_BLOCK)
                newlines += block.count(b"\n")
                file.write(block)
        in_module = project.write("modules/bulk/files/big", "")
        in_module.unlink()
        in_module.hardlink_to(original)
        shutil.copyfile(original, host.path(_ORIGINAL))
        self._digest = _digest(original)

        scp = functools.partial(project.run, "scp", "-F", "ssh_config")
        there, here = host.path(_COPY), project.folder / "copies" / host.name / "original"
        here.parent.mkdir(parents=True)
        scp_up = self._copying(there, scp, original, f"{host.address}:{_COPY}")
        scp_down = self._copying(here, scp, f"{host.address}:{_ORIGINAL}", here)
        orch = self._orch
        self.transfers = {
            "`file upload`": (
                self._copying(there, orch, "file", "upload", original, _COPY),
                scp_up,
            ),
            "`file download`": (
                self._copying(here, orch, "file", "download", _ORIGINAL, here.parent.parent),
                scp_down,
            ),
            "a `file` resource": (self._copying(there, orch, "run"), scp_up),
        }
        commands = {
            "text": (f"yes {_LINE} | head -c {size}", size // (len(_LINE) + 1)),
            "binary data": (f"cat {_ORIGINAL}", newlines),
        }
        self.printing: dict[str, Work] = {}
        for kind, (command, lines) in commands.items():
            self.printing |= {
                kind: functools.partial(self._print_for_people, command),
                f"{kind}, as JSON": functools.partial(self._print_json, command),
                f"{kind}, with `--stream`": functools.partial(self._stream, command, lines),
            }

    def peaks(self, work: Work) -> tuple[Sample, float]:
        """Also gives the megabytes of all the host's processes, sshd included."""
        with MemoryWatch(self._host.pid) as target:
            sample = work(watch_memory=True)
        return sample, target.megabytes

    def _orch(self, *arguments: str | Path, **options: Any) -> Sample:
        return self._project.orch(*arguments, "-t", "all", **options)

    def _copying(self, copy: Path, program: Work, *arguments: str | Path) -> Work:
        def run_and_check(**options: Any) -> Sample:
            sample = program(*arguments, **options)
            expect(copy.exists() and _digest(copy) == self._digest, f"a true copy in {copy}")
            copy.unlink()
            return sample

        return run_and_check

    def _print_for_people(self, command: str, **options: Any) -> Sample:
        sample = self._orch("command", command, **options)
        self._check_excerpt(sample.stdout)
        return sample

    def _print_json(self, command: str, **options: Any) -> Sample:
        sample = self._orch("command", command, "--format", "json", **options)
        self._check_excerpt(json.loads(sample.stdout)["items"][0]["value"]["stdout"])
        return sample

    def _check_excerpt(self, text: str) -> None:
        cut = re.search(r"\[orch cut (\d+) bytes here\]", text)
        expect(cut and 0 < self._size - int(cut[1]) <= 16 << 20, "all output to be kept or counted")

    def _stream(self, command: str, lines: int, **options: Any) -> Sample:
        pipeline = '"$0" command "$1" -t all --stream | wc -l'
        orch = self._project.bench.orch
        sample = self._project.run(
            "bash", "-o", "pipefail", "-c", pipeline, orch, command, **options
        )
        # The rest are the summary's.
        expect(0 < int(sample.stdout) - lines < 10, f"{lines} lines to be streamed")
        return sample


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()

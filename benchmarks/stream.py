"""Binary output under `--stream`, against text."""

import functools
import random
from collections.abc import Iterator

from benchmarks.bench import Bench
from benchmarks.figures import Figure
from benchmarks.measure import Sample, expect, take_turns
from tests.lab import Lab

_SIZE = 100_000_000


def figures(bench: Bench) -> Iterator[Figure]:
    with Lab() as lab:
        host, project = lab.host(), bench.project()
        project.use(lab, [host])
        host.write("/srv/text", (b"x" * 99 + b"\n") * (_SIZE // 100))
        host.write("/srv/binary", random.randbytes(_SIZE))

        def stream(name: str) -> Sample:
            pipeline = f'"$0" command "cat /srv/{name}" -t all --stream | wc -c'
            sample = project.run("bash", "-o", "pipefail", "-c", pipeline, bench.orch)
            expect(int(sample.stdout) > _SIZE, "all output to be streamed")
            return sample

        contenders = {name: functools.partial(stream, name) for name in ("text", "binary")}
        text, binary = take_turns(contenders, bench.rounds).values()
    longer = int(binary.stdout) / int(text.stdout)
    yield Figure(
        "100 MB of random bytes with `--stream`",
        f"{binary.seconds:.2f} s; text {text.seconds:.2f} s, which prints {1 / longer:.0%} as much",
        binary.seconds / text.seconds,
        "x the time",
        at_most=5,
    )

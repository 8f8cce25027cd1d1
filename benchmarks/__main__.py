"""`python -m benchmarks [NAME ...]` prints a table, and exits with 1 if a bar is missed."""

import argparse
import importlib
import sys
import tempfile
from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.figures import HEADER
from benchmarks.measure import BenchmarkError
from tests.lab import LabError
from tests.lab.parts import why_missing

NAMES = [
    "converge",
    "others",
    "webserver",
    "command",
    "edits",
    "stream",
    "fleet",
    "crowd",
    "cluster",
    "compiling",
    "sharing",
    "growth",
    "ruby",
    "scaling",
    "bulk",
    "modules",
    "diff",
]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(NAMES)}")
    parser.add_argument("--rounds", type=int, default=3, help="runs to take the median of")
    parser.add_argument("--slow-peers", action="store_true", help="also time plain Ansible")
    parser.add_argument("--editable", action="store_true", help="time .venv's orch, not a wheel")
    options = parser.parse_args()
    if unknown := set(options.names) - set(NAMES):
        parser.error(f"there is no benchmark named {min(unknown)}")
    if reason := why_missing("hosts"):
        parser.error(reason)

    all_hold = True
    print(HEADER)
    with tempfile.TemporaryDirectory(prefix="orch-bench-") as scratch:
        bench = Bench(Path(scratch), options.rounds, options.slow_peers, options.editable)
        for name in options.names or NAMES:
            try:
                for figure in importlib.import_module(f"benchmarks.{name}").figures(bench):
                    print(figure.row, flush=True)
                    all_hold &= figure.holds
            except (BenchmarkError, LabError) as error:
                print(f"{name}: {error}", file=sys.stderr)
                all_hold = False
    return 0 if all_hold else 1


if __name__ == "__main__":
    sys.exit(main())

"""What modules' Ruby adds to a run, on a host that has the portable runtime from an earlier one."""

import shutil
from collections.abc import Iterator

from benchmarks.bench import CHECKOUT, Bench
from benchmarks.figures import Figure
from benchmarks.measure import Sample, expect, take_turns
from tests.lab import Lab, cache

_PLAIN = "file { '/srv/t': ensure => directory } file { '/srv/t/markers': ensure => directory }"
_RUBY = "marker { 'a': text => $facts['kit_family'] }"


def figures(bench: Bench) -> Iterator[Figure]:
    runtime = cache.portable_runtime()
    megabytes = runtime.record.size / 1e6
    yield Figure("The portable runtime", runtime.record.contents.libraries, megabytes, " MB", 15)
    with Lab() as lab:
        host = lab.systemd_host()
        host.run("mkdir /srv/t")
        project = bench.project()
        project.use(lab, [host])
        shutil.copytree(CHECKOUT / "tests/tasks/ruby/modules", project.folder / "modules")

        def run(code: str) -> Sample:
            env = {"ORCH_RUNTIME_DIR": str(cache.runtime_folder())}
            return project.orch("run", "-e", code, "-t", "all", env=env)

        run(_PLAIN)
        expect(not host.succeeds("ls -d /var/lib/orch/ruby*"), "no Ruby for a catalog without it")
        run(f"{_PLAIN} {_RUBY}")
        expect(host.read("/srv/t/markers/a") == "Debian family", "a marker with the fact in it")
        contenders = {"with": lambda: run(f"{_PLAIN} {_RUBY}"), "without": lambda: run(_PLAIN)}
        times = take_turns(contenders, bench.rounds)
    more, less = times["with"].seconds, times["without"].seconds
    measured = f"{more:.2f} s, and {less:.2f} s without"
    yield Figure("A Ruby fact and a Ruby resource", measured, more - less, " s more", at_most=1)

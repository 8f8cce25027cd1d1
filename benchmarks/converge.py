"""Fifty resources on twenty hosts, near and far."""

import functools
from collections.abc import Callable, Iterator, Sequence

from benchmarks import workload
from benchmarks.bench import Bench
from benchmarks.delay import delayed
from benchmarks.figures import Figure, faster_than, multiple_of
from benchmarks.measure import Sample, take_turns
from benchmarks.tools import Peers
from tests.lab import Host, Lab


def figures(bench: Bench) -> Iterator[Figure]:
    with Lab() as lab:
        hosts = lab.hosts(20)
        contenders, _ = contenders_on(bench, lab, hosts, lab.port)

        def from_nothing(run: Callable[[], Sample]) -> Sample:
            workload.wipe(hosts)
            return run()

        first = {name: functools.partial(from_nothing, run) for name, run in contenders.items()}
        times = take_turns(first, bench.rounds)
        work = "50 resources on 20 hosts, first run"
        yield multiple_of(work, times, "the floor")
        yield faster_than(work, times, "pyinfra")

        work = "The same, nothing to change"
        close = {name: contenders[name] for name in ("orch", "the floor")}
        times = take_turns(close, bench.rounds_when_close)
        yield multiple_of(work, times, "the floor", at_most=1.25)
        times = take_turns({name: contenders[name] for name in ("orch", "pyinfra")}, bench.rounds)
        yield faster_than(work, times, "pyinfra", at_least=5)

        with delayed([host.address for host in hosts], lab.port, round_trip=0.05) as port:
            times = take_turns(contenders_on(bench, lab, hosts, port)[0], bench.rounds)
        work = "The same with 50 ms of round trip"
        yield multiple_of(work, times, "the floor")
        yield faster_than(work, times, "pyinfra", at_least=10)


Contenders = dict[str, Callable[[], Sample]]


def contenders_on(
    bench: Bench, lab: Lab, hosts: Sequence[Host], port: int
) -> tuple[Contenders, Contenders]:
    """The quick ones, and the slow ones."""
    project = bench.project()
    peers = Peers(project, lab, hosts, port)
    project.write("site.pp", workload.manifest())
    project.write("deploy.py", workload.pyinfra_deploy())
    project.write("playbook.yaml", workload.playbook())
    project.write("script.py", workload.script())

    def checked(run: Callable[..., Sample], *arguments: str, **options: bool) -> Sample:
        sample = run(*arguments, **options)
        workload.check(hosts)
        return sample

    ansible = functools.partial(checked, peers.ansible, "ansible-playbook", "playbook.yaml")
    return {
        "orch": lambda: checked(project.orch, "run", "-t", "all"),
        "the floor": lambda: checked(peers.floor, "python3 -", "script.py"),
        "pyinfra": lambda: checked(peers.pyinfra, "deploy.py"),
    }, {
        "Ansible with Mitogen": lambda: ansible(mitogen=True),
        "`puppet apply`": lambda: checked(peers.puppet_apply, "site.pp"),
        **({"Ansible with pipelining": ansible} if bench.slow_peers else {}),
    }

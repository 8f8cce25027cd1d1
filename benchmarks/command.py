"""One command on a hundred hosts."""

from collections.abc import Callable, Iterator

from benchmarks.bench import Bench
from benchmarks.figures import Figure, faster_than, multiple_of
from benchmarks.measure import Sample, expect, take_turns
from benchmarks.tools import Peers
from tests.lab import Lab

# Not every tool shows output on stdout, so the host keeps it too.
COMMAND = "hostname | tee /srv/name"


def figures(bench: Bench) -> Iterator[Figure]:
    with Lab() as lab:
        hosts = lab.hosts(100)
        project = bench.project()
        peers = Peers(project, lab, hosts, lab.port)

        def checked(run: Callable[..., Sample], *arguments: str) -> Callable[[], Sample]:
            def run_and_check() -> Sample:
                sample = run(*arguments, COMMAND)
                for host in hosts:
                    has_run = host.exists("/srv/name") and host.read("/srv/name").strip()
                    expect(has_run == host.name, f"the command to run on {host.name}")
                    host.remove("/srv/name")
                return sample

            return run_and_check

        rivals = {
            "parallel-ssh": checked(peers.parallel_ssh),
            "pdsh": checked(peers.pdsh),
            "pyinfra": checked(peers.pyinfra, "exec", "--"),
        }
        own = {"orch": checked(project.orch, "command", "-t", "all")}
        contenders = own | rivals | {"the floor": checked(peers.floor)}
        times = take_turns(contenders, bench.rounds_when_close)
        work = "`hostname` on 100 hosts"
        yield from (multiple_of(work, times, name, at_most=1) for name in rivals)
        yield multiple_of(work, times, "the floor")
        if bench.slow_peers:
            times["Ansible"] = checked(peers.ansible, "ansible", "all", "-m", "shell", "-a")()
            yield faster_than(work, times, "Ansible")

import pytest

from tests.runs import Runs


@pytest.fixture
def host(shared_host):
    """The module's host, with an empty /srv and a user named guest."""
    shared_host.run("rm -rf /srv; mkdir /srv; id guest || useradd -m guest")
    return shared_host


@pytest.fixture
def run(orch, host):
    return Runs(orch, host)


@pytest.fixture
def listing(host):
    """`listing("%m")` maps each path under /srv to what find prints for it."""

    def listing(fields="%y", folder="/srv"):
        lines = host.output(f"find {folder} -mindepth 1 -printf '%P\\t{fields}\\n'").splitlines()
        return {line.partition("\t")[0]: line.partition("\t")[2].strip() for line in lines}

    return listing

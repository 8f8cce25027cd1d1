import pytest

from tests.lab import agents, require
from tests.tasks.upgrade.linux_scene import Scene


@pytest.fixture(scope="module")
def repositories(shared_lab):
    require("rpm")
    made = agents.Agents(shared_lab)
    newer = (agents.puppet_agent("8.10.0"), agents.openvox_agent("8.10.0"))
    return (
        made.repository("dnf", agents.puppet_agent("7.34.0"), name="puppet7"),
        made.repository("dnf", *newer, name="new"),
    )


@pytest.fixture
def scene(orch, shared_lab, repositories, request):
    host = shared_lab.host(f"web{abs(hash(request.node.name))}", os="rocky9")
    yield Scene(orch, host, repositories)
    host.stop()

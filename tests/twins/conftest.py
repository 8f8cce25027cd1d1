import pytest

from tests.twins.twins import Twins, boot_pair


@pytest.fixture(scope="module")
def twin_hosts(shared_lab, trixie_image):
    return boot_pair(shared_lab)


@pytest.fixture
def twins(orch, twin_hosts, trixie_image):
    """Compares orch with Puppet 8, on two hosts that all the tests of a module share."""
    return Twins(orch, *twin_hosts, trixie_image)

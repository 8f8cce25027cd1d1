import pytest

from tests.tasks.runner.providers.package.managers import Site, start_host


@pytest.fixture
def site(request, lab, orch):
    return Site(start_host(request, lab, request.param), orch, request.param)

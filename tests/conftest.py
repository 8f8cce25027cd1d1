"""Fixtures for every test. docs/lab.md shows how to use them."""

import signal

import pytest

from tests.lab import Lab, cache, images, require
from tests.orch import Orch
from tests.runs import Runs


def pytest_configure():
    """Lets the programs that tests start be signalled, also under `nohup` or `&`."""
    stopping = {signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM}
    for number in stopping:
        if signal.getsignal(number) is signal.SIG_IGN:
            # A child inherits an ignored signal, but not a handler.
            signal.signal(number, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, stopping)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """A test on a newer Debian is slow, and the first one must have time to build the image."""
    for item in items:
        if {"trixie_image", "sid_image"} & set(item.fixturenames):
            own = item.get_closest_marker("timeout")
            seconds = own.args[0] if own else float(config.getini("timeout"))
            item.add_marker(pytest.mark.timeout(seconds, func_only=True), append=False)
            item.add_marker(pytest.mark.slow)


@pytest.fixture(autouse=True, scope="session")
def _own_state(tmp_path_factory):
    """A session in the test's own process keeps its state and its cache off this machine."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ORCH_STATE_DIR", str(tmp_path_factory.mktemp("state") / "orch"))
        patch.setenv("ORCH_PARSE_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def orch(tmp_path):
    return Orch(tmp_path)


@pytest.fixture
def lab():
    """A lab whose hosts and repositories end with the test."""
    require("hosts")
    with Lab() as lab:
        yield lab


@pytest.fixture(scope="module")
def shared_lab():
    """A lab whose hosts and repositories end with the test module."""
    require("hosts")
    with Lab() as lab:
        yield lab


@pytest.fixture
def host(lab):
    """A fresh host named web1."""
    return lab.host()


@pytest.fixture
def hosts(lab):
    """`hosts(3)` starts web1, web2 and web3."""
    return lab.hosts


@pytest.fixture(scope="module")
def shared_host(shared_lab):
    """One host named web1 for all the tests of a module."""
    return shared_lab.host()


@pytest.fixture
def systemd_host(lab):
    """A fresh host named web1 that has booted systemd."""
    return lab.systemd_host()


@pytest.fixture(scope="session")
def trixie_image():
    require("hosts", "systemd")
    return images.image("trixie")


@pytest.fixture(scope="session")
def sid_image():
    require("hosts", "systemd")
    return images.image("sid")


@pytest.fixture
def trixie_host(lab, trixie_image):
    """A fresh, booted Debian 13 named web1, with Puppet 8."""
    return lab.systemd_host(suite="trixie")


@pytest.fixture
def sid_host(lab, sid_image):
    """A fresh, booted Debian sid named web1, whose dnf is dnf 5 and whose sudo is sudo-rs."""
    return lab.systemd_host(suite="sid")


@pytest.fixture(scope="module")
def shared_sid_host(shared_lab, sid_image):
    """One `sid_host` for all the tests of a module."""
    return shared_lab.systemd_host(suite="sid")


@pytest.fixture
def windows_host(lab):
    """A fresh Windows host named win1, behind WinRM."""
    return lab.windows_host()


@pytest.fixture(scope="module")
def shared_windows_host(shared_lab):
    """One Windows host named win1 for all the tests of a module."""
    return shared_lab.windows_host()


@pytest.fixture(scope="session")
def puppet_modules():
    """A modulepath with stdlib, concat, apt, ntp and other public modules. Do not write to it."""
    require("apt-get", "dpkg")
    return cache.puppet_modules()


@pytest.fixture(scope="session")
def portable_runtime():
    """The built runtime that `orch` sends to hosts without Puppet: its `path` and `record`."""
    require("puppet")
    return cache.portable_runtime()


@pytest.fixture
def runs(orch, shared_host):
    """Applies manifests to the module's shared host."""
    return Runs(orch, shared_host)

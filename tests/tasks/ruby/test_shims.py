"""The stand-ins for C extensions, held against the real gems."""

import shutil
from pathlib import Path

import pytest

from orchestrator.shipped import TASKS
from tests.ruby_probe import Probe

pytestmark = pytest.mark.usefixtures("portable_runtime")

SESSION = Path(__file__).with_name("shim_session.rb").read_text()
WITH_SHIMS = "$LOAD_PATH << '/srv/shims'\n"


@pytest.fixture
def probe(orch, shared_host):
    shutil.copytree(TASKS / "ruby/shims", shared_host.path("/srv/shims"), dirs_exist_ok=True)
    return Probe(orch, shared_host)


def test_the_shims_answer_as_the_real_gems_do(probe):
    host = probe.host
    host.add_user("ann", password="secret")
    host.run("chage -m 1 -M 30 -W 5 -E 2040-01-01 ann")
    host.write("/srv/session.rb", WITH_SHIMS + SESSION)
    real = host.output("ruby /srv/session.rb").splitlines()

    shimmed = probe(WITH_SHIMS + SESSION)["stdout"].splitlines()

    assert (real[0], shimmed[0]) == ("shims: []", 'shims: ["augeas.rb", "shadow.rb"]')
    assert shimmed[1:] == real[1:]
    assert any("10.0.0.2" in line and "caf" in line for line in shimmed)


def test_augeas_names_its_package_until_that_arrives(probe):
    library = probe.host.output("realpath /usr/lib/*/libaugeas.so.0")
    code = f"""
        File.rename('{library}', '/srv/aside')
        begin
          require 'augeas'
        rescue LoadError => e
          puts e.message, defined?(Augeas).inspect
        end
        File.rename('/srv/aside', '{library}')
        require 'augeas'
        puts Augeas.open(nil, nil, Augeas::NO_MODL_AUTOLOAD) {{ |aug| aug.get('/augeas/root') }}
    """

    message, defined, root = probe(WITH_SHIMS + code)["stdout"].splitlines()

    assert "libaugeas0 and augeas-lenses, or augeas-libs" in message
    assert (defined, root) == ("nil", "/")

"""orch as a stranger gets it: built, and installed with only what it declares."""

import re
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import pytest

from tests.lab import require
from tests.lab.agents import VERSION_FILE, Agents, install_agent, openvox_agent, puppet_agent
from tests.lab.parts import call

ROOT = Path(__file__).parents[2]
PACKAGES = ("orchestrator", "transports", "tasks")


def build(source, target, folder):
    call(sys.executable, "-m", "hatchling", "build", "-t", target, "-d", folder, cwd=source)
    [built] = folder.iterdir()
    return built


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from the sdist, so that it lacks whatever either step loses."""
    unpacked = tmp_path_factory.mktemp("unpacked")
    call("tar", "-xf", build(ROOT, "sdist", tmp_path_factory.mktemp("sdist")), "-C", unpacked)
    [source] = unpacked.iterdir()
    return build(source, "wheel", tmp_path_factory.mktemp("wheel"))


def install(requirement, folder):
    """The `orch` of a new environment."""
    venv.create(folder, symlinks=True)
    pip = (sys.executable, "-m", "pip", "--python", folder / "bin/python")
    call(*pip, "install", "--no-compile", "-c", ROOT / "constraints.txt", requirement)
    return folder / "bin/orch"


def shipped_files():
    found = (path for package in PACKAGES for path in (ROOT / package).rglob("*"))
    return {
        re.sub("^tasks/", "orchestrator/tasks/", str(path.relative_to(ROOT))): path.read_bytes()
        for path in found
        if path.is_file() and "__pycache__" not in path.parts
    }


def test_a_wheel_holds_every_file_and_links_as_copies(wheel, tmp_path):
    for built in (wheel, build(ROOT, "wheel", tmp_path)):
        with zipfile.ZipFile(built) as archive:
            names = [name for name in archive.namelist() if ".dist-info/" not in name]
            held = {name: archive.read(name) for name in names}
        wanted = shipped_files()
        assert sorted(held) == sorted(wanted)
        assert [name for name in wanted if held[name] != wanted[name]] == []


@pytest.mark.slow
def test_an_installed_wheel_works(wheel, orch, lab, tmp_path):
    orch.executable = install(wheel, tmp_path / "environment")
    use_every_shipped_part(orch, lab)


@pytest.mark.slow
def test_an_install_from_a_git_url_works(orch, lab, tmp_path):
    require("git")
    if subprocess.run(["git", "rev-parse", "HEAD"], cwd=ROOT, capture_output=True).returncode:
        pytest.skip("this is not a Git checkout")
    orch.executable = install(f"git+{ROOT.as_uri()}", tmp_path / "environment")
    use_every_shipped_part(orch, lab)


def use_every_shipped_part(orch, lab):
    require("rpm", "ruby")
    host = lab.host(os="rocky9")
    orch.use(host)
    # A project's files may have the names of orch's packages.
    for name in ("tasks.py", "tasks/__init__.py", "transports.py", "orchestrator.py"):
        orch.write(name, "raise SystemExit('a file of the project was imported')\n")

    assert "web1" in orch("command", "hostname", "-t", "all", code=0).stdout

    orch.write("site.pp", """file { '/etc/erb': content => inline_template('<%= 6 * 7 %>') }""")
    orch("run", "-t", "all", code=0)
    assert host.read("/etc/erb") == "42"

    # This built-in plan runs a built-in task.
    assert "Rocky" in orch("plan", "run", "facts", "-t", "all", "--format=json", code=0).stdout

    agents = Agents(lab)
    old = agents.repository("dnf", puppet_agent("7.34.0"), name="puppet7")
    install_agent(host, "dnf", old, "puppet-agent")
    mirror = agents.repository("dnf", openvox_agent("8.19.0"), name="mirror")
    source = ("--repo-url", mirror.url, "--gpg-key", orch.write("key.asc", lab.signing_key.public))
    orch("upgrade-agent", "-t", "all", "--agent", "openvox", *source, code=0)
    assert host.read(VERSION_FILE) == "8.19.0\n"

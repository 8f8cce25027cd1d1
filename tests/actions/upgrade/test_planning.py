import hashlib

import pytest

from orchestrator.actions.upgrade.planning import plan_upgrades
from orchestrator.actions.upgrade.settings import from_flags
from orchestrator.inventory.target import Target

KEY = b"-----BEGIN PGP PUBLIC KEY BLOCK-----\n"
MIRROR = "http://127.0.0.1/mirror"
PASSWORD = {"ORCH_REPO_USERNAME": "me", "ORCH_REPO_PASSWORD": "hunter22"}


@pytest.fixture
def plan(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "key.asc").write_bytes(KEY)
    (tmp_path / "agent.msi").write_bytes(b"msi")

    def plan(env=None, variables=None, **flags):
        target = Target("web1", "ssh", None, vars=variables or {})
        plans, warnings = plan_upgrades(
            [target], from_flags(flags, env or {}), tmp_path, noop=False
        )
        return *plans["web1"], list(warnings)

    return plan


@pytest.mark.parametrize("agent", ["puppet", "openvox", "gitlab-runner"])
@pytest.mark.parametrize("env", [{}, PASSWORD])
def test_a_mirror_leaves_no_vendor_url(plan, agent, env):
    linux, windows, _ = plan(env, agent=agent, repo_url=MIRROR, gpg_key=["key.asc"])
    for repository in (linux.rpm, linux.apt):
        assert repository.url == MIRROR
        assert [linux.keys[key.source] for key in repository.keys] == [KEY]
    assert linux.guess_layout
    assert windows.installer is None


def test_a_password_selects_puppet_core(plan):
    linux, windows, _ = plan({"ORCH_REPO_PASSWORD": "hunter22"}, version="8.11.0")
    assert linux.credentials.username == windows.credentials.username == "forge-key"
    assert all("puppetcore" in url for url in (linux.rpm.url, windows.installer.source))
    assert "hunter22" not in repr(linux)


def test_a_mirrors_password_does_not_go_to_the_vendor(plan):
    linux, windows, _ = plan(PASSWORD, msi=f"{MIRROR}/a.msi")
    assert windows.credentials.password == "hunter22"
    assert linux.credentials is None
    assert "puppetcore" not in linux.rpm.url


def test_the_inventory_wins_with_a_warning(plan):
    variables = {"upgrade_version": "7.34", "upgrade_msi": "agent.msi", "upgrade_window": "night"}
    linux, windows, warnings = plan(
        variables=variables, version="8", msi=f"{MIRROR}/a.msi", sha256="0" * 64
    )
    assert (linux.version, linux.major) == ("7.34", "7")
    assert windows.installer.sha256 == hashlib.sha256(b"msi").hexdigest()
    assert warnings == [
        "the inventory's upgrade_version overrides --version",
        "the inventory's upgrade_msi overrides --msi",
    ]


def test_a_flat_repository_has_no_component(plan):
    linux, _, _ = plan(repo_url=MIRROR, repo_suite="./", gpg_check=False)
    assert (linux.apt.suite, linux.apt.component, linux.guess_layout) == ("./", None, False)


def test_install_options_keep_their_text(plan):
    _, windows, _ = plan(install_options=['installdir="D:\\A B"', "NOTE=$(x) y"])
    assert windows.install_options == {"INSTALLDIR": "D:\\A B", "NOTE": "$(x) y"}

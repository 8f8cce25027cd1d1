"""A branch that serves as an environment gets its own modules."""

import pytest

from orchestrator import Session
from orchestrator.errors import OrchError
from tests.lab.module_server import git


def on_branch(project, puppetfile):
    project.write("environment.conf", "")
    project.write("manifests/site.pp", "include ntp")
    project.write("Puppetfile", puppetfile)
    git(project.folder, "init", "-q", "-b", "feature/new")
    git(project.folder, "add", "-A")
    git(project.folder, "commit", "-q", "-m", "new")
    git(project.folder, "checkout", "-q", "-b", "work")


def installed(project):
    with Session(project.folder, environment="feature_new") as session:
        return {it["name"]: it["source"] for it in session.module_show()["modules"]}


def test_a_checkout_is_whole_only_once_its_modules_are_there(project, server):
    data = server.repository("data")
    data.commit({"common.yaml": "main"})
    git(data.folder, "checkout", "-q", "-b", "feature/new")
    commit = data.commit({"common.yaml": "new"})
    on_branch(
        project, f"mod 'lab/ntp', :latest\nmod 'data', git: '{data.url}', branch: :control_branch"
    )
    for _ in range(2):
        with pytest.raises(OrchError, match="ntp: "):
            installed(project)
    server.release("lab-ntp", "1.0.0")
    found = installed(project)
    assert (found["ntp"]["version"], found["data"]["version"]) == ("1.0.0", commit)
    assert not (project.folder / "modules").exists()

    server.requests.clear()
    assert installed(project) == found
    assert not server.requests


def test_a_branch_is_fetched_with_the_projects_own_settings(project, server):
    server.release("lab-ntp", "1.0.0")
    server.login = "Bearer key"
    on_branch(project, "mod 'lab/ntp', '1.0.0'")
    forge = f"{{baseurl: '{server.url}', authorization_token: key}}"
    project.write("bolt-project.yaml", f"module-install: {{forge: {forge}}}")
    assert installed(project)["ntp"]["version"] == "1.0.0"


def test_a_branch_installs_nothing_outside_its_checkout(project, server, tmp_path):
    server.release("lab-ntp", "1.0.0")
    on_branch(project, f"moduledir '{tmp_path}/shared'\nmod 'lab/ntp', '1.0.0'")
    with pytest.raises(OrchError, match="outside its checkout"):
        installed(project)
    assert not (tmp_path / "shared").exists()

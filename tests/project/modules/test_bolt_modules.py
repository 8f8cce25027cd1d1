import json

import pytest

from orchestrator import InputError, OrchError
from tests.lab.module_server import metadata


@pytest.fixture(autouse=True)
def releases(server):
    for version in ("1.0.0", "1.10.0", "1.9.0", "2.0.0", "3.0.0-rc1"):
        server.release("lab-lib", version)
    server.release("lab-web", "1.0.0", {"lab/lib": ">= 1.0.0 < 2.0.0"})
    server.release("lab-web", "2.0.0", {"lab/lib": "2.x"})
    server.release("lab-web", "3.0.0", {"lab/withdrawn": ">= 1.0.0"})
    server.release("lab-db", "1.0.0", {"lab-lib": "1.x"})


@pytest.fixture
def ask_for(project):
    return lambda *specs: project.write("bolt-project.yaml", json.dumps({"modules": specs}))


def test_dependencies_are_resolved_pinned_and_then_left_alone(project, server, ask_for):
    ask_for("lab-web", {"name": "lab/db"})
    assert project.show()["absent"] == ["web", "db"]
    project.install()
    assert project.versions() == {"db": "1.0.0", "lib": "1.10.0", "web": "1.0.0"}
    assert project.read("Puppetfile").splitlines()[2:] == [
        "moduledir '.modules'",
        "",
        "mod 'lab/web', '1.0.0'",
        "mod 'lab/db', '1.0.0'",
        "mod 'lab/lib', '1.10.0'",
    ]
    server.requests.clear()
    assert (set(project.install().values()), server.requests) == ({"unchanged"}, [])


def test_pins_stay_where_they_can_until_force(project, server, ask_for):
    ask_for("lab-db")
    project.install()
    server.release("lab-lib", "1.11.0")
    ask_for("lab-db", {"name": "lab-web", "version_requirement": "< 2"})
    assert project.install() == {"db": "unchanged", "web": "installed", "lib": "unchanged"}
    ask_for("lab-db")
    assert project.install(force=True) == {"db": "unchanged", "lib": "updated", "web": "removed"}


def test_a_prerelease_is_chosen_only_by_name(project, ask_for):
    named = {"name": "lab-lib", "version_requirement": "=3.0.0-rc1"}
    for spec, version in (("lab-lib", "2.0.0"), (named, "3.0.0-rc1")):
        ask_for(spec)
        project.install()
        assert project.versions() == {"lib": version}


def test_a_conflict_names_both_sides_and_changes_nothing(project, ask_for):
    ask_for("lab-db", {"name": "lab-web", "version_requirement": "2.0.0"})
    with pytest.raises(OrchError) as error:
        project.install()
    assert "db 1.0.0 needs lab-lib 1.x" in str(error.value)
    assert "web 2.0.0 needs lab-lib 2.x" in str(error.value)
    ask_for("lab-nothing")
    with pytest.raises(OrchError, match="lab-nothing, and the Forge has no such module"):
        project.install()
    assert [path.name for path in project.folder.iterdir()] == ["bolt-project.yaml"]


def test_a_git_module_is_named_by_its_metadata_and_pinned_to_a_commit(project, server, ask_for):
    repo = server.repository("some-repository")
    about = json.dumps(metadata("fork-db", "1.0.1", {"lab/lib": "< 1.10.0"}))
    first = repo.commit({"metadata.json": about})
    server.release("lab-app", "1.0.0", {"lab/db": "1.x"})
    ask_for("lab-app", {"git": repo.url, "ref": "main"})
    project.install()
    assert project.versions() == {"app": "1.0.0", "db": "1.0.1", "lib": "1.9.0"}
    repo.commit({"new": "1"}, "v2")
    ask_for("lab-app", {"git": repo.url, "ref": "main"}, "lab-lib", "lab-web")
    assert (project.install()["db"], project.show()["absent"]) == ("unchanged", [])
    assert first in project.read("Puppetfile")
    ask_for("lab-app", {"git": repo.url, "ref": "v2"})
    assert project.install()["db"] == "updated"


def test_resolve_false_follows_no_dependency(project, server, ask_for):
    repo = server.repository("data")
    repo.commit({"a": "1"}, "v1")
    ask_for(
        {"name": "lab-web", "version_requirement": "3.0.0", "resolve": False},
        {"name": "lab-data", "git": repo.url, "ref": "v1", "resolve": False},
    )
    assert project.install() == {"web": "installed", "data": "installed"}
    project.install()
    assert not project.document["pinned"]


def test_a_puppetfile_that_a_person_wrote_is_never_lost(project, ask_for):
    ask_for("lab-lib")
    assert project.install("mod 'lab/lib', '1.0.0'") == {"lib": "installed"}
    assert (project.folder / ".modules/lib").is_dir()
    ask_for("lab-db")
    with pytest.raises(InputError, match="lacks what 'modules' asks for: lab-db"):
        project.install()
    project.install(force=True)
    (kept,) = project.folder.glob(".orch-replaced/*/Puppetfile")
    assert kept.read_text() == "mod 'lab/lib', '1.0.0'"


def test_resolved_modules_are_on_the_path_of_a_control_repository(project, ask_for):
    ask_for("lab-db")
    project.write("environment.conf", "modulepath = site-modules")
    assert project.install()["db"] == "installed"
    assert (project.folder / ".modules/db").is_dir() and not project.warnings


def test_in_a_control_repository_the_puppetfile_counts(project, ask_for):
    ask_for("lab-db")
    project.write("environment.conf", "")
    assert project.install("mod 'lab/lib', '1.0.0'", force=True) == {"lib": "installed"}
    assert (project.folder / "modules/lib").is_dir() and "lab-db" in project.warnings[0]


@pytest.mark.parametrize(
    ("item", "message"),
    [
        ("lib", "has no owner"),
        ("other-db", "'db' twice"),
        ("{name: lab-lib, version: 1.0.0}", "cannot have 'version'"),
        ("{name: lab-lib, version_requirement: newest}", "not a range"),
        ("{name: lab-lib, version_requirement: 1.x, resolve: false}", "must be exact"),
        ("{git: u}", "needs 'git' and 'ref'"),
        ("{git: u, ref: x, resolve: false}", "needs a 'name'"),
    ],
)
def test_a_wrong_item_is_refused_at_its_line(project, item, message):
    project.write("bolt-project.yaml", f"modules:\n- lab-db\n- {item}\n")
    with pytest.raises(InputError, match=rf"bolt-project.yaml:3:.*{message}"):
        project.install()

from pathlib import Path

import pytest

from orchestrator.errors import InputError
from orchestrator.project.settings import find_project


def test_without_any_project_the_current_directory_is_one(here):
    project = find_project()
    assert project.directory == here
    assert project.modulepath == (here / "modules", here / ".modules")
    assert project.hiera_config == here / "hiera.yaml"
    assert project.warnings == ()


def test_walks_up_and_prefers_boltdir(here, write, monkeypatch):
    write("bolt-project.yaml")
    monkeypatch.chdir(write("a/b/file").parent)
    assert find_project().directory == here
    (here / "Boltdir").mkdir()
    assert find_project().directory == find_project(here).directory == here / "Boltdir"


def test_falls_back_to_the_users_project_and_says_so(write):
    users = write("~/.puppetlabs/bolt/inventory.yaml").parent
    write("inventory.yaml")
    project = find_project()
    assert project.directory == users
    assert "no bolt-project.yaml" in project.warnings[0]


def test_the_environment_beats_the_flag_with_a_warning(here, tmp_path, monkeypatch):
    monkeypatch.setenv("BOLT_PROJECT", str(tmp_path))
    project = find_project(here)
    assert project.directory == tmp_path
    assert "--project has no effect" in project.warnings[0]


def test_a_world_writable_project_needs_the_environment(here, write, monkeypatch):
    here.chmod(0o777)
    assert find_project().directory != here
    write("bolt-project.yaml")
    with pytest.raises(InputError, match="anyone can write"):
        find_project()
    monkeypatch.setenv("BOLT_PROJECT", str(here))
    assert find_project().directory == here


def test_a_missing_directory_is_an_error():
    with pytest.raises(InputError, match="not a directory"):
        find_project(Path("nowhere"))


def test_settings_lie_over_the_users_and_the_systems_defaults(here, write):
    write("../system-defaults.yaml", "{concurrency: 1, format: human, color: false}")
    write("~/.puppetlabs/etc/bolt/bolt-defaults.yaml", "{concurrency: 2, format: json}")
    write("data/h.yaml")
    write(
        "bolt-project.yaml",
        """
        name: fleet
        concurrency: 3
        modulepath: site:/srv/modules
        hiera-config: data/h.yaml
        apply-settings: {show_diff: true}
        """,
    )
    project = find_project()
    assert (project.concurrency, project.format, project.color) == (3, "json", False)
    assert (project.name, project.show_diff, project.warnings) == ("fleet", True, ())
    assert project.modulepath == (here / "site", Path("/srv/modules"), here / ".modules")
    assert project.hiera_config == here / "data/h.yaml"


def test_every_key_without_effect_is_reported(write):
    write(
        "bolt-project.yaml",
        """
        ssh: {user: x}
        concurency: 5
        policies: [x]
        analytics: false
        modules: [puppetlabs-stdlib, {name: puppetlabs/apt}]
        """,
    )
    misplaced, misspelt, unsupported = find_project().warnings
    assert "bolt-project.yaml:1:1: 'ssh' is ignored here" in misplaced
    assert "Did you mean 'concurrency'?" in misspelt
    assert "ignores: policies." in unsupported


def test_the_warning_about_unsupported_settings_can_be_disabled(write):
    write("bolt-project.yaml", "{log: {console: {}}, disable-warnings: [unsupported_settings]}")
    assert find_project().warnings == ()


@pytest.mark.parametrize(
    "line",
    [
        "concurrency: 0",
        "concurrency: yes",
        "name: My-Project",
        "format: xml",
        "color: 'no'",
        "modulepath: [1]",
        "hiera-config: missing.yaml",
        "- a list",
    ],
)
def test_a_wrong_value_names_the_file(write, line):
    write("bolt-project.yaml", line)
    with pytest.raises(InputError, match=r"bolt-project\.yaml"):
        find_project()


def test_tasks_and_plans_say_which_names_are_listed(write):
    assert find_project().listed_tasks.match("any::thing")
    write("bolt-project.yaml", "{tasks: ['app::*', '{db,web}'], plans: []}")
    project = find_project()
    names = ["app::deploy", "app", "db", "db::dump"]
    assert list(filter(project.listed_tasks.match, names)) == ["app::deploy", "db"]
    assert not any(map(project.listed_plans.match, names))
    assert project.warnings == ()

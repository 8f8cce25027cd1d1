import pytest

from orchestrator.errors import InputError
from tests.lab import require
from tests.language.test_codebase import environment, write


@pytest.fixture
def read(tmp_path):
    inside = ["app/x", "app/files/a", "app/templates/x.erb", "app/templates/x.epp", "other/x"]
    write(tmp_path / "modules", dict.fromkeys(inside, "inside"))
    write(tmp_path, {"project/x": "inside", "linked/x": "inside", "linked/files/a": ""})
    write(tmp_path, {"x": "outside", "modules-old/x": "outside", "elsewhere/a": ""})
    (tmp_path / "modules/linked").symlink_to(tmp_path / "linked")
    (tmp_path / "modules/app/files/door").symlink_to(tmp_path / "elsewhere")

    def read(call, **facts):
        site = environment(
            f"$app = module_directory('app') notice({call})",
            modulepath=[tmp_path / "modules"],
            project_module=("site", tmp_path / "project"),
        )
        return site.compile("web1", facts).messages[0].text

    return read


@pytest.mark.parametrize(
    "call",
    [
        "file('app/../x')",
        "file('app/../../other/x')",
        "file('app/../../../project/x')",
        "file('linked/../x')",
        "file('app/../missing', 'app/../x')",
        "file(\"app/../${facts['leaf']}\")",
        "epp('app/../templates/x.epp')",
        "template('app/../templates/x.erb')",
        'loadyaml("${app}/files/../x")',
        'file(glob("${app}/files/../x*")[0])',
    ],
)
def test_an_author_may_climb_within_the_modules_and_the_project(read, call):
    if call.startswith("template"):
        require("ruby")
    assert read(call, leaf="x", unread="../..") == "inside"


@pytest.mark.parametrize(
    "call",
    [
        "file('app/../../../x')",
        "file('app/../../../modules-old/x')",
        "file('app/door/../x')",
        "find_file('app/../../../missing')",
        "template('app/../../../x')",
        'loadyaml("${app}/../../x")',
        'glob("${app}/**/../../x")',
    ],
)
def test_climbing_out_is_refused(read, call):
    with pytest.raises(InputError, match="leads out of the module path"):
        read(call)


@pytest.mark.parametrize(
    ("call", "facts"),
    [
        ("file(\"app/${facts['a']['b']}/x\")", {"a": {"b": ".."}}),
        ('file("app/${a}.${b}")', {"a": "", "b": "./x"}),
        ('file("app/${a.keys[0]}/x")', {"a": {"..": 1}}),
    ],
)
def test_a_fact_may_not_climb_at_all(read, call, facts):
    with pytest.raises(InputError, match="may come from the target's fact"):
        read(call, **facts)

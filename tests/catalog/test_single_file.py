import shutil
from pathlib import Path

import pytest

from orchestrator.actions.runner.python_sources import apply_sources
from orchestrator.catalog.registry import builtin_types
from orchestrator.errors import InputError
from tests.compiling import steps_of

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples/extending"
GIT_CONFIG = EXAMPLE / "modules/git/orch/types/git_config.py"


def test_the_documented_example_converges(runs):
    assert GIT_CONFIG.read_text() in (ROOT / "docs/extending.md").read_text()
    shutil.copytree(EXAMPLE / "modules", runs.orch.project / "modules")
    state = "git config --system init.defaultBranch"

    runs.converge((EXAMPLE / "site.pp").read_text(), state)
    assert runs.host.output(state) == "main"
    runs.converge("git_config { 'init.defaultBranch': }", state)
    assert not runs.host.succeeds(state)


def test_only_the_providers_in_use_are_sent():
    def sent(code):
        steps = steps_of(code, modules=EXAMPLE / "modules")
        return set(apply_sources(steps.providers, tuple(steps.single_files.items())))

    assert sent("git_config { 'a.b': }") - sent("notify { 'a': }") == {
        "api.py",
        "types/__init__.py",
        "types/git_config.py",
    }
    assert not any("package" in path for path in sent("notify { 'a': }"))


def test_the_same_file_among_the_providers_is_built_in(tmp_path):
    shutil.copy(GIT_CONFIG, tmp_path)
    assert set(builtin_types(tmp_path)["git_config"].attributes) == {"name", "value"}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("TYPE = {", r"thing.py:1"),
        ("provider = 1", "must set both"),
        ("provider = 1\nTYPE = dict()", "thing.py:2: TYPE must be a plain literal"),
        ("provider = 1\nTYPE = {'attributes': {'a': {'typ': 1}}}", "unknown field `typ`"),
        ("provider = 1\nTYPE = {'attributes': {'a': {'type': 'Strin'}}}", "type of 'a'"),
        ("provider = 1\nTYPE = {'attributes': {'before': {}}}", "cannot be the name"),
        ("provider = 1\nTYPE = {'attributes': {'a': {'type': 'String'}}}", "must be `String`"),
    ],
)
def test_mistakes_are_named(tmp_path, source, expected):
    (folder := tmp_path / "things/orch/types").mkdir(parents=True)
    (folder / "thing.py").write_text(source)
    with pytest.raises(InputError, match=expected):
        steps_of("thing { 'x': a => 1 }", modules=tmp_path)

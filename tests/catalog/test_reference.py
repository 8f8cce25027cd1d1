import re
from pathlib import Path

import pytest

from orchestrator.catalog.reference import reference
from orchestrator.catalog.registry import TypeRegistry, builtin_types
from orchestrator.language.modules import Modules
from tests.compiling import steps_of

ROOT = Path(__file__).parents[2]


def test_the_reference_is_up_to_date():
    assert (ROOT / "docs/types.md").read_text() == reference(), "run `make docs`"


@pytest.mark.parametrize("name", sorted(builtin_types()))
def test_each_example_is_valid(name, tmp_path):
    kind = builtin_types()[name]
    examples = re.findall(r"```puppet\n(.*?)```", kind.__doc__, re.DOTALL)
    assert examples
    for example in examples:
        for module, path in re.findall(r"puppet:///modules/(\w+)/([^'\"]+)", example):
            source = tmp_path / module / "files" / path
            source.parent.mkdir(parents=True, exist_ok=True)
            source.write_text("")
        windows = "posix" not in kind.platforms or "C:" in example
        steps = steps_of(example, modules=tmp_path, platform="windows" if windows else "posix")
        assert steps.steps


def test_each_type_is_found_by_its_name():
    registry = TypeRegistry(lambda: Modules([], None))

    assert [name for name in builtin_types() if registry.find(name) is None] == []
    assert registry.find("nagios") is registry.find("../main") is None

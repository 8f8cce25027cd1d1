"""pyproject.toml and constraints.txt, held against what the code imports."""

import ast
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
RUNTIME = [*PROJECT["dependencies"], *PROJECT["optional-dependencies"]["cluster"]]
DEVELOPMENT = [*RUNTIME, *PROJECT["optional-dependencies"]["dev"]]
# From Python 3.14, `compression` takes the place of backports.zstd.
STANDARD = sys.stdlib_module_names | {"compression"}


def names(requirements):
    return {canonicalize_name(Requirement(line).name) for line in requirements}


def imported_modules(*folders):
    modules = set()
    for file in (file for folder in folders for file in (ROOT / folder).rglob("*.py")):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                modules.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                modules.add(node.module)
    tops = {module.partition(".")[0] for module in modules}
    return {top for top in tops - STANDARD if not (ROOT / top).is_dir()}


def distributions(modules):
    known = packages_distributions() | {"backports": ["backports.zstd"]}
    return {canonicalize_name(known.get(module, [module])[0]) for module in modules}


def test_the_controller_declares_exactly_what_it_imports():
    assert distributions(imported_modules("orchestrator", "transports")) == names(RUNTIME)


def test_the_tests_declare_what_they_import():
    assert distributions(imported_modules("tests")) - names(DEVELOPMENT) == set()


def test_each_declared_package_is_pinned_within_its_bounds():
    lines = (ROOT / "constraints.txt").read_text().splitlines()
    pins = {canonicalize_name(name): pin for name, pin in (line.split("==") for line in lines)}
    for requirement in map(Requirement, DEVELOPMENT):
        assert pins[canonicalize_name(requirement.name)] in requirement.specifier, requirement

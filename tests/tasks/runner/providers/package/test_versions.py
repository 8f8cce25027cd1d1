"""Debian's and Python's versions, held against dpkg and the packaging library."""

import itertools
import subprocess

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from tasks.runner.providers.package import deb_versions, pip_versions
from tests.lab import require

DEBIAN = ["1.0", "1.0-0", "1.00-1", "1.0~rc1-1", "1.0+b1", "1.0a", "1.0.0", "1:0.1", "1.10", "0~1"]
PYTHON = ["1.0", "1.0.0", "1.0.dev1", "1.0a1", "1.0rc1", "1.0.post1", "1.4.5", "1.10", "2", "1!0.1"]


def test_debian_versions_are_ordered_as_dpkg_orders_them():
    require("dpkg")
    for one, other in itertools.combinations([*DEBIAN, "0"], 2):
        relation = ("eq", "gt", "lt")[deb_versions.compare(one, other)]
        assert subprocess.call(["dpkg", "--compare-versions", one, relation, other]) == 0


def test_python_versions_are_ordered_and_matched_as_pip_does():
    assert sorted(PYTHON, key=pip_versions.sort_key) == sorted(PYTHON, key=Version)
    for wanted in ("1.0", "1.*", "~=1.4", "~=1.4.2", ">=1.4 <2", ">=1, !=1.10", "==2.0"):
        reference = SpecifierSet(pip_versions.specifier(wanted), prereleases=True)
        for version in PYTHON:
            assert pip_versions.satisfies(version, wanted) == (version in reference), wanted

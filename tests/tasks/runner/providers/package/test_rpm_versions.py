import itertools

import pytest

from tasks.runner.providers.package import rpm_versions
from tests.lab import require
from tests.lab.parts import call

VERSIONS = "1 1.0 1.00 1.0.1 1.0a 1.a 1_0 1.0~rc1 1.0~rc2 1.0~~ 1.0^ 1.0^git1 1.10 1.9 A a 2~ 2^1~a"


def test_versions_are_ordered_as_rpm_orders_them():
    require("rpm")
    pairs = list(itertools.product(VERSIONS.split(), repeat=2))
    lua = "".join(f"print(rpm.vercmp('{one}', '{other}') .. ' ') " for one, other in pairs)
    answers = map(int, call("rpm", "--eval", f"%{{lua: {lua}}}").split())
    ours = {pair: rpm_versions.compare(*pair) for pair in pairs}
    assert ours == dict(zip(pairs, answers, strict=True))


@pytest.mark.parametrize(
    ("wanted", "expected"),
    {
        "1.10.2": True,
        "1.10": False,
        "1.10.2-3.el9": True,
        "1.10.2-3.el9.x86_64": True,
        "1.10.2-4.el9": False,
        "2:1.10.2": True,
        "0:1.10.2": False,
        "1.10.*": True,
        "1.1.*": False,
        ">=1.9 <2": True,
        ">1.10.2": False,
    }.items(),
)
def test_what_an_installed_version_satisfies(wanted, expected):
    assert rpm_versions.satisfies("2:1.10.2-3.el9", wanted) is expected

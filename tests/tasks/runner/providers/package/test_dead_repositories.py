"""`latest` needs the repositories that have the package, and no other."""

import pytest

from tests.tasks.runner.providers.package.managers import each


@each("apt", "dnf4", "dnf5", "zypper", cheap=["apt"])
@pytest.mark.slow
def test_only_a_dead_repository_that_may_have_the_package_matters(site):
    dead = site.new_repo("dead")
    dead.add("lab-theirs")
    dead.add("lab-both", "0.9")
    for name in ("lab-ours", "lab-both", "lab-fresh"):
        site.repo.add(name)
    site.run("package { ['lab-ours', 'lab-theirs', 'lab-both']: }")
    site.repo.add("lab-ours", "2.0")
    dead.stop()
    site.new_repo("never-seen").stop()
    manifest = """
        package { ['lab-ours', 'lab-fresh', 'lab-theirs', 'lab-both']: ensure => latest }
    """

    for flags in (["--noop"], []):
        report = site.run(
            manifest.replace("'lab-fresh', ", "") if flags else manifest, *flags, code=1
        )
        assert report.having("failed") == ["Package[lab-theirs]", "Package[lab-both]"]
        assert "cannot tell which version" in report.message("Package[lab-both]")
        assert "passed over" in str(report.resources["Package[lab-ours]"]["logs"])
    assert site.installed() == ["lab-both 1.0", "lab-fresh 1.0", "lab-ours 2.0", "lab-theirs 1.0"]

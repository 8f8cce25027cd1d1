"""Generated resources where Puppet is no measure. tests/twins compares the rest with it."""

import pytest

from tests.tasks.ruby.generating import CASES, QUIET, brood, child, declared

slow = pytest.mark.slow


def log(runs):
    return runs.host.output("xargs </srv/t/log", check=False)


@slow
def test_order_and_refreshes_are_kept_and_previewed(runs):
    manifest, expected = CASES["only the one whose source changes is refreshed"]
    preview = runs(manifest, "--noop")
    assert preview.having("noop") == ["Exec[busy]", "Brood[b]", "Exec[next]"]
    assert [each["resource"] for each in preview.resources["Brood[b]"]["changes"]] == ["Exec[told]"]
    runs(manifest)
    assert log(runs) == expected


@slow
def test_a_refresh_stays_owed_to_a_generated_resource(runs):
    manifest = """
    file { '/srv/t/f': content => 'x' }
    exec { 'gate': command => '/bin/test -e /srv/t/open' }
    """ + brood(child("own", QUIET + "subscribe => 'File[/srv/t/f]', require => 'Exec[gate]'"))
    assert runs(manifest, code=1).having("skipped") == ["Brood[b]"]
    runs.host.write("/srv/t/open", "")
    for _ in range(2):
        runs(manifest)
        assert log(runs) == "own"


@slow
@pytest.mark.parametrize(
    ("manifest", "complaint"),
    [
        (
            brood(child("own", "require => 'Exec[x]'"), more="before => Exec[x]"),
            "Brood[b] generates Exec[own], which must come after Exec[x]. ",
        ),
        (brood(child("own", "notify => 'Exec[y]'")), "Exec[y], and that is not in the catalog"),
        (
            brood(child("a", "before => 'Exec[b]'"), child("b", "before => 'Exec[a]'")),
            "cycle in what it generates: Exec[a], Exec[b]",
        ),
    ],
)
def test_an_order_that_cannot_be_kept_stops_the_host_before_any_change(runs, manifest, complaint):
    assert complaint in runs(declared("x") + manifest, code=1).error
    assert log(runs) == ""


@slow
def test_one_that_appears_too_late_for_its_order_is_not_applied(runs):
    manifest = declared("x") + brood(
        child("own", "before => 'Exec[x]'"), more="only_if => '/srv/t/log'"
    )
    assert "which must come before Exec[x]" in runs(manifest, code=1).message("Brood[b]")
    assert log(runs) == "x"
    runs(manifest)
    assert log(runs) == "x own x"


def test_a_generated_resource_is_ordered_and_notifies(runs):
    manifest, expected = CASES["classes"]
    runs(manifest)
    assert log(runs) == expected

"""The comparison itself: it must be able to fail."""

import pytest

# The only thing here that tells the two apart.
WHO = "test -e /root/site.pp"


def test_both_sides_have_the_name_and_the_modules(twins):
    both = twins(
        setup="echo old >a",
        manifest="""
            file_line { 'name': path => '/srv/t/a', line => $trusted['certname'] }
            ini_setting { 'b': path => '/srv/t/b', setting => 'k', value => $facts['os']['name'] }
            host { 'db': ip => '192.0.2.1' }
        """,
        state="cat a b; getent hosts db",
        code=2,
    )
    assert both.puppet.state.split()[:5] == ["old", "web1.example.test", "k", "=", "Debian"]


@pytest.mark.parametrize(
    "case",
    [
        {"manifest": "notify { 'a': }", "state": f"{WHO}; echo $?"},
        {"manifest": f"exec {{ '/usr/bin/{WHO}': }}"},
        {"manifest": "notify { 'a': }", "differs": "it is said to"},
        {"manifest": "notify { 'a': "},
    ],
    ids=["state", "status", "stale difference", "no catalog"],
)
def test_a_case_fails(twins, case):
    with pytest.raises(pytest.fail.Exception, match=r"the twins|exit status"):
        twins(**case)


def test_an_added_module_takes_the_place_of_debians(twins, tmp_path):
    manifests = tmp_path / "concat/manifests"
    manifests.mkdir(parents=True)
    (manifests / "init.pp").write_text("class concat { file { '/srv/t/own': content => '' } }")
    twins.add_module(manifests.parent)
    assert twins("include concat", state="ls", code=2).puppet.state == "own"

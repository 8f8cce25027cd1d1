import re

import pytest

from orchestrator.errors import InputError

FLEET = """
config: {ssh: {user: deploy}}
groups:
  - {name: frontends, targets: [web01, web02, web03, web05]}
  - {name: data, targets: [{name: db1.example.com, uri: 10.0.0.9, alias: primary}, 10.0.0.1]}
  - {name: production, targets: [web01, web02, primary]}
  - {name: apps, targets: [app1]}
  - {name: empty}
"""


@pytest.fixture
def names(select):
    return lambda *args, **kwargs: " ".join(t.name for t in select(FLEET, *args, **kwargs).targets)


@pytest.mark.parametrize(
    ("selector", "expected"),
    [
        ("web02, web01\nweb02,", "web02 web01"),
        ("primary", "db1.example.com"),
        ("production,empty", "web01 web02 db1.example.com"),
        ("WEB*", "web01 web02 web03 web05"),
        ("front*", "web01 web02 web03 web05"),
        ("a*", "app1"),
        ("web0[1-2]", "web01 web02"),
        ("{app,db}1*", "db1.example.com app1"),
        ("web{01,03}", "web01 web03"),
        ("web*,!web03", "web01 web02 web05"),
        ("!web03,web*", "web01 web02 web05"),
        ("web*,&production", "web01 web02"),
        ("all,!web[01:40],!data", "app1"),
        ("web[01:02,05]", "web01 web02 web05"),
        ("db[1:2].*", "db1.example.com"),
        ("node[8:10],!node9", "node8 node10"),
        ("10.0.0.[1:2]", "10.0.0.1 10.0.0.2"),
        ("ssh://u:p*[1:2]@web[1:2]", "ssh://u@web1 ssh://u@web2"),
        ("[::1]:22,fe80::1,u:p*@h", "[::1]:22 fe80::1 u@h"),
    ],
)
def test_selects(names, selector, expected):
    assert names(selector) == expected


def test_a_range_skips_gaps_with_a_warning(select):
    targets, (warning,) = select(FLEET, "web[01:05]")
    assert len(targets) == 4
    assert warning.endswith("not in the inventory: web04.")


@pytest.mark.parametrize(
    ("selector", "expected"),
    [
        ("web01,mail*", "'mail*' matches no target"),
        ("empty", "holds no targets"),
        ("", "no targets are given"),
        ("!web01", "all,!name"),
        ("web*,!wbe01", "Did you mean 'web01'?"),
        ("web*,!{web01,wbe02}", "Did you mean 'web02'?"),
        ("web*,!web09", "'!web09' matches no target"),
        ("web*,&data", "no targets are left after '&data'"),
        ("web*,! web01", "followed directly"),
        ("web[1:3]", "Did you mean 'web01'?"),
        ("web[10:20]", "ssh://web[10:20]"),
        ("web[05-01]", "runs backwards"),
        ("nowhere[1-3]", "matches no target"),
        ("web[05:01]", "backwards"),
        ("h[1:999999999999]", "more than 100,000"),
        ("h[1:999][1:999]", "more than 100,000"),
        ("web[01:", "matches no target"),
        ("@missing.txt", "cannot read"),
    ],
)
def test_refuses(names, selector, expected):
    with pytest.raises(InputError, match=re.escape(expected)):
        names(selector)


@pytest.mark.parametrize(
    ("word", "meant"),
    [
        ("wbe01", "web01"),
        ("Web01", "web01"),
        ("web1", "web01"),
        ("web-01", "web01"),
        ("db1", "db1.example.com"),
        ("db1.exmaple.com", "db1.example.com"),
        ("frontend", "frontends"),
        ("prodcutoin", "production"),
        ("primry", "primary"),
    ],
)
def test_a_near_miss_is_refused_unless_forced(names, word, meant):
    with pytest.raises(InputError, match=rf"Did you mean '{meant}'\?.*ssh://{word}"):
        names(word)
    assert names(f"ssh://{word}") == f"ssh://{word}"


@pytest.mark.parametrize(
    "word", ["10.0.0.2", "10.0.0.9", "web04", "db2.example.com", "mx1.example.com", "web01:2222"]
)
def test_a_different_host_is_ad_hoc_and_gets_the_top_level_data(select, word):
    (target,), _ = select(FLEET, word)
    assert (target.ad_hoc, target.groups, target.options.user) == (True, ("all",), "deploy")


def test_lists_in_files(names, write):
    write("my hosts.txt", "# the old ones\nweb01  # first\n\nweb02,web03\n")
    write("down.txt", "web02\n")
    assert names("@my hosts.txt", "app1,!@down.txt") == "web01 web03 app1"
    write("slip.txt", "web01\nwbe02\n")
    with pytest.raises(InputError, match=r"slip\.txt:2: 'wbe02'"):
        names("@slip.txt")
    write("none.txt", "# nothing\n")
    with pytest.raises(InputError, match="names no targets"):
        names("@none.txt")


@pytest.mark.parametrize("files", [["web.pp"], ["web.pp", "web notes"], ["web01", "web02"]])
def test_notices_a_pattern_that_the_shell_expanded(names, write, files):
    for file in files:
        write(file)
    with pytest.raises(InputError, match="expanded an unquoted pattern"):
        names(files[0], stray=files[1:])


def test_a_folder_may_share_a_groups_name(names, write):
    write("apps/file")
    assert names("apps") == "app1"


def test_a_stray_argument_is_refused_without_its_password(names):
    with pytest.raises(InputError, match="unexpected argument 'u@h'"):
        names("web01", stray=["u:hunter2@h"])


@pytest.mark.slow
def test_ten_thousand_targets(select):
    groups = "".join(
        f"- {{name: g{n}, targets: [{{name: web{n:05}, uri: h{n}, config: *shared}}]}}\n"
        for n in range(10_000)
    )
    text = f"x-shared: &shared {{ssh: {{user: deploy}}}}\ngroups:\n{groups}"
    targets, _ = select(text, "web[00000:09999],other[1:1000],!g7")
    assert len(targets) == 10_999
    assert (targets[7].name, targets[7].options.user) == ("web00008", "deploy")

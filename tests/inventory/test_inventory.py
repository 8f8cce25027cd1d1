from pathlib import Path

import pytest

from orchestrator.errors import InputError
from orchestrator.inventory.loading import load_inventory
from orchestrator.project.settings import find_project


def test_the_example_loads_without_warnings():
    example = Path(__file__).parents[2] / "inventory.example.yaml"
    targets, warnings = load_inventory(find_project(), example).select(["all"])
    by_name = {target.name: target for target in targets}
    assert warnings == []
    assert {target.transport for target in targets} == {"ssh", "winrm"}
    assert by_name["web-canary"].options.host == "2001:db8::10"
    runner = by_name["runner01.example.com"].options
    assert (runner.user, runner.run_as) == ("ci", "root")


def test_groups_rank_in_post_order(select):
    (target,), _ = select(
        """
        vars: {one: all, two: all, three: all, four: all}
        groups:
          - {name: a, targets: [h], vars: {one: a}}
          - name: b
            vars: {one: b, two: b, three: b}
            groups: [{name: b1, targets: [h], vars: {one: b1, two: b1}}]
        """,
        "b1",
    )
    assert target.groups == ("a", "b1", "b", "all")
    assert target.vars == {"one": "a", "two": "b1", "three": "b", "four": "all"}


def test_facts_merge_deeply_vars_by_key_and_features_as_a_union(select):
    (target, other), _ = select(
        """
        vars: {v: {a: 1}}
        facts: {f: {a: 1, list: [1]}}
        features: [x]
        targets: [{uri: h, vars: {v: {b: 2}}, facts: {f: {list: [2]}}, features: [y, x]}, other]
        """
    )
    assert target.vars == {"v": {"b": 2}}
    assert target.facts == {"f": {"a": 1, "list": [2]}}
    assert target.features == ("x", "y")
    assert other.facts == {"f": {"a": 1, "list": [1]}}


def test_uri_beats_entry_beats_group_beats_flag_beats_defaults(select, write):
    write("../system-defaults.yaml", "inventory-config: {ssh: {script-dir: system, tty: true}}")
    write(
        "~/.puppetlabs/etc/bolt/bolt-defaults.yaml",
        "inventory-config: {ssh: {script-dir: user, tmpdir: /user}}",
    )
    (target,), warnings = select(
        """
        targets:
          - {name: n, uri: 'h:1', config: {ssh: {port: 2, user: entry, run-as: null}}}
        groups:
          - {name: g, targets: [n], config: {ssh: {user: group, run-as: group}}}
        """,
        flags={"run-as": "flag", "tmpdir": "/flag", "user": "entry", "ssl": False, "port": None},
    )
    options = target.options
    assert (options.port, options.user, options.run_as) == (1, "entry", "group")
    assert (options.tmpdir, options.script_dir, options.tty) == ("/flag", "user", True)
    (warning,) = warnings
    assert warning.startswith("--run-as has no effect on n: ")
    assert "inventory.yaml:4:" in warning


def test_run_as_is_not_dropped_silently_on_winrm(select):
    _, warnings = select("targets: ['winrm://w']", flags={"run-as": "root"})
    assert warnings == [
        "--run-as has no effect on winrm://w: on Windows orch can become only SYSTEM."
    ]
    (target,), warnings = select("targets: ['winrm://w']", flags={"run-as": "SYSTEM"})
    assert (target.options.run_as, warnings) == ("SYSTEM", [])


def test_only_the_name_localhost_is_local(select):
    targets, _ = select("config: {transport: winrm}", "localhost,ssh://localhost,localhost:22")
    assert [target.transport for target in targets] == ["local", "ssh", "winrm"]


def test_repeated_mentions_lose_no_data(select):
    (target,), _ = select("targets: [{uri: h, vars: {a: 1}}, h, {uri: h, vars: {a: 2, b: 2}}]")
    assert target.vars == {"a": 1, "b": 2}


def test_a_string_may_refer_to_a_target_further_down(select):
    (target,), _ = select(
        "groups: [{name: a, targets: [w]}, {name: b, targets: [{name: n, uri: h, alias: w}]}]", "a"
    )
    assert (target.name, target.aliases, target.groups) == ("n", ("w",), ("a", "b", "all"))


def test_of_two_uris_the_parents_wins_with_a_warning(select):
    (target,), (warning,) = select(
        "{targets: [{name: n, uri: top}], groups: [{name: g, targets: [{name: n, uri: low}]}]}"
    )
    assert target.options.host == "top"
    assert "replaces a different one" in warning


def test_a_password_is_used_and_never_named(select):
    inventory = "targets: ['ssh://u:hunter2@h']"
    (target,), _ = select(inventory, "ssh://u@h")
    assert (target.name, target.options.password) == ("ssh://u@h", "hunter2")
    assert "hunter2" not in repr(target)
    assert select(inventory, "ssh://u:typed@h").targets[0].options.password == "typed"


def test_paths_in_files_start_at_the_project_and_in_flags_at_the_cwd(here, write, monkeypatch):
    write("bolt-project.yaml")
    write("inventory.yaml", "targets: [{uri: a, config: {ssh: {private-key: keys/a}}}, b]")
    monkeypatch.chdir(write("sub/file").parent)
    targets, _ = load_inventory(find_project(), None, {"private-key": "b"}).select(["all"])
    assert [target.options.private_key for target in targets] == [f"{here}/keys/a", f"{here}/sub/b"]


MIXED = """
config: {winrm: {password: {_plugin: prompt, message: Password}}}
targets:
  - fine
  - docker://box
  - winrm://win
  - {uri: vault, vars: {key: [{_plugin: vault}]}}
  - {name: nowhere}
  - {uri: slip, config: {ssh: {usr: x}}}
  - {uri: port, config: {ssh: {port: http}}}
"""


@pytest.mark.parametrize(
    ("selector", "expected"),
    [
        ("docker://box", r":4:5: .*'docker' is not supported"),
        ("winrm://win", r":1:\d+: the plugin 'prompt'"),
        ("vault", r":6:\d+: the plugin 'vault'"),
        ("nowhere", r":7:5: .*has no host"),
        ("slip", r":8:\d+: .*Did you mean 'user'"),
        ("port", r":9:\d+: .*'port' must be"),
    ],
)
def test_a_target_that_cannot_work_fails_only_when_selected(select, selector, expected):
    assert select(MIXED, "fine").targets[0].name == "fine"
    with pytest.raises(InputError, match=expected):
        select(MIXED, selector)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("targets: [no]", "reads no as false"),
        ("groups: [{name: 8.10}]", "reads 8.10 as the number 8.1"),
        ("{targets: [h], config: {ssh: {user: 0123}}}", "reads 0123 as the number 83"),
        ("{targets: [h], vars: {on: 1}}", "reads on as true"),
        ("nodes: [a]", "version 1"),
        ("version: 1", "version 2"),
        ("- a", "must be a map"),
        ("targets: a", "must be a list"),
        ("targets: [{alias: a}]", "neither a 'name' nor a 'uri'"),
        ("targets: ['a b']", "not a valid target name"),
        ("targets: ['web*']", "Globs and ranges do not work here"),
        ("groups: [{targets: [a]}]", "has no 'name'"),
        ("groups: [{name: a}, {name: a}]", "taken by the group on line 1"),
        ("groups: [{name: a, targets: [a]}]", "taken by the group"),
        ("targets: [{uri: a, alias: x}, {uri: b, alias: x}]", "taken by the target 'a'"),
        ("targets: [{_plugin: terraform}]", "plugin 'terraform'"),
        ("groups: {_plugin: yaml}", "plugin 'yaml'"),
        ("{targets: [h], config: {transport: shh}}", "'shh' is unknown"),
    ],
)
def test_mistakes_are_explained_with_their_line(select, text, expected):
    with pytest.raises(InputError, match=rf"(?s)inventory\.yaml:1.*{expected}"):
        select(text)


def test_warns_of_ignored_keys_and_misread_numbers(select):
    _, warnings = select("{x-mine: 1, var: {}, config: {user: a}, vars: {v: 8.10}, targets: [h]}")
    misspelt, misplaced, number = warnings
    assert "Did you mean 'vars'?" in misspelt
    assert "'user' in 'config' is ignored" in misplaced
    assert "drops its last zero" in number


def test_the_environment_may_hold_the_inventory(monkeypatch):
    monkeypatch.setenv("BOLT_INVENTORY", '{"targets": ["h"]}')
    assert load_inventory(find_project()).select(["all"]).targets[0].name == "h"
    with pytest.raises(InputError, match="use only one"):
        load_inventory(find_project(), Path("other.yaml"))


def test_only_the_default_file_may_be_missing(write):
    with pytest.raises(InputError, match=r"inventory\.yaml does not exist"):
        load_inventory(find_project()).select(["web*"])
    with pytest.raises(InputError, match="cannot read"):
        load_inventory(find_project(), Path("other.yaml"))
    write("inventory.yml")
    with pytest.raises(InputError, match="Rename it"):
        load_inventory(find_project())

"""What plans and programs that were written for Bolt rely on."""

import json

import pytest

from orchestrator import InputError, OrchError, Session


def ending(plan, name="site", **params):
    """What the JSON would show, whether or not the plan could start."""
    with Session(plan.project) as session:
        try:
            return session.plan(name, params).value
        except InputError as error:
            return error.result.value


@pytest.mark.parametrize(
    ("file", "text", "kind", "line"),
    [
        ("init.pp", "plan site() {\n lookup('nothing') }", "bolt/pal-error", 2),
        ("init.pp", "plan site() {\n notice(] }", "bolt/pal-error", 2),
        ("init.pp", "plan site() {\n run_task('site::none', a) }", "bolt/unknown-task", 2),
        ("init.pp", "plan site() {\n run_plan('site::none') }", "bolt/unknown-plan", 2),
        ("init.pp", "plan site() {\n get_target(web) }", "bolt.inventory/validation-error", 2),
        ("init.yaml", "steps:\n- a: [\n", "bolt/pal-error", 3),
        ("init.yaml", "steps:\n- command: id\n", "bolt/invalid-plan", 2),
        ("init.yaml", "steps:\n- eval: $a +\n", "bolt/invalid-plan", 2),
        ("init.yaml", "steps:\n- eval: $unset\n", "bolt/evaluation-error", 2),
    ],
)
def test_an_error_has_bolts_kind_and_its_place(plan, file, text, kind, line):
    path = plan.write(f"plans/{file}", text)
    error = ending(plan)
    assert (error["kind"], error["details"]["file"]) == (kind, str(path))
    assert error["details"]["line"] == line


def test_a_failed_result_names_the_step(plan):
    details = plan(
        "\n$x = 1\nreturn run_command('exit 3', a, _catch_errors => true)[0].error.details"
    )
    assert (details["file"], details["line"]) == (str(plan.project / "plans/init.pp"), 2)
    assert details["exit_code"] == 3


def test_an_apply_block_is_a_manifest_with_nodes(plan):
    report, error = plan("""
        $done = apply(web, _noop => true) {
          node a { notify { "own ${clientnoop}": } }
          node default { notify { 'other': message => 'hello' } }
        }
        return [$done.map |$r| { $r.report['resource_statuses'] },
                catch_errors() || { apply(a) { fail('stop') } }]
    """)
    assert [list(each) for each in report] == [["Notify[own true]"], ["Notify[other]"]]
    assert report[1]["Notify[other]"]["events"][0]["desired_value"] == "hello"
    assert (error["kind"], error["details"]["object"]) == ("bolt/apply-failure", "catalog")
    assert error["msg"].startswith("Apply failed to compile for a: ")


def test_a_node_is_still_refused_elsewhere_in_a_plan(plan):
    with pytest.raises(OrchError, match="cannot be defined here"):
        plan("apply(a) { if true { node default {} } }")


def test_a_plans_variable_that_hides_a_targets_is_warned_of(plan):
    plan("$tier = 'mine' apply(a, _noop => true) { }")
    assert ("warn", "The plan's variable 'tier' hides a target's of that name") in plan.said


def test_a_target_may_get_its_host_later(plan):
    assert plan("""
        $vm = Target.new('name' => 'vm', 'config' => {'transport' => 'ssh'})
        $before = [$vm.host, run_command('true', [$vm, a], _catch_errors => true)]
        $vm.set_config(['ssh', 'host'], 'vm.example.test')
        $later = $vm.host
        $vm.set_config('transport', 'local')
        return [$before[0], $before[1].map |$r| { $r.ok }, $before[1][0].error.msg =~ /no host/,
                $later, run_command('true', $vm).ok]
    """) == [None, [False, True], True, "vm.example.test", True]


def test_only_a_plan_can_be_given_a_target_without_a_host(plan):
    plan.write("inventory.yaml", "targets: [{name: vm}]")
    plan.write("plans/init.pp", "plan site(TargetSpec $targets) { return get_target($targets) }")
    with Session(plan.project) as session:
        assert session.plan("site", targets="vm").value == "vm"
        with pytest.raises(InputError, match="has no host"):
            session.command("true", targets="vm")


def test_a_background_block_sees_the_variables_of_its_start(plan):
    assert plan("""
        $early = 1
        $future = background() || { [$early, defined('$late')] }
        $late = 2
        $greedy = background() || { wait() }
        return [wait($future)[0], wait($greedy, _catch_errors => true)[0].kind]
    """) == [[1, False], "bolt/infinite-wait"]


def test_notes_on_resources_stay_with_their_target(plan):
    assert plan("""
        $t = get_target(a)
        $r = ResourceInstance.new($t, Package, 'vim', {'ensure' => '1'})
        $r.add_event({'n' => 1})
        $r.set_state({'held' => true})
        $first = $r.state
        $t.set_resources($r)
        $t.set_resources([{'resource_type' => 'package', 'title' => 'vim', 'file' => 'x',
                           'parameters' => {'ensure' => '2'}, 'events' => [{'n' => 2}]}])
        $wrong = catch_errors() || { get_target(b).set_resources($r) }
        return [$first, $t.resource('package', 'vim')['ensure'], $t.resources.keys, $wrong.kind, $r]
    """) == [
        *({"ensure": "1", "held": True}, "2", ["Package[vim]"], "bolt/validation-error"),
        {
            "target": "a",
            "type": "Package",
            "title": "vim",
            "state": {"ensure": "2"},
            "desired_state": {},
            "events": [{"n": 1}, {"n": 2}],
        },
    ]


def test_references_are_resolved_in_a_plan(plan, monkeypatch):
    monkeypatch.setenv("WORD", "found")
    assert plan("""
        return [resolve_references({'k' => [{'_plugin' => 'env_var', 'var' => 'WORD'}]}),
                catch_errors() || { resolve_references({'_plugin' => 'env_var'}) }.kind]
    """) == [{"k": ["found"]}, "bolt/validation-error"]


def test_a_secret_that_a_plan_resolves_stays_hidden(plan):
    plan.write("modules/vault/bolt_plugin.json", "{}")
    plan.write("modules/vault/tasks/resolve_reference.sh", """echo '{"value": "hunter2"}'""")
    assert plan("""
        $word = resolve_references({'_plugin' => 'vault'})
        return [$word == 'hunter2', "is ${word}"]
    """) == [True, "is [redacted]"]


def test_a_listed_module_only_needs_installing(plan):
    plan.write("bolt-project.yaml", "{name: site, modules: [puppetlabs/puppet_agent]}")
    plan.write("plans/init.pp", "plan site() { run_task('puppet_agent::install', a) }")
    assert "'puppet_agent' is not installed" in ending(plan)["msg"]


def test_an_error_is_printed_as_one(plan):
    plan("out::message(Error.new('gone'))")
    assert plan.said == [("message", "Error({'msg' => 'gone'})")]


def test_a_tasks_types_take_bare_words_with_hyphens(plan):
    plan.write("tasks/init.sh", "#!/bin/sh\nprintf %s $PT_how")
    how = {"type": "Enum[update, dist-upgrade, el-8-x86_64, _x]"}
    plan.write("tasks/init.json", json.dumps({"parameters": {"how": how}}))
    assert plan("return run_task(site, a, how => 'dist-upgrade')[0].message") == "dist-upgrade"
    with pytest.raises(OrchError, match="parameter 'how'"):
        plan("run_task(site, a, how => 'dist')")


@pytest.mark.parametrize(
    ("code", "module"),
    [
        ("notice(Stdlib::Port)", "stdlib"),
        ("stdlib::not_ported()", "stdlib"),
        ("run_task('puppet_agent::install', a)", "puppet_agent"),
        ("run_task('site::typed', a)", "stdlib"),
        ("run_plan('terraform::apply')", "terraform"),
        ("apply(a) { zpool { 'tank': } }", "zfs_core"),
        ("resolve_references({'_plugin' => 'aws_inventory'})", "aws_inventory"),
    ],
)
def test_a_module_that_bolt_bundles_is_named(plan, code, module):
    plan.write("tasks/typed.sh", "")
    plan.write("tasks/typed.json", '{"parameters": {"port": {"type": "Stdlib::Port"}}}')
    plan.write("plans/init.pp", f"plan site() {{ {code} }}")
    message = ending(plan)["msg"]
    assert f"puppetlabs/{module}," in message
    assert "orch module install" in message


def test_other_names_are_not_taken_for_bolts_modules(plan):
    plan.write("plans/init.pp", "plan site() { apply(a) { include service::web } }")
    assert "Bolt" not in ending(plan)["msg"]


def test_a_plan_is_shown_before_its_types_are_installed(plan):
    plan.write(
        "plans/init.pp",
        """# @summary Short.
        #
        # @param prot A slip.
        plan site(
          Stdlib::Port $port = 80, # Not a default.
          Pattern[/#,/] $mark = '#,' # Nor this.
        ) {}""",
    )
    plan.write(
        "plans/y.yaml",
        "{parameters: {p: {type: 'Stdlib::Port', default: 1}, q: {default: w}}, steps: []}",
    )
    said = []
    with Session(plan.project, on_event=said.append) as session:
        assert {"site", "site::y"} <= dict(session.plans()["plans"]).keys()
        assert not said
        shown, other = session.plans("site"), session.plans("site::y")
    assert [(each["type"], each["default_value"]) for each in shown["parameters"].values()] == [
        ("Stdlib::Port", "80"),
        ("Pattern[/#,/]", "'#,'"),
    ]
    assert (shown["summary"], shown["docstring"]) == ("Short.", None)
    assert other["parameters"]["q"]["default_value"] == "w"
    assert "'prot'" in said[0].text
    assert "puppetlabs/stdlib" in said[1].text
    assert "puppetlabs/stdlib" in ending(plan)["msg"]


@pytest.mark.parametrize(
    ("manifest", "settings", "given", "kind"),
    [
        ("{}", {}, {"size": "x"}, "bolt/validation-error"),
        ("{}", {"sise": 1}, {}, "bolt/validation-error"),
        ("{}", {}, {"size": 1}, "bolt/plugin-error"),
        ('{"config": {"size": {}}}', {}, {}, "bolt/invalid-plugin-data"),
    ],
)
def test_a_plugins_errors_have_bolts_kinds(plan, manifest, settings, given, kind):
    plan.write("bolt-project.yaml", json.dumps({"name": "site", "plugins": {"site": settings}}))
    plan.write("bolt_plugin.json", manifest)
    plan.write("tasks/resolve_reference.sh", "#!/bin/sh\nexit 1")
    size = {"type": "Optional[Integer]"}
    plan.write("tasks/resolve_reference.json", json.dumps({"parameters": {"size": size}}))
    plan.write("plans/init.pp", "plan site(Hash $given) { resolve_references($given) }")
    assert ending(plan, given={"_plugin": "site", **given})["kind"] == kind


def test_a_key_is_looked_up_as_a_plan_would(orch):
    levels = (
        "hierarchy: [{name: h, path: host.yaml}], plan_hierarchy: [{name: p, path: '%{v}.yaml'}]"
    )
    orch.write("hiera.yaml", f"{{version: 5, {levels}}}")
    orch.write("data/host.yaml", "{key: host, other: host}")
    orch.write("data/plan.yaml", "key: [plan]")
    assert orch("lookup", "key", "v=plan", "--plan-hierarchy", "--format=json").json == ["plan"]
    with Session(orch.project) as session:
        assert not session.lookup("other", {"v": "plan"}, plan_hierarchy=True).ok
        with pytest.raises(InputError, match="either"):
            session.lookup("key", plan_hierarchy=True, targets="localhost")


def test_an_apply_block_gets_trusted_external_data(plan):
    plan.write("bolt-project.yaml", "{name: site, trusted-external-command: ask.sh}")
    plan.write("ask.sh", """#!/bin/sh\necho '{"rack": "r7"}'""").chmod(0o755)
    assert plan("""
        return apply(a, _noop => true) { notify { $trusted['external']['rack']: } }
          .map |$r| { $r.report['resource_statuses'].keys }
    """) == [["Notify[r7]"]]


def test_the_case_of_a_types_name_does_not_matter(plan):
    assert plan("return ['a' =~ BoltLib::TargetSpec, [1] =~ Targetspec]") == [True, False]


def test_a_tag_ends_where_its_indentation_does(plan):
    comment = (
        "@summary Short\n  and sweet.\n\nAt length.\n@param a\n\n  First.\nMore.\n@api private"
    )
    lines = "".join(f"# {line}\n" for line in comment.split("\n"))
    plan.write("plans/init.pp", lines + "plan site($a) { }")
    with Session(plan.project) as session:
        shown = session.plans("site")
    assert (shown["summary"], shown["docstring"]) == ("Short and sweet.", "At length.\nMore.")
    assert shown["parameters"]["a"]["description"] == "First." and shown["private"]


def test_a_new_target_is_read_as_an_inventorys_entry(plan):
    hooks = "{puppet_library => {plugin => puppet_agent}}"
    assert plan(f"return Target.new(uri => vm, plugin_hooks => {hooks}, var => 1).name") == "vm"
    first, second = (text for level, text in plan.said if level == "warn")
    assert first.startswith("Target.new: the unknown key 'var'") and "'plugin_hooks'" in second


def test_a_stray_key_of_a_resource_is_named(plan):
    steps = "steps:\n- targets: a\n  resources:\n  - {type: file, title: /x, paramets: {}}\n"
    plan.write("plans/init.yaml", steps)
    assert "no key 'paramets'\nDid you mean 'parameters'?" in ending(plan)["msg"]

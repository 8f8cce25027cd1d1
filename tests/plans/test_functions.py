"""The functions of plans, over the local transport."""

import pytest

from orchestrator.errors import OrchError

REDACTED = "Sensitive [value redacted]"


def test_commands_scripts_and_tasks(plan):
    plan.write("scripts/s.sh", '#!/bin/sh\necho "$1|$2|$WHO"')
    plan.write("tasks/echo.sh", "#!/bin/sh\ncat")
    plan.write(
        "tasks/echo.json",
        '{"supports_noop": true, "parameters": {"v": {}, "d": {"type": "Integer", "default": 3}}}',
    )
    plan.write("tasks/key.sh", """#!/bin/sh\necho '{"_sensitive": {"k": "s3"}}'""")
    assert plan("""
        $c = run_command('echo $A; exit 2', web, 'Try', _env_vars => {'A' => [1]},
                         '_catch_errors' => true)
        $s = run_script('site/scripts/s.sh', a, arguments => ['x y', 2], _env_vars => {'WHO' => me})
        $t = run_task('site::echo', a, 'Echo', v => get_targets(web), _noop => true).first
        $w = run_task_with('site::echo', web) |$target| { { v => $target.name } }
        $k = run_task('site::key', a).first
        return [
          [$c.error_set.names, $c.first['stdout'], $c.first['exit_code'], $c.first.error.kind],
          $s.first.value['stdout'], [$t['v'], $t['d'], $t['_noop'], $t.action],
          $w.map |$r| { $r['v'] }, [$k.value, $k.sensitive.unwrap['k'] == 's3'],
          run_task('site::echo', a, v => Sensitive('p')).first['v'] == 'p',
          run_command('exit 1', []).ok, wait_until_available(all, wait_time => 5).names,
        ]
    """) == [
        [["a", "b"], "[1]\n", 2, "puppetlabs.tasks/command-error"],
        "x y|2|me\n",
        [["a", "b"], 3, True, "task"],
        ["a", "b"],
        [{"_sensitive": REDACTED}, True],
        True,
        True,
        ["a", "b", "c"],
    ]


def test_files(plan):
    plan.write("files/tree/x", "sent")
    plan.write("templates/t.epp", "<%= $n %>!")
    plan.write("downloads/back/stale", "")
    assert plan("""
        upload_file('site/tree', "${here}/up", a, 'Send')
        write_file(epp('site/t.epp', n => 1), "${here}/up/y", a)
        $path = download_file("${here}/up/y", 'back', a).first['path']
        file::write("${here}/w", 'mine')
        $had = [file::read("${here}/w"), file::exists("${here}/w"), file::readable('site/tree/x')]
        file::delete("${here}/w")
        return [file::read($path), dir::children("${here}/up"), dir::children('downloads/back'),
                $had, file::exists("${here}/w"), file::join('a/', '/b', 'c')]
    """) == ["1!", ["x", "y"], ["a"], ["mine", True, True], False, "a/b/c"]


def test_sub_plans_and_errors(plan):
    plan.write(
        "plans/sub.pp",
        """plan site::sub(TargetSpec $targets, Integer $n = 1, Integer $m = $n + 1) {
          if $n < 0 { fail_plan('negative', 'site/bad', {n => $n}, 'CODE') }
          return [$targets, $m, defined('$here')]
        }""",
    )
    assert plan("""
        $run = catch_errors() || { run_command('exit 1', web) }
        $other = catch_errors(['site/outer']) || {
          catch_errors(['site/inner']) || { fail_plan(Error('m', 'site/outer')) }
          'not reached'
        }
        return [
          run_plan('site::sub', a), run_plan(site::sub, targets => b, n => 5, m => undef),
          run_plan('site::sub', a, n => -1, _catch_errors => true).issue_code,
          $run.kind, $run.details['result_set'].names, $other.kind, catch_errors() || { 7 },
          catch_errors() || { run_task('no::such', a) }.kind,
        ]
    """) == [
        *(["a", 2, False], ["b", 6, False], "CODE", "bolt/run-failure", ["a", "b"]),
        *("site/outer", 7, "bolt/unknown-task"),
    ]


def test_blocks_run_side_by_side(plan):
    meet = "touch ${here}/${me}; until [ -e ${here}/a -a -e ${here}/b ]; do sleep 0.01; done"
    assert plan(f"""
        $met = parallelize([a, b]) |$me| {{ run_command("{meet}", $me).names }}
        $failed = catch_errors() || {{
          parallelize([0, 1]) |$n| {{ run_command("exit ${{n}}", a); return $n }}
        }}
        return [$met, $failed.kind, $failed.details['failed_indices'],
                $failed.details['results'][0]]
    """) == [[["a"], ["b"]], "bolt/parallel-failure", [1], 0]


def test_background_and_wait(plan):
    plan.write("plans/sub.pp", "plan site::sub() { background() || { 3 }; return wait() }")
    assert plan("""
        $slow = background('slow') || {
          ctrl::do_until(interval => 0.01) || { file::exists("${here}/go") }
          'went'
        }
        $bad = background() || { fail_plan('no', 'site/no') }
        $early = [$slow.state, $slow =~ Future, run_plan('site::sub')]
        file::write("${here}/go", '')
        $all = wait(_catch_errors => true)
        $stuck = background() || { ctrl::do_until(interval => 0.01) || { false } }
        background() || { ctrl::sleep(0.05); file::write("${here}/late", ''); fail_plan('unseen') }
        return [$early, $all[0], $all[1].kind, wait($slow), $bad.state,
                wait($stuck, 0, _catch_errors => true)[0].kind]
    """) == [
        ["running", True, [3]],
        "went",
        "site/no",
        ["went"],
        "error",
        "bolt/future-timeout-error",
    ]
    assert (plan.project / "late").exists()
    ((level, text),) = plan.said
    assert level == "warn" and "unseen" in text


def test_the_controller(plan, monkeypatch):
    monkeypatch.setenv("COLOUR", "red")
    plan.write("hiera.yaml", "{version: 5, plan_hierarchy: [{name: p, path: p.yaml}]}")
    plan.write("data/p.yaml", "size: 4")
    plan.write("functions/up.pp", "function site::up($t) { run_command('true', $t).ok }")
    plan.answers = ["typed", "pw", "9", "2"]
    assert plan("""
        out::message({k => Sensitive(1)}) out::verbose('v') log::warn('w') notice('n')
        return [system::env('COLOUR'), lookup('size'), site::up(a),
                ctrl::do_until(limit => 2) || { log::debug('d'); false },
                prompt('?'), prompt('?', sensitive => true), prompt::menu('?', [x, y]),
                prompt('?', 'default' => 'd')]
    """) == ["red", 4, True, False, "typed", REDACTED, "y", "d"]
    assert [level for level, _ in plan.said] == [
        "message",
        "verbose",
        "warn",
        "notice",
        "debug",
        "debug",
    ]
    assert plan.said[0][1] == f'{{\n  "k": "{REDACTED}"\n}}'


def test_built_in_plans(plan):
    once = 'command => "mkdir ${here}/once"'
    assert plan(f"""
        $second = run_plan(canary, web, {once}, _catch_errors => true)
        $first = run_plan(canary, web, {once}, _catch_errors => true)
        run_plan(facts, targets => a)
        return [
          $second.details['result_set'].error_set.names,
          $first.details['result_set'].find(b).error.kind,
          run_plan(canary, all, command => 'true', canary_size => 5).names,
          run_plan('aggregate::count', web, command => 'echo x')['stdout'],
          run_plan('aggregate::targets', web, command => 'true')['exit_code'],
          get_target(a).facts['kernel'], run_plan('facts::info', a)[0] =~ /^a: \\w+/,
          run_task('reboot::last_boot_time', web).map |$r| {{ $r.message }}.unique.size,
        ]
    """) == [
        *(["b"], "canary/skipped-target", ["a", "b", "c"], {"x\n": 2}, {"0": ["a", "b"]}),
        *("Linux", True, 1),
    ]


@pytest.mark.parametrize(
    ("code", "complaint"),
    [
        ("run_command('true', a, _catch_error => true)", "Did you mean '_catch_errors'"),
        ('run_command("rm -r ${dri}/x", a)', "Unknown variable"),
        ("file { '/x': }", "apply"),
        ("include site", "apply"),
        ("puppetdb_query('reports {}')", "not supported"),
        ("run_plan('terraform::apply')", "orch does not"),
        ("run_plan(site)", "more than 50 deep"),
        ("run_plan(canary, a)", "exactly one of"),
        ("get_target(web)", "one target, got 2"),
        ("get_targets('@/etc/passwd')", "not the name of a target"),
        ("download_file('/x', '../up', a)", "must be a folder within"),
        ("upload_file('site/none', '/x', a)", "Could not find"),
        ("catch_errors() || { fail('broken') }", "broken"),
        ("parallelize([1]) |String $x| { 1 }", "String"),
        ("wait(background() || { 1 + [] }, _catch_errors => true)", "init.pp:1"),
        ("prompt('?')", "no terminal"),
        ("set_config(get_target(a), [local, tmpdir], 1)", "tmpdir"),
    ],
)
def test_what_is_refused(plan, code, complaint):
    with pytest.raises(OrchError, match=complaint):
        plan(code)

"""Targets, results and errors, as plans use them."""

import pytest

RESULTS = """
    $r = ResultSet([
      Result(get_target(a), {_output => 'hi', n => 1}),
      Result.new(get_target(b), {_error => {msg => 'no', kind => 'x/y', details => {d => 1}}}),
    ])
    $t = get_target('one')
    $e = $r[1].error
"""


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("[$r.ok, $r.count, $r.empty, $r.names, $r.targets]", [False, 2, False, *[["a", "b"]] * 2]),
        ("[$r.ok_set.names, $r.error_set.targets()[0].name]", [["a"], "b"]),
        ("[$r.find('b').status, $r.find('z'), $r.first.message]", ["failure", None, "hi"]),
        ("[$r[0]['n'], $r[-1].ok, $r[5], $r.first.value['n']]", [1, False, None, 1]),
        ("$r.map |$x| { $x.target.name }", ["a", "b"]),
        ("$r.map |$i, $x| { $i }", [0, 1]),
        ("$r.each |Result $x| { 1 }.count", 2),
        ("$r.filter |$x| { $x.ok }.map |$x| { $x.target }", ["a"]),
        ("$r.filter_set |$x| { !$x.ok }.names", ["b"]),
        ("$r.reduce({}) |$m, $x| { $m + {$x.target.name => $x.ok} }", {"a": True, "b": False}),
        ("[$r.any |$x| { $x.ok }, $r.all |$x| { $x.ok }]", [True, False]),
        ("$r.results.group_by |$x| { $x.status }.keys", ["success", "failure"]),
        ("$r.to_data[0]['value']['n']", 1),
        ("$r.to_data =~ Data", True),
        ("parsejson(to_json($r))[0]['target']", "a"),
        ("parsejson(to_json_pretty($r.first))['status']", "success"),
        ("parsejson(\"${r}\")[1]['status']", "failure"),
        ("$r.first == Result($t, {_output => 'hi', n => 1})", True),
        ("[$e.msg, $e.message, $e.kind, $e.details['d']]", ["no", "no", "x/y", 1]),
        ("[$e =~ Error['x/y'], $e =~ Error['z'], $e =~ Error[/^x/]]", [True, False, True]),
        ("case $e { Error['z']: { 1 } Error: { 2 } }", 2),
        ("Error.new(msg => 'm', kind => 'k')", {"kind": "k", "msg": "m", "details": {}}),
        ("Error(message => 'm').msg", "m"),
        ("[$r =~ ResultSet, $r =~ Iterable, $r =~ Boltlib::PlanResult]", [True] * 3),
        ("[[$t, 'b'] =~ TargetSpec, 1 =~ TargetSpec, [$t] =~ Array[Target]]", [True, False, True]),
        ('[$t.name, $t.uri, $t.host, $t.safe_name, "${t}", String($t)]', ["a"] * 6),
        ("[$t.protocol, $t.transport, $t.config['transport']]", ["local"] * 3),
        (
            "[$t.vars['tier'], vars($t), facts($t)['rack']]",
            ["front", {"tier": "front"}, {"row": 1}],
        ),
        ("$t.add_facts({rack => {slot => 2}}).facts", {"rack": {"row": 1, "slot": 2}}),
        ("[$t.set_var('k', 1), get_targets(web)[0].vars['k']]", ["a", 1]),
        ("['fast' in $t.features, 'x' in $t.set_feature('x').features]", [True, True]),
        ("get_targets(['web', 'c,a', $t])", ["a", "b", "c"]),
        ("[get_targets(none), get_targets([]), get_targets('d*')]", [[], [], ["c"]]),
        ("[get_targets(all) - $t, $t in get_targets(web)]", [["b", "c"], True]),
        ("(get_targets(web) + [$t]).unique", ["a", "b"]),
        ("get_targets(all).join('+')", "a+b+c"),
        ("{$t => 1}[get_target(a)]", 1),
        ("[add_to_group($t, db), $t.vars['port'], get_targets(db)][1, 2]", [5432, ["c", "a"]]),
        ("[remove_from_group($t, web), $t.vars, get_targets(web)][1, 2]", [{}, ["b"]]),
        ("Target.new('ssh://me@h:22').with |$n| { [$n.user, $n.host, $n.port] }", ["me", "h", 22]),
        ("[Target(name => n, vars => {k => 1}), get_target(n).vars['k']]", ["n", 1]),
        ("$t.set_config(transport, ssh).set_config([ssh, user], u).user", "u"),
    ],
)
def test_expression(plan, code, expected):
    assert plan(f"{RESULTS} return({code})") == expected

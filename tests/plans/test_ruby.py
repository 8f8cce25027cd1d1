"""Modules' Ruby functions in a plan."""

import os

import pytest

from tests.lab import require


@pytest.fixture
def function(plan):
    require("ruby")

    def write(name, body, *, head=""):
        text = f"""{head}
        Puppet::Functions.create_function(:'site::{name}', Puppet::Functions::InternalFunction) do
          dispatch(:work) {{ scope_param; repeated_param 'Any', :given; optional_block_param }}
          def work(scope, *given)
            {body}
          end
        end"""
        plan.write(f"lib/puppet/functions/site/{name}.rb", text)

    return write


def test_a_function_finds_bolt_its_scope_and_the_controllers_facts(plan, function):
    plan.write("metadata.json", '{"name": "me-site", "version": "1.2.3"}')
    function(
        "look",
        """[Bolt::VERSION, scope.bound?('here'), scope.bound?('elsewhere'),
            scope.compiler.environment.module('site').version, Facter.value(:kernelrelease)]""",
        head="require 'bolt'",
    )
    function("mark", "scope.bound?('marked') || !(scope['marked'] = true).nil? && false")
    assert plan("""
        return [site::look(), with() || { site::look()[1] }, site::mark(), site::mark()]
    """) == [["4.0.0", True, False, "1.2.3", os.uname().release], False, False, True]


def test_a_function_reads_and_makes_a_plans_objects(plan, function):
    function(
        "redo",
        """Bolt::ResultSet.new(given[0].map do |result|
             seen = [result.target.vars['tier'], result['stdout'], result.ok?]
             value = { 'seen' => seen, 'is' => result.is_a?(Bolt::Result) }
             Bolt::Result.new(result.target, value: value)
           end)""",
        head="require 'bolt/result'",
    )
    function("refuse", "raise Bolt::Error.new('no', 'site/no', { 'n' => 1 })")
    assert plan("""
        return [site::redo(run_command('echo hi', [a, c])).map |$r| { $r.value },
                catch_errors() || { site::refuse() }]
    """) == [
        [{"seen": [tier, "hi\n", True], "is": True} for tier in ("front", "back")],
        {"kind": "site/no", "msg": "no", "details": {"n": 1}},
    ]


def test_parallel_blocks_can_each_run_a_step_from_ruby(plan, function):
    """Each command waits for the other, so neither function can finish alone."""
    function("meet", "call_function('run_command', given[0], given[1]).first.target.name")
    function("around", "yield")
    assert plan("""
        return site::around() || {
          parallelize([[a, b], [b, a]]) |$pair| {
            $wait = "until test -e ${pair[1]}; do sleep 0.02; done"
            site::meet("cd ${here}; touch ${pair[0]}; ${wait}", $pair[0])
          }
        }
    """) == ["a", "b"]

"""Modules' Ruby functions in a plan."""

import ctypes
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from orchestrator import Session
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


def preview(plan, body):
    plan.write("plans/init.pp", f"plan site() {{ $here = '{plan.project}/kept' {body} }}")
    with Session(plan.project, on_event=plan._hear) as session:
        return session.plan("site", noop=True)


CHANGES = {
    "File.write('new', 'x')": "write",
    "File.open('old', 'a') { |file| file.puts 1 }": "write",
    "open('old', File::RDWR).close": "write",
    "Pathname.new('old').write('x')": "write",
    "FileUtils.cp('old', 'new')": "write",
    "FileUtils.rm_rf('old')": "delete",
    "FileUtils.mkdir_p('a/b')": "make",
    "File.rename('old', 'new')": "change",
    "File.chmod(0, 'old')": "change",
    "File.symlink(File.expand_path('old'), l = Dir.tmpdir + '/l'); File.write(l, '')": "write",
    "begin; File.delete('old'); rescue Exception; 1; end": "delete",
    "system('KEY=hush touch new')": "run the program 'touch'",
    "%x(touch new)": "run the program 'touch'",
    "Puppet::Util::Execution.execute(%w[touch new])": "run the program 'touch'",
    "TCPSocket.new('127.0.0.1', PORT)": "open a connection",
    "Puppet.runtime[:http].post('http://127.0.0.1:PORT', '')": "send a POST request",
}


@pytest.fixture
def service():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.seen.append(self.command)
            self.send_response(200)
            self.end_headers()

        do_POST = do_GET

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen = []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("step", [5, pytest.param(1, marks=pytest.mark.slow)])
def test_a_preview_stops_ruby_that_would_change_anything(plan, function, service, step):
    plan.write("kept/old", "text")
    head = "%w[fileutils pathname socket tmpdir].each { |name| require name }"
    function("try", "Dir.chdir(given[0]); eval(given[1])", head=head)
    for code, effect in list(CHANGES.items())[::step]:
        plan.write("code", code.replace("PORT", str(service.server_port)))
        message = preview(
            plan, f"site::try($here, file::read('{plan.project}/code'))"
        ).error.message
        assert "'site::try' failed" in message, code
        assert f"it would {effect}" in message, code
    applied = preview(plan, """apply(a) { site::try($here, "File.write('new', '')") }""")
    assert "it would write" in str(applied.value)
    assert [(it.name, it.read_text()) for it in (plan.project / "kept").iterdir()] == [
        ("old", "text")
    ]
    assert service.seen == []
    plan("""site::try("${here}/kept", "File.write('new', '')") return 1""")
    assert (plan.project / "kept/new").exists()


def test_a_preview_lets_ruby_read_and_use_scratch_files(plan, function, service):
    plan.write(".orch/vardir/cache/old", "kept")
    function(
        "look",
        f"""cache = File.join(Puppet[:vardir], 'cache')
        File.write("#{{cache}}/new", 'made')
        [Tempfile.open('x') {{ |file| file.write('abc') }},
         Dir.mktmpdir {{ |it| Dir.children(it) }},
         Net::HTTP.get_response(URI('http://127.0.0.1:{service.server_port}/')).code,
         File.read("#{{cache}}/old", encoding: 'UTF-8'), File.read("#{{cache}}/new"),
         Dir.tmpdir]""",
        head="require 'tempfile'; require 'net/http'",
    )
    result = preview(plan, "return site::look()")
    assert result.ok, result.error
    assert result.value[:-1] == [3, [], "200", "kept", "made"]
    assert not os.path.exists(result.value[-1])
    assert os.listdir(plan.project / ".orch/vardir/cache") == ["old"]
    assert any("A real run would generate" in text for _, text in plan.said)


def test_a_backends_program_runs_in_a_preview_and_cannot_write(plan, function):
    if ctypes.CDLL(None).syscall(444, 0, 0, 1) < 1:
        pytest.skip("the kernel has no Landlock")
    plan.write("hiera.yaml", "version: 5\nplan_hierarchy: [{name: a, lookup_key: 'site::ask'}]")
    function(
        "ask",
        f"given[0] == 'key' ? %x(touch {plan.project}/new; echo value).chomp : given[2].not_found",
    )
    assert preview(plan, "return lookup('key')").value == "value"
    assert not (plan.project / "new").exists()

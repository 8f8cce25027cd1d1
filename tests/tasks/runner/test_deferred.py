import hashlib

import pytest

from orchestrator.catalog.deferred import FUNCTIONS
from tasks.runner.deferred import _functions
from tests.compiling import steps_of

MANIFEST = """
$token = Deferred('chomp', [Deferred('file', ['/tmp/none', '/tmp/token'])])
file { '/tmp/copy': content => Sensitive($token) }
file { '/tmp/mixed': content => Deferred('join', [[
  Deferred('sprintf', ['%s:%03d', Deferred('upcase', ['a']), 7]),
  Deferred('base64', ['encode', 'snø', 'strict']),
  Deferred('sha256', [$token]),
  Deferred('$facts', ['networking', 'hostname']),
  Deferred('to_json', [{ 'a' => [1, undef] }]),
], ' ']) }
ini_setting { 'token': path => '/tmp/app.ini', setting => 'token', value => Sensitive($token) }
exec { '/bin/echo made-on-host > /tmp/token': creates => '/tmp/token' }
"""


def test_calls_are_made_on_the_target_once_their_file_is_there(runs):
    report = runs.converge(MANIFEST, "cat /tmp/copy")
    digest = hashlib.sha256(b"made-on-host").hexdigest()
    assert runs.host.read("/tmp/copy") == "made-on-host"
    assert runs.host.read("/tmp/mixed") == f'A:007 c27DuA== {digest} web1 {{"a":[1,null]}}'
    assert runs.host.read("/tmp/app.ini") == "token = made-on-host\n"
    assert "made-on-host" not in str(report.resources["Ini_setting[token]"])


def test_the_controller_allows_what_the_runner_has():
    assert set(FUNCTIONS) == set(_functions(None))


@pytest.mark.parametrize(
    "attribute", ["content => Deferred('vault::get')", "mode => Deferred('file', ['/m'])"]
)
def test_the_rest_is_left_to_ruby(attribute):
    assert steps_of(f"file {{ '/x': {attribute} }}").ruby

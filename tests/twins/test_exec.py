import pytest

PATH = "Exec { path => '/usr/bin:/bin', cwd => '/srv/t' }\n"
SHOW = "grep -r '' . | sort; ls"


def guarded(guards):
    """An exec for each guard, and one after it that shows whether it failed."""
    return PATH + "".join(
        f"exec {{ 'touch ran-{name}': {guard} }} -> exec {{ 'touch passed-{name}': }}\n"
        for name, guard in guards.items()
    )


def test_guards_that_cannot_be_run(twins):
    guards = {
        "shell": "provider => shell, unless => 'appctl ready'",
        "posix": "unless => 'appctl ready | grep yes'",
        "onlyif": "provider => shell, onlyif => 'appctl ready'",
        "later": "unless => 'true && appctl'",
        "array": "unless => [['appctl', 'ready']]",
        "env": "unless => [['env', 'appctl']]",
        "second": "unless => ['false', 'appctl']",
        "mode": "unless => '/srv/t/plain'",
        "folder": "unless => '/srv/t'",
        "cwd": "unless => 'false', cwd => '/srv/t/none'",
    }
    both = twins(guarded(guards), setup="touch plain", state="ls", code=4)
    assert both.orch.state == "plain"


def test_guards_that_answer(twins):
    guards = {
        "piped": "provider => shell, unless => 'appctl --version | grep 1.2'",
        "asked": "provider => shell, unless => 'command -v appctl || exit 1'",
        "unreached": "unless => ['true', 'appctl']",
        "created": "creates => ['/none', '/etc'], unless => 'appctl'",
        "dangling": "creates => '/srv/t/dangling'",
        "below-file": "creates => '/etc/passwd/x'",
        "two": "unless => 'grep -q a /none'",
        "high": "unless => 'sh -c \"exit 128\"'",
        "none": "unless => [], onlyif => [], creates => []",
        "empty": "provider => shell, unless => ''",
        "no-shebang": "onlyif => [['/srv/t/bare']]",
        "shell-array": "provider => shell, onlyif => [['test -d /etc && true']]",
        "waits": "refreshonly => true, unless => 'appctl'",
    }
    setup = "ln -s none dangling; echo 'exit 0' >bare; chmod +x bare"
    twins(guarded(guards), setup=setup, state="ls", code=2)


@pytest.mark.parametrize(
    "guard", ["/srv/t/plain", "kill -KILL $$", "test -n <(true)"], ids=["126", "killed", "syntax"]
)
def test_guards_that_puppet_takes_for_a_no(twins, guard):
    both = twins(
        guarded({"it": f"provider => shell, unless => '{guard}'"}),
        setup="touch plain",
        state="ls ran-*",
        code=4,
        differs="a guard that cannot be run is not an answer",
    )
    assert both.puppet.state == "ran-it"
    assert "No such file" in both.orch.state


def test_value_forms(twins):
    manifest = r"""
        exec { 'umask': command => 'sh -c umask >umask', umask => '77' }
        exec { 'long umask': command => 'sh -c umask >umask5', umask => '00027' }
        exec { 'touch timeout1': timeout => ['5'] }
        exec { 'touch timeout2': timeout => -1, tries => '2', try_sleep => '0.1' }
        exec { 'sh -c "exit 3"': returns => ['3', 4], logoutput => false }
        exec { 'env': command => 'printenv A B >env', environment => ['A=1', "B=x\ny", 'A=2'] }
        exec { 'path': command => 'printenv PATH >path', path => ['/usr/bin:/sbin', '/bin'] }
        exec { 'ids': command => 'id >open/ids', user => '1', group => 'mail' }
        exec { 'group': command => 'id -gn >group', group => '8' }
        exec { 'array': command => ['touch', 'a b;c'] }
        exec { 'script': command => ['echo "$0 $1" >args', 'a', 'b'], provider => shell }
        exec { 'blank': command => '', provider => shell }
        exec { 'lines': command => "touch one\ntouch two" }
        exec { 'quoted': command => '"/srv/t/my tool" >quoted' }
        exec { 'stdin': command => 'cat >stdin' }
        exec { 'secret': command => Sensitive('echo s >secret'), unless => Sensitive('false') }
    """
    setup = "mkdir -m 777 open; cp /usr/bin/whoami 'my tool'"
    twins(PATH + manifest, setup=setup, state=SHOW, code=2)


def test_refreshes(twins):
    manifest = """
        notify { 'a': }
        Exec { subscribe => Notify['a'] }
        exec { 'echo >>twice': }
        exec { 'echo >>once': refreshonly => true }
        exec { 'echo >>created': creates => '/srv/t/created' }
        exec { 'echo main >>other': refresh => 'echo other >>other' }
        exec { 'true': refreshonly => true, refresh => 'false' }
        exec { 'echo >>blocked': refreshonly => true, onlyif => 'false' }
        ~> exec { 'echo >>after': refreshonly => true, subscribe => [] }
    """
    twins(PATH + manifest, state=SHOW, code=2)


def test_a_refresh_command_that_is_not_found_fails(twins):
    manifest = """
        notify { 'a': }
        ~> exec { 'true': refreshonly => true, refresh => 'appctl reload', provider => shell }
    """
    twins(PATH + manifest, code=6)


def test_a_preview_runs_only_guards(twins):
    twins(PATH + "exec { 'touch ran': onlyif => 'touch asked' }", state="ls", noop=True, code=2)

import pytest

from tests.lab import wait_until

PATH = "Exec { path => '/usr/bin:/bin' }\n"


def test_guards_decide_and_a_preview_runs_only_them(runs):
    manifest = (
        PATH
        + """
    exec { 'mkdir /tmp/g': creates => ['/nowhere', '/tmp/g'] }
    -> exec { 'touch /tmp/g/unless': unless => ['false', 'test -e /tmp/g/unless'] }
    -> exec { 'touch /tmp/g/onlyif': onlyif => ['true', ['test', '!', '-e', '/tmp/g/onlyif']] }
    -> exec { 'touch /tmp/g/never': onlyif => ['true', 'false'] }
    -> exec { 'touch /tmp/g/waits': refreshonly => true }
    """
    )
    runs.converge(manifest, "ls /tmp/g")
    assert runs.host.output("ls /tmp/g").split() == ["onlyif", "unless"]


def test_identity_folder_environment_and_arrays(runs):
    runs.host.add_user("app")
    runs(
        PATH
        + r"""
    exec { 'who':
      command     => 'echo "$(id -un) $(id -gn) $HOME $PWD $(umask) $GREETING" > who',
      user        => 'app', group => 'users', cwd => '/home/app', umask => '027',
      environment => ['GREETING=a=b snø'],
    }
    exec { 'array': command => ['touch', '/tmp/$(id) ; `x`'] }
    """
    )
    assert runs.host.read("/home/app/who") == "app users /home/app /home/app 0027 a=b snø\n"
    assert runs.host.exists("/tmp/$(id) ; `x`")


def test_returns_tries_and_output(runs):
    report = runs(
        PATH
        + r"""
    exec { 'ok': command => 'echo quiet; exit 3', returns => [0, '3'] }
    exec { 'loud': command => 'printf "a\377b"', logoutput => true }
    exec { 'third': command => 'echo >> /tmp/tries; test $(wc -l < /tmp/tries) = 3', tries => 5 }
    exec { 'bad': command => 'echo why >&2; exit 4' }
    """,
        code=1,
    )
    assert report.having("changed") == ["Exec[ok]", "Exec[loud]", "Exec[third]"]
    assert report.resources["Exec[ok]"]["logs"] == []
    assert report.resources["Exec[loud]"]["logs"][0]["message"] == r"a\xFFb"
    assert runs.host.read("/tmp/tries") == "\n" * 3
    assert report.resources["Exec[bad]"]["logs"] == [{"level": "err", "message": "why"}]
    assert "exited with 4" in report.error


def test_a_timeout_ends_the_children_too(runs):
    report = runs(PATH + "exec { 'sleep 611 & sleep 611': timeout => 0.3 }", code=1)
    assert "timeout of 0.3 seconds" in report.error
    wait_until(lambda: not runs.host.succeeds("pgrep -f 'slee[p] 611'"), "the sleeps to end")


def test_a_daemon_that_keeps_the_output_neither_hangs_the_run_nor_dies(runs):
    loop = "while test ! -e /tmp/go; do echo waiting; sleep 0.05; done; echo on; touch /tmp/alive"
    runs(PATH + f"exec {{ 'daemon': command => '({loop}) &', provider => shell }}")
    runs.host.write("/tmp/go", "")
    wait_until(lambda: runs.host.exists("/tmp/alive"), "the daemon to go on")


def test_refresh_rules(runs):
    runs(
        PATH
        + """
    notify { 'one': } notify { 'two': }
    Exec { subscribe => Notify['one', 'two'] }
    exec { 'echo >> /tmp/r-once': refreshonly => true }
    exec { 'echo >> /tmp/r-twice': }
    exec { 'echo >> /tmp/r-creates': creates => '/tmp/r-creates' }
    exec { 'false': refreshonly => true, refresh => 'echo >> /tmp/r-instead; exit 1' }
    exec { 'echo >> /tmp/r-blocked': refreshonly => true, onlyif => 'false' }
    ~> exec { 'echo >> /tmp/r-after': refreshonly => true, subscribe => [] }
    """
    )
    counts = runs.host.output("cd /tmp; grep -c '' r-*").split()
    assert counts == ["r-after:1", "r-creates:1", "r-instead:1", "r-once:1", "r-twice:2"]


def test_a_sensitive_command_shows_nowhere(runs):
    command = "cat /proc/[0-9]*/cmdline > /tmp/seen; echo hunter22; exit 1"
    report = runs(PATH + f"exec {{ 'secret': command => Sensitive('{command}') }}", code=1)
    assert "hunter22" not in repr(report)
    assert b"sshd" in runs.host.path("/tmp/seen").read_bytes()
    assert b"hunter22" not in runs.host.path("/tmp/seen").read_bytes()


def test_a_guard_that_cannot_be_run_is_not_an_answer(runs):
    runs.host.write("/srv/plain", "#!/bin/sh\nexit 1\n", 0o644)
    runs.host.write("/srv/orphan", "#!/no/such/interpreter\n", 0o755)
    guards = {
        "missing": "provider => shell, unless => 'appctl ready'",
        "second": "unless => ['false', 'true && appctl ready']",
        "onlyif": "provider => shell, onlyif => 'appctl ready'",
        "piped": "unless => 'A=1 appctl|grep ready'",
        "wrapped": "unless => [['env', 'appctl']]",
        "mode": "provider => shell, unless => '/srv/plain'",
        "interpreter": "unless => '/srv/orphan'",
        "killed": "unless => 'kill -KILL $$'",
        "syntax": "unless => 'test -n <(true)'",
        "secret": "provider => shell, unless => Sensitive('hunter22 ready')",
        "refreshed": "refreshonly => true, subscribe => Notify[a], unless => 'true; appctl'",
    }
    manifest = "".join(
        f"exec {{ '{name}': command => 'touch /srv/ran', {guard} }}\n"
        for name, guard in guards.items()
    )
    report = runs(PATH + "notify { 'a': }" + manifest, code=1)
    assert not runs.host.exists("/srv/ran")
    assert set(report.having("failed")) == {f"Exec[{name}]" for name in guards}
    assert "appctl: not found" in report.message("Exec[missing]")
    assert "hunter22" not in repr(report)
    assert report.owed == ["Exec[refreshed]"]
    runs.host.remove("/var/lib/orch/owed.json")


@pytest.mark.slow
def test_a_guard_waits_for_its_program(runs):
    manifest = """
        exec { 'touch /srv/waited': provider => shell, onlyif => '/srv/later' }
        exec { '/bin/cp /bin/true /srv/later': }
    """
    assert runs(manifest, "--noop").having("deferred") == ["Exec[touch /srv/waited]"]
    runs(manifest)
    assert runs.host.exists("/srv/waited")


@pytest.mark.slow
def test_a_path_that_cannot_be_seen_is_not_taken_for_missing(runs):
    runs.host.add_user("guest")
    runs.orch.use(runs.host, ssh={"user": "guest"})
    report = runs("exec { '/bin/touch /tmp/blind': creates => '/root/.ssh' }", code=1)
    assert "Permission denied" in report.error
    assert not runs.host.exists("/tmp/blind")


@pytest.mark.slow
def test_the_next_run_hears_of_a_command_that_was_cut_short(runs):
    manifest = (
        PATH + "exec { 'half': command => 'mkdir /srv/h; kill -9 $PPID', creates => '/srv/h' }"
    )
    runs(manifest, code=None)
    assert "cut short" in runs(manifest).resources["Exec[half]"]["logs"][0]["message"]
    assert "cut short" not in repr(runs(manifest))

ACCOUNTS = "cat /etc/passwd /etc/group /etc/shadow"
HASH = "$6$salt$0123456789abcdefghij"


def test_a_user_and_its_groups_are_created_changed_and_removed(runs):
    host = runs.host
    created = runs.converge(
        f"""
        user {{ 'app': uid => 2100, gid => 2200, groups => ['adm'], managehome => true,
          comment => '-x y', password => '{HASH}', expiry => '2040-02-03', password_max_age => 90 }}
        group {{ 'apps': gid => 2200, members => ['app', 'daemon'] }}
        """,
        ACCOUNTS,
    )
    assert host.output("getent passwd app").startswith("app:x:2100:2200:-x y:/home/app:")
    assert host.output("getent shadow app | cut -d: -f2,5,8") == f"{HASH}:90:25600"
    assert host.output("getent group apps") == "apps:x:2200:daemon,app"

    changed = runs.converge(
        f"""
        user {{ 'app': groups => ['mail'], membership => inclusive, home => '/home/moved',
          managehome => true, password => '{HASH}2', expiry => absent, password_max_age => -1,
          shell => '/bin/bash' }}
        group {{ 'apps': gid => 2201, members => ['bin'], auth_membership => true }}
        """,
        ACCOUNTS,
    )
    assert host.output("id -Gn app; getent group apps") == "apps mail\napps:x:2201:bin"
    assert host.output("getent shadow app | cut -d: -f2,5,8") == f"{HASH}2::"
    assert host.output("stat -c %U /home/app") == "app"
    assert not host.exists("/home/moved")
    host.run("mv /home/app /home/moved")
    assert HASH not in created.outcome.stdout + changed.outcome.stdout

    runs.converge(
        "group { 'apps': ensure => absent } user { 'app': ensure => absent, managehome => true }",
        ACCOUNTS,
    )
    assert not host.succeeds("getent passwd app || getent group apps || test -e /home/moved")


def test_a_bad_password_is_refused_without_showing_it(runs):
    report = runs("user { 'x': password => \"hunter2hunter2\\nroot:x\" }", code=None)
    assert "'password' must be one line" in report.error
    assert "hunter2" not in report.outcome.stdout + report.outcome.stderr

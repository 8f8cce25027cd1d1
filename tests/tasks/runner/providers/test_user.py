import pytest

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


def test_a_home_that_holds_more_than_the_users_own_is_not_removed(runs):
    host = runs.host
    host.run(
        """
        set -e; useradd -m mounter; useradd -m outer; useradd -m -d /home/outer/in inner
        useradd -d /srv/common lodger; mkdir -p /srv/common /home/mounter/data
        touch /srv/common/kept; mount --bind /srv/common /home/mounter/data
        """
    )
    remove = "user { [%s]: ensure => absent, managehome => true }"

    report = runs(remove % "mounter, outer, lodger", code=1)

    assert "/home/mounter/data is a mount point" in report.message("User[mounter]")
    assert "the user 'inner' has its home" in report.message("User[outer]")
    assert report.having("changed") == ["User[lodger]"]
    assert host.succeeds("test -e /srv/common/kept -a -d /home/outer/in && id mounter")
    runs(remove % "outer, inner")
    assert not host.exists("/home/outer")


def killed(runs, tool, script, manifest):
    """Run with a tool that gets as far as `script`, and is then killed along with the runner."""
    path = f"/usr/local/sbin/{tool}"
    runs.host.write(path, f"#!/bin/sh\n{script}\nkill -9 $PPID $$\n", 0o755)
    runs(manifest, code=1)
    runs.host.remove(path)


@pytest.mark.parametrize("name", ["uid", pytest.param("gid", marks=pytest.mark.slow)])
@pytest.mark.slow
def test_a_new_id_reaches_all_files_after_a_kill(runs, name):
    host, user = runs.host, f"{name}mover"
    host.run(f"groupadd -f -g 3300 later; useradd -m {user}")
    host.run("mkdir ~/a; touch ~/a/b; ln -s /etc/hostname ~/link", user=user)
    host.run(f"touch /home/{user}/roots")
    manifest = f"user {{ {user}: {name} => 3300 }}"
    old = host.output(f"id -{name[0]} {user}")
    undo = f"chown -hR {':' * (name == 'gid')}{old} /home/{user}/a /home/{user}/link"
    killed(runs, "usermod", f'/usr/sbin/usermod "$@"; {undo}', manifest)

    left = f"find /home/{user} /etc/hostname ! -{name} 3300"
    runs.converge(manifest, left)

    assert host.output(left).split() == [f"/home/{user}/roots", "/etc/hostname"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("user", "undone"),
    [
        ("nohome", "rm -r /home/nohome"),
        ("half", "cd /home/half; rm .profile; : >.bashrc; chown root .; chmod 0 ."),
        ("torn", "rm -r /home/torn; sed -i /^torn:/d /etc/shadow /etc/group /etc/gshadow"),
    ],
)
def test_a_creation_is_finished_after_a_kill(runs, user, undone):
    host = runs.host
    manifest = f"user {{ {user}: managehome => true, password => '{HASH}' }}"
    killed(runs, "useradd", f'/usr/sbin/useradd "$@"; {undone}', manifest)

    runs.converge(manifest, ACCOUNTS)

    assert host.succeeds(f"diff -r /etc/skel /home/{user}", user=user)
    assert host.output(f"find /home/{user} ! -user {user} -o ! -group {user}") == ""
    assert HASH in host.output(f"getent shadow {user}")


@pytest.mark.slow
def test_a_removal_is_finished_after_a_kill(runs):
    runs.host.run("useradd -G adm leaver")
    manifest = "user { leaver: ensure => absent }"
    killed(runs, "userdel", "sed -i /^leaver:/d /etc/passwd", manifest)
    runs.converge(manifest, ACCOUNTS)
    assert "leaver" not in runs.host.output(ACCOUNTS)


@pytest.mark.slow
def test_a_groups_new_gid_reaches_its_users_after_a_kill(runs):
    runs.host.run("groupadd -g 3400 team; useradd -g team player")
    manifest = "group { team: gid => 3401 }"
    killed(runs, "groupmod", "sed -i s/:3400:/:3401:/ /etc/group", manifest)
    runs.converge(manifest, ACCOUNTS)
    assert runs.host.output("id -g player") == "3401"

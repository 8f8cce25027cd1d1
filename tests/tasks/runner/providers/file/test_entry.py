import hashlib

STATE = "find /srv -printf '%p %y %m %u %g %l %s %C@\\n'"


def test_files_directories_and_links_come_change_and_go(run, host, listing):
    manifest = """
        file { '/srv/app/conf': content => "one\\n", mode => '640', group => guest }
        file { '/srv/app/': ensure => directory, mode => '0640', owner => guest }
        file { '/srv/app/é "x"': ensure => present }
        file { '/srv/app/blob': content => Binary('AP8K'), mode => 'u+x,go=' }
        file { '/srv/current': ensure => link, target => 'app', owner => guest }
        file { '/srv/short': ensure => '/srv/app/conf' }
        file { '/srv/not-made': mode => '0600' }
    """
    preview = run(manifest, "--noop", "--diff")
    assert "+one\n" in preview.resources["File[/srv/app/conf]"]["changes"][0]["diff"]
    assert not any(entry["logs"] for entry in preview.resources.values())
    run.converge(manifest, STATE)
    made = listing("%y %m %u %g %l")
    assert made == {
        "app": "d 750 guest root",
        "app/conf": "f 640 root guest",
        'app/é "x"': "f 644 root root",
        "app/blob": "f 700 root root",
        "current": "l 777 guest root app",
        "short": "l 777 root root /srv/app/conf",
    }
    assert host.path("/srv/app/blob").read_bytes() == b"\0\xff\n"

    host.run("cd /srv; echo two >app/conf; chown guest:root app/conf; chmod 777 app app/conf")
    host.run("cd /srv; ln -sfn /etc current; rm short; echo x >short; chown root app")
    # By the file's turn, its folder is closed to others again.
    report = run(manifest, "--diff", "--show-sensitive")
    changes = report.resources["File[/srv/app/conf]"]["changes"]
    assert [change["attribute"] for change in changes] == ["content", "group", "mode"]
    assert {change["path"] for change in changes} == {"/srv/app/conf"}
    assert "-two\n+one\n" in changes[0]["diff"]
    assert listing("%y %m %u %g %l") == {**made, "app/conf": "f 640 guest guest"}

    run.converge(
        "file { ['/srv/app', '/srv/current', '/srv/short', '/srv/no/such']: "
        "ensure => absent, force => true }",
        STATE,
    )
    assert listing() == {}


def test_what_exists_is_kept_unless_the_manifest_says_otherwise(run, host, listing):
    host.run("cd /srv; mkdir a b c d; touch a/x b/x c/x d/x; echo mine >seed; ln -s seed link")
    host.run("cd /srv; install -m 4755 -o guest /dev/null tool; mknod null c 1 3")
    report = run(
        """
        file { '/srv/a': ensure => absent }
        file { '/srv/b': content => 'x' }
        file { '/srv/c': ensure => link, target => '/etc', force => true }
        file { '/srv/d': content => 'x', force => true, validate_cmd => '/bin/false' }
        file { '/srv/seed': content => 'new', replace => false, mode => '0600' }
        file { '/srv/link': ensure => present, content => 'new' }
        file { '/srv/tool': owner => root, content => 'new' }
        file { '/srv/null': ensure => absent }
        file { '/srv/no/folder': ensure => file }
        """,
        code=1,
    )
    assert set(report.having("failed")) == {
        f"File[/srv/{name}]" for name in ("b", "d", "null", "no/folder")
    }
    assert "force => true" in report.resources["File[/srv/a]"]["logs"][0]["message"]
    assert "/srv/no does not exist" in report.resources["File[/srv/no/folder]"]["message"]
    assert listing("%y%m") == {
        **dict.fromkeys("abd", "d755"),
        **dict.fromkeys(["a/x", "b/x", "d/x"], "f644"),
        "c": "l777",
        "seed": "f600",
        "link": "l777",
        "tool": "f755",
        "null": "c644",
    }
    assert host.read("/srv/seed") == "mine\n"


def test_validation_sees_the_final_permissions_and_secrets_stay_hidden(run, host, listing):
    host.run("cd /srv; echo old-secret | tee bad hidden >'good one'")
    report = run(
        """
        file { '/srv/good one':
          content => Sensitive('hunter2'), mode => '0600', owner => guest,
          validate_cmd => 'stat -c "%a %U" "@@" >/srv/seen', validate_replacement => '@@',
        }
        file { '/srv/bad': content => 'swordfish', show_diff => false,
          validate_cmd => 'cat %; false' }
        file { '/srv/hidden': content => 'swordfish', show_diff => false }
        file { '/srv/loud': content => 'typo', validate_cmd => '/bin/cat %; exit 3' }
        """,
        "--diff",
        code=1,
    )
    assert host.read("/srv/seen") == "600 guest\n"
    assert host.read("/srv/bad") == "old-secret\n"
    assert "(exit 3): typo" in report.resources["File[/srv/loud]"]["message"]
    assert set(listing()) == {"good one", "bad", "hidden", "seen"}
    for secret in ("hunter2", "swordfish", "old-secret", "{sha256}"):
        assert secret not in report.outcome.stdout + report.outcome.stderr


def test_a_file_waits_for_its_owner_directory_and_source(run, listing):
    run.converge(
        """
        file { '/srv/late/file': source => '/srv/made', owner => ['nobody-here', 'bot'] }
        file { '/srv/late/other': content => 'x', owner => bot }
        exec { '/usr/sbin/useradd bot; mkdir /srv/late; echo hi >/srv/made':
          provider => shell, creates => '/srv/made' }
        """,
        STATE,
    )
    assert listing("%u", "/srv/late") == {"file": "bot", "other": "bot"}


def test_a_users_symlink_never_leads_to_anothers_file(run, host, listing):
    host.run("cd /srv; mkdir -m 700 vault; echo safe >vault/key; install -d -o guest home")
    host.run(
        "cd /srv/home; for n in a b c; do ln -s /srv/vault/key $n; done; ln -s /srv/vault d;"
        "ln -s /srv/vault e; echo x >own; ln -s own f; ln -s /srv/vault/key .a.orch-new",
        user="guest",
    )
    before = listing("%y %m %u %s", "/srv/vault")
    report = run(
        """
        File { owner => guest, mode => '0666' }
        file { '/srv/home/a': content => 'new' }
        file { '/srv/home/b': }
        file { '/srv/home/c': content => 'new', links => follow }
        file { '/srv/home/d/key': content => 'new' }
        file { '/srv/home/e': ensure => directory, recurse => true, purge => true }
        file { '/srv/home/f': content => 'followed', links => follow }
        file { '/srv/copy': source => '/srv/home/b', links => follow }
        """,
        code=1,
    )
    assert set(report.having("failed")) == {
        f"File[/srv/{name}]" for name in ("home/c", "home/d/key", "copy")
    }
    assert listing("%y %m %u %s", "/srv/vault") == before
    assert [host.read(f"/srv/home/{name}") for name in ("a", "own")] == ["new", "followed"]


def test_backups(run, host):
    host.run("cd /srv; for n in stored beside none gone; do echo $n >$n; done; chmod 600 beside")
    run(
        """
        file { '/srv/stored': content => '' }
        file { '/srv/beside': content => '', backup => '.bak' }
        file { '/srv/none': content => '', backup => false }
        file { '/srv/gone': ensure => absent }
        """
    )
    kept = host.output("find /var/lib/orch -path '*backups*'")
    names = ("stored", "beside", "none", "gone")
    digests = {name: hashlib.sha256(f"{name}\n".encode()).hexdigest() for name in names}
    assert [name for name in names if digests[name] in kept] == ["stored", "beside", "gone"]
    assert host.output("stat -c %a /srv/beside.bak; cat /srv/beside.bak") == "600\nbeside"


def test_an_ordinary_user_manages_their_own_files(orch, run, host):
    host.authorize(host.lab.key, "guest")
    host.run("usermod -p '*' guest; install -o guest -m 0 /dev/null /home/guest/locked")
    orch.use(host, ssh={"user": "guest"})
    report = run(
        """
        file { '/home/guest/locked': mode => '0600' }
        file { '/home/guest/new': content => 'x', owner => guest }
        file { '/srv/denied': content => 'x' }
        """,
        code=1,
    )
    assert report.having("changed") == ["File[/home/guest/locked]", "File[/home/guest/new]"]
    assert "Permission denied" in report.resources["File[/srv/denied]"]["message"]


def test_a_users_link_is_followed_where_only_root_can_have_made_it(run, host):
    host.run("cd /srv; mkdir release; mkdir -m 1777 sticky; install -d -m 775 -g guest shared")
    report = run(
        """['/srv', '/srv/sticky', '/srv/shared'].each |$i, $folder| {
          file { "${folder}/current": target => '/srv/release', owner => guest }
          file { "${folder}/current/${i}": content => '' }
        }""",
        code=1,
    )
    assert len(report.having("failed")) == 2
    assert host.output("ls /srv/release") == "0"


def test_content_is_validated_in_the_staging_location(run, host, listing):
    host.run("mkdir /srv/stage")
    report = run(
        """File { staging_location => '/srv/stage', validate_cmd => 'grep -q good /srv/stage/.??*' }
        file { '/srv/good': content => 'good' }
        file { '/srv/bad': content => 'bad' }""",
        code=1,
    )
    assert report.having("failed") == ["File[/srv/bad]"]
    assert listing("%m") == {"stage": "755", "good": "644"}

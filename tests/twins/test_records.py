"""cron, host, mailalias and notify."""

# Puppet puts a header on every file that it writes, and its own gaps between columns.
PLAIN = "grep -v '^# HEADER' | tr -s '\\t ' ' '"


def crontab(user, text=""):
    return f"useradd {user}\ncrontab -u {user} - <<'END'\n{text}END\n"


def jobs(*users):
    return f"for u in {' '.join(users)}; do echo $u:; crontab -u $u -l | {PLAIN}; done"


def test_cron_value_forms(twins):
    manifest = r"""
        Cron { user => 'forms', command => '/bin/true' }
        cron { 'numbers': minute => 0, hour => '05', monthday => [1, '15'], month => 12 }
        cron { 'names': weekday => ['Mon', 'friday', 7], month => ['JAN', 'March'] }
        cron { 'ranges': minute => '*/5', hour => ['1-3', '8-18/2'], weekday => '*' }
        cron { 'every': minute => [1, 2], hour => absent, month => ['*'] }
        cron { 'special': special => 'reboot', minute => absent }
        cron { 'plain': special => absent, hour => 1 }
        cron { 'settings': environment => ['A=1', 'B = "x y"', 'MAILTO=""'] }
        cron { 'no settings': environment => [] }
        cron { 'odd: name #1': command => "  date +\\%F # snø \n" }
        cron { 'target': user => undef, target => 'forms', provider => crontab }
    """
    twins(manifest, setup="useradd forms", state=jobs("forms"), code=2)


def test_cron_jobs_that_are_there(twins):
    old = (
        "MAILTO=ops\n# a remark\n\n0 5 * * * /bin/unnamed\n1 1 * * * /bin/unwanted\n"
        "2 2 * * * /bin/other-time\n"
        "# Puppet Name: kept\n7 4 * * 1 /bin/kept\n"
        "# Puppet Name: to special\n7 4 * * * /bin/a\n"
        "# Puppet Name: from special\n@daily /bin/b\n"
        "# Puppet Name: gone\nG=1\n1 2 3 4 5 /bin/gone\n"
        "# Puppet Name: settings\nA=1\nB=2\n* * * * * /bin/c\n"
        "# Puppet Name: cleared\nC=1\n* * * * * /bin/d\n"
    )
    manifest = """
        Cron { user => 'there' }
        cron { 'kept': minute => 8, weekday => absent }
        cron { 'to special': special => 'weekly' }
        cron { 'from special': special => absent, hour => 3 }
        cron { 'gone': ensure => absent }
        cron { 'settings': environment => ['B=2', 'A=1'] }
        cron { 'cleared': environment => [] }
        cron { 'same': command => '/bin/unnamed', minute => '0', hour => '5' }
        cron { 'other': command => '/bin/other-time', minute => 3 }
        cron { 'never': ensure => absent }
    """
    twins(manifest, setup=crontab("there", old), state=jobs("there"), code=2)


def test_cron_a_name_in_another_users_crontab(twins):
    setup = crontab("first", "# Puppet Name: job\n1 1 * * * /bin/job\n") + crontab("second")
    manifest = "cron { 'job': user => 'second', command => '/bin/job', minute => 1 }"
    twins(manifest, setup=setup, state=jobs("first", "second"), code=2)


def test_cron_for_a_user_who_does_not_exist(twins):
    twins("cron { 'a': user => 'nobody2', ensure => absent }", code=0)


def test_cron_settings_that_are_absent(twins):
    both = twins(
        "cron { 'a': user => 'cleared', environment => absent }",
        setup=crontab("cleared", "# Puppet Name: a\nA=1\n* * * * * /bin/a\n"),
        state=jobs("cleared"),
        code=2,
        differs="cron_core writes the word as a line, which crontab rejects",
    )
    assert "A=1" not in both.orch.state


def test_host_lines(twins):
    setup = r"""
        printf '# top\n\n192.0.2.1 moved a b # why\n192.0.2.2\tcleared x\n192.0.2.3 gone\n' >hosts
        printf 'nonsense\n192.0.2.4 main alias\n192.0.2.5 order b a\n192.0.2.6 last' >>hosts
    """
    manifest = """
        Host { target => '/srv/t/hosts' }
        host { 'moved': ip => '192.0.2.9' }
        host { 'cleared': host_aliases => [], comment => 'new' }
        host { 'gone': ensure => absent }
        host { 'alias': ensure => absent }
        host { 'order': host_aliases => ['a', 'b'] }
        host { 'six': ip => 'fe80::1%eth0', host_aliases => 'one', comment => '' }
        host { 'mapped.example.test.': ip => '::ffff:192.0.2.8', provider => parsed }
        host { 'title': name => 'under_score', ip => '0.0.0.0' }
    """
    twins(manifest, setup=setup, state=f"<hosts {PLAIN}", code=2)


def test_host_without_an_address(twins):
    manifest = "host { 'a': ensure => present, target => '/srv/t/hosts' }"
    both = twins(
        manifest,
        setup="touch hosts",
        state="cat hosts",
        code=4,
        differs="Puppet counts the attempt as a change",
    )
    assert both.puppet.state == both.orch.state == ""


def test_host_with_a_line_for_each_family(twins):
    both = twins(
        "host { 'both': ip => '192.0.2.2', target => '/srv/t/hosts' }",
        setup=r"printf '192.0.2.1 both\n::1 both\n' >hosts",
        state=f"<hosts {PLAIN}",
        code=2,
        differs="Puppet rewrites the last line of a name, whatever its family",
    )
    assert both.orch.state == "192.0.2.2 both\n::1 both"


def test_mailalias_entries(twins):
    setup = r"printf '# top\nroot: a,b\nchanged: x\ngone: y\nlist: :include: /etc/a\n' >aliases"
    manifest = """
        Mailalias { target => '/srv/t/aliases' }
        mailalias { 'root': recipient => ['a', 'b'] }
        mailalias { 'changed': recipient => ['z@example.test', '|/bin/log a,b', '/dev/null'] }
        mailalias { 'gone': ensure => absent }
        mailalias { 'list': file => '/etc/b' }
        mailalias { 'new+tag': recipient => 'one', provider => aliases }
        mailalias { 'joined': recipient => 'a, b' }
        mailalias { 'blank': ensure => absent, recipient => '' }
        mailalias { 'none': ensure => absent, recipient => [] }
    """
    twins(manifest, setup=setup, state=f"<aliases {PLAIN}", code=2)


def test_notify_takes_any_message(twins):
    manifest = """
        notify { 'list': message => [1, 'a'], withpath => true }
        notify { 'hash': message => { 'a' => 1 }, loglevel => warning }
        notify { 'blank': message => '' }
        notify { 'false': message => false }
        notify { 'title': name => 'its name' }
        notify { 'secret': message => Sensitive('hunter22') }
    """
    both = twins(manifest, code=2)
    assert "its name" in both.orch.output
    assert "hunter22" not in both.orch.output

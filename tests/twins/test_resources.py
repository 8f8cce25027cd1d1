"""Purging with `resources`. Puppet's purge of mounts or packages would wreck its host."""

from tests.twins.test_records import PLAIN, crontab, jobs


def test_users(twins):
    setup = "for u in gone kept named aliased; do useradd -m $u; done; useradd -u 7001 listed"
    manifest = """
        resources { 'user': purge => true, unless_uid => [7001] }
        user { 'kept': ; 'title': name => 'named'; 'other': alias => 'aliased' }
    """
    state = "cat /etc/passwd /etc/group; ls /home"
    twins(manifest, setup=setup, state=state, noop=True, code=2)
    twins(manifest, state=state, code=2)
    twins("resources { 'user': purge => true, unless_system_user => 7000 }", state=state, code=2)


def test_a_user_that_a_resource_needs(twins):
    both = twins(
        "resources { 'user': purge => true } file { '/srv/t/f': content => '', owner => needed }",
        setup="useradd needed",
        state="id -un needed",
        differs="Puppet removes it, although its manual says that it does not",
    )
    assert both.orch.state == "needed"


def test_entries_of_files(twins):
    setup = (
        "printf '# note\\n192.0.2.1 old\\n192.0.2.2 named other\\n192.0.2.3 titled\\n'"
        " >>/etc/hosts\n"
        "printf 'root: a\\nold: b, c\\n' >/etc/aliases\n"
        "printf 'git,g ssh-rsa AAAA\\ngit ssh-ed25519 AAAA\\nold ssh-rsa AAAA\\n'"
        " >/etc/ssh/ssh_known_hosts; echo 192.0.2.4 elsewhere >hosts"
    )
    manifest = """
        resources { [host, mailalias, sshkey, file, ssh_authorized_key]: purge => true }
        ~> exec { '/bin/touch /srv/t/refreshed': refreshonly => true }
        host { [localhost, 'web1.example.test']: ; 'titled': name => 'named' }
        host { 'new': ip => '192.0.2.5', target => '/srv/t/hosts' }
        mailalias { 'root': }
        sshkey { 'git': type => rsa, key => 'AAAA' }
    """
    state = f"ls; cat hosts /etc/hosts /etc/aliases /etc/ssh/ssh_known_hosts | {PLAIN}"
    twins(manifest, setup=setup, state=state, code=2)


def test_cron(twins):
    old = (
        "MAILTO=ops\n# a remark\n0 5 * * * /bin/unnamed\n@daily /bin/special\n"
        "# Puppet Name: kept\nA=1\n7 4 * * 1 /bin/kept\n"
        "# Puppet Name: gone\nG=1\n1 2 3 4 5 /bin/gone\n"
    )
    setup = crontab("first", old) + crontab("second", "1 1 * * * /bin/unnamed\n")
    manifest = "resources { 'cron': purge => true } cron { 'kept': user => first, minute => 7 }"
    twins(manifest, setup=setup, state=jobs("first", "second"), code=2)


def test_a_type_without_ensure(twins):
    twins("resources { 'exec': purge => true }", code=1)

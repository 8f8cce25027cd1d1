import pytest

PURGE = "ensure => directory, recurse => true, purge => true"


@pytest.fixture
def mounted(host):
    """Each folder in /srv holds a file, and a mount with a file of its own."""
    host.run(
        """set -e; mkdir -p /opt/data; echo kept >/opt/data/file; cd /srv
        for name in absent file link purged forced memory ignored declared; do
            mkdir -p "$name/sub/m p"; echo x >$name/a
            mount -n --bind /opt/data "$name/sub/m p"
        done
        mount -n -t tmpfs none 'memory/sub/m p'; echo kept >'memory/sub/m p/file'
        mkdir single top; echo x | tee single/a >single/b; mount -n --bind /opt/data/file single/b
        mount -n -t tmpfs none top; echo x >top/a"""
    )
    yield
    host.run("umount -n /srv/*/sub/m* /srv/memory/sub/m* /srv/single/b /srv/top")


@pytest.mark.usefixtures("mounted")
def test_nothing_is_removed_where_a_mount_is_in_the_way(run, listing):
    manifest = f"""
        file {{ '/srv/absent': ensure => absent, force => true }}
        file {{ '/srv/file': content => '', force => true }}
        file {{ '/srv/link': target => '/opt', force => true }}
        file {{ ['/srv/purged', '/srv/memory', '/srv/single']: {PURGE} }}
        file {{ '/srv/forced': {PURGE}, force => true }}
    """
    before = listing()
    for flags in (["--noop"], []):
        report = run(manifest, *flags, code=1)
        assert len(report.having("failed")) == 7
        assert all("is a mount point" in report.message(ref) for ref in report.resources)
    assert listing() == before

    run(
        f"""
        file {{ ['/srv/top', '/srv/declared']: {PURGE}, force => true }}
        file {{ '/srv/ignored': {PURGE}, force => true, ignore => 'm p' }}
        mount {{ '/srv/declared/sub/m p': ensure => present, device => '/opt/data',
                fstype => none, options => bind, target => '/tmp/fstab' }}
        """
    )
    assert before.keys() - listing().keys() == {"top/a", "declared/a", "ignored/a"}


def test_a_backup_suffix_keeps_a_directory(run, host, listing):
    host.run("mkdir -p /srv/d/sub; echo x >/srv/d/sub/a")
    run("file { '/srv/d': target => '/opt', force => true, backup => '.old' }")
    assert listing() == {"d": "l", "d.old": "d", "d.old/sub": "d", "d.old/sub/a": "f"}


def test_a_filebucket_with_a_path_gets_a_copy(runs):
    host = runs.host
    host.run("echo old | tee /tmp/local >/tmp/joined; echo older >/tmp/remote")
    runs("""
        filebucket { 'local': path => '/tmp/buckets/local' }
        filebucket { 'main': path => false, server => 'puppet.example.test' }
        file { '/tmp/local': ensure => absent, backup => 'local' }
        concat_file { '/tmp/joined': backup => 'local' }
        file { '/tmp/remote': content => 'new', backup => 'main' }
    """)
    assert host.output("cat /tmp/buckets/local/?/?/?/?/?/?/?/?/*/*").split() == [
        "old",
        "/tmp/local",
        "/tmp/joined",
    ]
    assert host.succeeds("grep -rx older /var/lib/orch/backups")

"""Each test holds many cases, each at a path of its own: a failed one does not stop the rest."""

LISTING = (
    "find . -mindepth 1 -printf '%p %y %m %u %g %l' "
    "'(' -type f -printf ' %n ' -exec cat {} ';' -o -true ')' -printf '\\n' | sort"
)
KINDS = {
    "nothing": ":",
    "file": "echo old >NAME; chmod 640 NAME; chown daemon NAME",
    "folder": "mkdir NAME; echo old >NAME/inner",
    "link": "echo old >NAME-end; ln -s NAME-end NAME",
    "folder_link": "mkdir NAME-end; ln -s NAME-end NAME",
    "dangling": "ln -s nowhere NAME",
    "fifo": "mkfifo NAME",
}


def over_every_kind(twins, wishes, kinds=KINDS, **options):
    cases = [
        (f"{wish}-{kind}", code, KINDS[kind]) for wish, code in wishes.items() for kind in kinds
    ]
    return twins(
        setup="echo copied >source\n" + "\n".join(make.replace("NAME", n) for n, _, make in cases),
        manifest="\n".join(f"file {{ '/srv/t/{name}': {code} }}" for name, code, _ in cases),
        state=LISTING,
        **options,
    )


def test_every_ensure_over_every_kind(twins):
    wishes = {
        "absent": "ensure => absent",
        "gone": "ensure => false, force => true",
        "present": "ensure => present",
        "filled": "ensure => present, content => new",
        "file": "ensure => file, force => true",
        "content": "content => new, force => true",
        "copy": "source => '/srv/t/source', force => true",
        "directory": "ensure => directory, mode => '0640'",
        "link": "ensure => link, target => source, force => true, owner => bin",
        "kept": "content => new, replace => false, mode => '0600'",
        "owner": "owner => bin, group => 2",
    }
    over_every_kind(twins, wishes, code=2)


def test_a_directory_needs_force(twins):
    wishes = {"content": "content => new", "link": "target => source"}
    over_every_kind(twins, wishes, ["folder"], code=4)


def test_following_links(twins):
    wishes = {"mode": "links => follow, mode => '0600', owner => bin"}
    over_every_kind(twins, wishes, ["file", "link", "folder_link"], code=2)


def test_value_forms(twins):
    twins(
        setup="""echo copied >source; echo copied >'a b'; ln -s source alias; mkdir stage
        echo old | tee suffix true hard >setuid; ln hard hard2; chmod 4755 setuid""",
        manifest="""
        file {
          '/srv/t/bare': ensure => source;
          '/srv/t/arrays': ensure => [file], content => [x], mode => ['0600'], owner => [bin, 1];
          '/srv/t/binary': content => Binary('aGk=');
          '/srv/t/short': ensure => file, mode => '44';
          '/srv/t/symbolic': ensure => directory, mode => 'g+ws,o-rx';
          '/srv/t/copied_bits': content => x, mode => 'u=rwx,g=u,o=';
          '/srv/t/slash//': ensure => directory;
          '/srv/t/linked': ensure => link, source => '/srv/t/source';
          '/srv/t/url': source => ['/srv/t/none', 'file:///srv/t/a b'];
          '/srv/t/as_link': source => '/srv/t/alias';
          '/srv/t/followed': source => '/srv/t/alias', links => follow;
          '/srv/t/source': ensure => file, checksum => md5,
            checksum_value => 'd41d8cd98f00b204e9800998ecf8427e';
          '/srv/t/staged': content => x, staging_location => '/srv/t/stage',
            validate_cmd => '/usr/bin/grep -q x @', validate_replacement => '@';
          '/srv/t/suffix': content => new, backup => '.old';
          '/srv/t/true': ensure => absent, backup => true;
          '/srv/t/hard': content => new;
          '/srv/t/setuid': content => new, checksum => md5lite;
        }""",
        state=LISTING,
        code=2,
    )


def test_trees(twins):
    twins(
        setup="""mkdir -p from/sub/deep more; echo 1 | tee from/a from/sub/b from/sub/deep/c more/a2
        ln -s a from/link; chmod 700 from/a; chown bin from/sub/b
        for to in copy purge force remote limit ignore all use modes farm aside; do
            mkdir -p $to/extra $to/sub; echo 2 | tee $to/x $to/.y $to/extra/z $to/sub/w
        done""",
        manifest="""
        file {
          default: ensure => directory, recurse => true, source => '/srv/t/from';
          '/srv/t/copy': ;
          '/srv/t/purge': purge => true;
          '/srv/t/force': purge => true, force => true;
          '/srv/t/remote': recurse => remote, mode => '0600';
          '/srv/t/limit': recurselimit => 1, owner => bin, group => daemon;
          '/srv/t/ignore': purge => true, force => true, ignore => ['.*', 'sub'];
          '/srv/t/all': source => ['/srv/t/from', '/srv/t/more'], sourceselect => all;
          '/srv/t/use': source_permissions => use;
        }
        file { '/srv/t/force/x': mode => '0600' }
        file { '/srv/t/modes': recurse => true, mode => 'go=,u+X' }
        file { '/srv/t/aside': ensure => absent, force => true, backup => '.old' }
        """,
        state=LISTING,
        code=2,
    )


def test_failures_change_nothing(twins):
    twins(
        setup="echo old | tee invalid sourceless >source",
        manifest="""
        file { '/srv/t/no/folder': content => x }
        file { '/srv/t/invalid': content => x, validate_cmd => '/bin/false %' }
        file { '/srv/t/sourceless': source => '/srv/t/none' }
        file { '/srv/t/source': owner => nosuchuser }
        """,
        state=LISTING,
        code=4,
    )


def test_a_release_link_of_the_application(twins):
    twins(
        manifest="""
        file { '/srv/t/release': ensure => directory }
        file { '/srv/t/current': target => '/srv/t/release', owner => daemon }
        file { '/srv/t/current/conf': content => x }
        """,
        state=LISTING,
        code=2,
    )


def test_a_mount_is_not_emptied(twins):
    both = twins(
        setup="mkdir -p data old/bound; touch data/file; mount --bind data old/bound",
        manifest="file { '/srv/t/old': ensure => absent, force => true }",
        state="ls data",
        code=4,
        differs="Puppet empties the mount",
    )
    assert (both.puppet.state, both.orch.state) == ("", "file")

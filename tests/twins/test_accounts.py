"""user, group, ssh_authorized_key and sshkey."""

import pytest

KEY = "type => 'ssh-rsa', key => 'AAAA'"
# Without the day of the last change of password, and the header that Puppet gives a file.
STATE = """
grep -h ^tw /etc/passwd /etc/group; grep ^tw /etc/shadow | cut -d: -f1,2,4-
find . -mindepth 1 -printf '%p %y %U %G %m\\n' | sort
find . -type f -name '*keys' | sort | xargs -r grep -hv '^# HEADER'
"""
RESET = """
for user in $(grep -o '^tw[^:]*' /etc/passwd); do userdel $user; done
for group in $(grep -o '^tw[^:]*' /etc/group); do groupdel $group; done
groupadd -g 3001 twa; groupadd -g 3002 twb
useradd -m -u 3000 -G twa -d /srv/t/home tw; install -d -o tw -g tw -m 700 home/.ssh
keys() { printf '%s\\n' "$@" | install -o tw -g tw -m 600 /dev/stdin home/.ssh/authorized_keys; }
"""
CASES = {
    "a new home": ("", "user { tw: home => '/srv/t/new', managehome => true }"),
    "a new home and uid": ("", "user { tw: home => '/srv/t/new', uid => '3100' }"),
    "a new uid and gid": ("touch home/roots", "user { tw: uid => 3100, gid => twb }"),
    "a uid in use": ("", "user { tw: uid => 1 }"),
    "a uid shared": ("", "user { tw2: uid => 3000, gid => 3001, allowdupe => true }"),
    "a choice of gids": ("", "user { tw: gid => [missing, twb, twa] }"),
    "inclusive groups": ("", "user { tw: groups => [twb, tw], membership => inclusive }"),
    "no groups": ("", "user { tw: groups => [], membership => inclusive }"),
    "a missing group": ("", "user { tw: groups => missing }"),
    "a missing shell": ("", "user { tw: shell => '/bin/missing' }"),
    "empty values": ("usermod -c x tw", "user { tw: comment => '', password => '' }"),
    "ages": (
        "",
        "user { tw: expiry => '2040-02-03', password_max_age => '-1', password_warn_days => 3 }",
    ),
    "other systems' attributes": (
        "",
        "user { tw: comment => 'é', salt => ab, iterations => 5, loginclass => a, roles => [] }",
    ),
    "a home that is there": (
        "mkdir old",
        "user { tw2: uid => 3100, gid => twa, home => '/srv/t/old', managehome => true }",
    ),
    "a home deep down": (
        "",
        "user { tw2: uid => 3100, gid => twa, home => '/srv/t/a/b', managehome => true }",
    ),
    "no ensure": ("", "user { tw2: managehome => true }"),
    "removal": ("", "user { tw: ensure => absent, managehome => true }"),
    "removal without a home": ("rm -r home", "user { tw: ensure => absent, managehome => true }"),
    "a group's new gid": ("", "group { tw: gid => '3200' }"),
    "a primary group": ("", "group { tw: ensure => absent }"),
    "a purge": (
        "keys '# note' 'ssh-rsa BBBB' 'no-pty ssh-rsa CCCC old one' 'ssh-rsa AAAA a'",
        f"user {{ tw: purge_ssh_keys => true }} ssh_authorized_key {{ a: user => tw, {KEY} }}",
    ),
    "a purge and a new home": (
        "keys 'ssh-rsa BBBB b'",
        "user { tw: home => '/srv/t/new', purge_ssh_keys => true }",
    ),
    "a purge spares a key by its target": (
        "keys 'ssh-rsa AAAA a'",
        "user { tw: purge_ssh_keys => '%h/.ssh/authorized_keys' } ssh_authorized_key "
        f"{{ a: user => root, target => '/srv/t/home/.ssh/authorized_keys', {KEY} }}",
    ),
    "options": (
        "keys 'no-pty ssh-rsa AAAA a' 'no-pty ssh-rsa AAAA b'",
        f"ssh_authorized_key {{ default: user => tw, {KEY}; a: ; "
        "b: options => ['command=\"a, b\"', restrict] }",
    ),
    "a key file that sshd ignores": (
        "keys '# note'; chmod 620 home/.ssh/*",
        f"ssh_authorized_key {{ a: user => tw, {KEY} }}",
    ),
    "the user's own link": (
        "mv home/.ssh home/real; ln -s real home/.ssh; chown -h tw home/.ssh",
        f"ssh_authorized_key {{ a: user => tw, {KEY} }}",
    ),
    "an absent key": (
        "keys 'ssh-rsa AAAA a' 'ssh-rsa BBBB b'",
        "ssh_authorized_key { a: ensure => absent, user => tw, key => '' }",
    ),
    "host keys": (
        "printf 'a,b ssh-rsa OLD\\nc ssh-dss OLD\\n' >keys",
        "sshkey { default: target => '/srv/t/keys'; 'a@rsa': key => 'AAAA x', host_aliases => [];"
        "c: type => dsa, ensure => absent; '[d]:22': type => ed25519, key => 'BBBB' }",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_same_as_puppet(twins, name):
    setup, manifest = CASES[name]
    twins(setup=RESET + setup, manifest=manifest, state=STATE)

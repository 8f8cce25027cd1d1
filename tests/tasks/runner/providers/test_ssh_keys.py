import pytest

pytestmark = pytest.mark.slow


def test_authorized_keys_are_added_changed_purged_and_removed(runs):
    host, file = runs.host, "/home/keyed/.ssh/authorized_keys"
    key = "ssh_authorized_key { 'my key': user => 'keyed', type => rsa, %s }"
    runs.converge(
        key % "key => 'AAAA'" + "user { 'keyed': ensure => present, managehome => true }",
        f"cat {file}",
    )
    assert host.output(f"stat -c '%U %a' /home/keyed/.ssh {file}") == "keyed 700\nkeyed 600"

    others = '# ssh-rsa OLD my key\ncommand="a ssh-rsa b" ssh-rsa CCCC other\nssh-rsa DDDD\n'
    host.run(f"cat >> {file}", input=others)
    changed = key % """key => 'BBBB', options => ['no-pty', 'command="a b"']"""
    runs.converge(changed, f"cat {file}")
    line = 'no-pty,command="a b" ssh-rsa BBBB my key\n'
    assert host.read(file) == line + others

    runs.converge(changed + "user { 'keyed': purge_ssh_keys => true }", f"cat {file}")
    assert host.read(file) == line + "# ssh-rsa OLD my key\n"

    runs.converge(key % "ensure => absent", f"cat {file}")
    assert host.output(f"cat {file}; stat -c %U {file}") == "# ssh-rsa OLD my key\nkeyed"


def test_a_users_symlink_is_not_followed(runs):
    runs.host.run("useradd -m linker; mkdir /root/elsewhere")
    runs.host.run("ln -s /root/elsewhere /home/linker/.ssh; chown -h linker /home/linker/.ssh")
    report = runs("ssh_authorized_key { 'k': user => linker, type => rsa, key => 'AA' }", code=None)
    assert "refusing to follow" in report.resources["Ssh_authorized_key[k]"]["message"]
    assert runs.host.output("ls -A /root/elsewhere") == ""


def test_host_keys_are_known_by_name_and_type(runs):
    file = "/etc/ssh/ssh_known_hosts"
    runs.host.write(file, "# kept\ngit,old ssh-rsa OLD note\n")
    runs.converge(
        """
        sshkey { 'git@ssh-rsa': key => 'AAAA' }
        sshkey { 'git@ssh-ed25519': key => 'BBBB', host_aliases => ['g'] }
        """,
        f"cat {file}",
    )
    assert runs.host.read(file) == "# kept\ngit,old ssh-rsa AAAA note\ngit,g ssh-ed25519 BBBB\n"
    runs.converge("sshkey { 'git': ensure => absent }", f"cat {file}")
    assert runs.host.read(file) == "# kept\n"

"""Two types, one file: no resource may erase what another wrote in the same run."""

import pytest

pytestmark = pytest.mark.slow

UNMANAGED = "# kept by hand\ndefine host {\n  host_name legacy ; do not touch\n}\n"


def objects(target, other, between=""):
    return f"""
        nagios_host {{ 'web1': address => '192.0.2.1', target => '{target}' }}
        nagios_contactgroup {{ 'admins': members => 'root', target => '{other}' }}
        {between}
        nagios_host {{ 'web2': address => '192.0.2.2', target => '{target}' }}
    """


def assert_has_everything(text):
    assert UNMANAGED in text
    lines = [line.split() for line in text.splitlines()]
    for line in (["host_name", "web1"], ["contactgroup_name", "admins"], ["host_name", "web2"]):
        assert lines.count(line) == 1


@pytest.mark.parametrize("way", ["direct", "symlink", "exec"])
def test_all_records_are_there_after_one_run(runs, way):
    path = f"/etc/{way}.cfg"
    runs.host.write(path, UNMANAGED)
    runs.host.run(f"ln -s {path} {path}.link")
    edit = f"""exec {{ 'edit': command => 'echo "# by exec" >> {path}', provider => shell,
        unless => 'grep -q "by exec" {path}', path => '/usr/bin:/bin' }}"""
    other = f"{path}.link" if way == "symlink" else path

    runs.converge(objects(path, other, edit if way == "exec" else ""), f"cat {path}")

    text = runs.host.read(path)
    assert_has_everything(text)
    assert runs.host.succeeds(f"test -L {path}.link")
    if way == "exec":
        assert text.index("admins") < text.index("# by exec") < text.index("web2")


def test_any_mix_of_types_shares_a_file(runs):
    path = "/etc/mixed.cfg"
    runs.host.write(path, UNMANAGED)
    runs.host.run(f"ln -s {path} {path}.link")
    others = f"""
        file {{ '{path}': mode => '0640' }}
        file_line {{ 'note': path => '{path}.link', line => '# by file_line' }}
        ini_setting {{ 'x': path => '{path}', section => 'extra', setting => 'x', value => '1' }}
        host {{ 'db': ip => '192.0.2.9', target => '{path}.link' }}
        mailalias {{ 'ops': recipient => 'root', target => '{path}' }}
    """

    runs.converge(objects(path, f"{path}.link", others), f"cat {path}")

    text = runs.host.read(path)
    assert_has_everything(text)
    assert {"# by file_line", "x = 1", "192.0.2.9\tdb", "ops: root"} <= set(text.splitlines())
    assert runs.host.output(f"stat -c %a {path}") == "640"


def test_a_file_that_one_resource_hides_is_shown_by_no_other(runs):
    runs.host.write("/tmp/private.conf", "token=old-secret\n")
    runs.host.run("ln -s private.conf /tmp/private.link")
    manifest = """
    file { '/tmp/private.conf': mode => '0600', show_diff => false }
    file_line { 'token': path => '/tmp/private.link', line => 'token=', match => '^token=' }
    """
    report = runs(manifest, "--diff")
    assert runs.host.read("/tmp/private.conf") == "token=\n"
    assert "old-secret" not in repr(report)

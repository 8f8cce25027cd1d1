"""Ruby types that look at, change or generate other resources, as public modules' do."""

import pytest

from tests.runs import Runs
from tests.tasks.ruby.conftest import ENTRYCTL

FILE = 'catalog.resource("File[/srv/t/%s]")'


def test_what_a_type_does_to_its_neighbours(runs):
    runs.host.remove("/usr/local/bin/entryctl")
    runs.host.run("cd /srv/t; mkdir d; touch d/stray d/joined kept")
    report = runs(
        f"""
        trouble {{
          'fills': about => File['/srv/t/given'], before => File['/srv/t/given'],
                   reading => 'resource.{FILE % "given"}[:content] = "collected"';
          'meddles': reading => 'resource.{FILE % "other"}[:content] = "lost"';
          'purges': noop => true,
                    generating => 'File.delete("/srv/t/kept") unless self[:noop]; []';
          'timid': generating => '[Puppet::Type.type(:file).new(path: "/srv/t/kept",
                                     ensure: :absent, noop: true)]';
          'asks': require => File['/usr/local/bin/entryctl'], before => Entry['a=1'],
                  generating => 'catalog.resource("Entry[a=1]").provider.exists?; []';
        }}
        entry {{ 'a=1': }}
        file {{ ['/srv/t/given', '/srv/t/other']: ensure => file }}
        file {{ '/usr/local/bin/entryctl': content => '{ENTRYCTL}', mode => '0755' }}

        concat_file {{ 'joined': path => '/srv/t/d/joined' }}
        concat_fragment {{ 'part': target => 'joined', content => 'part' }}
        file {{ '/srv/t/d': recurse => true, purge => true, mode => Deferred('strip', ['0755']) }}
        """,
        code=1,
    )
    assert report.having("failed") == ["Trouble[meddles]"]
    assert "sets 'content' of File[/srv/t/other]" in report.message("Trouble[meddles]")
    assert runs.host.read("/srv/t/given") == "collected"
    assert runs.host.exists("/srv/t/kept")
    assert runs.host.output("ls /srv/t/d") == "joined"
    purged = [change.get("resource") for change in report.resources["File[/srv/t/d]"]["changes"]]
    assert "File[/srv/t/d/stray]" in purged
    assert "File[/srv/t/d/joined]" not in purged


def test_a_parsed_file_is_read_anew_and_purged_only_where_puppet_would(runs):
    runs.host.run("cd /srv/t; printf 'a\\nb\\nstray\\nc old-word\\n' >records; echo theirs >more")
    report = runs(
        """
        record { 'a': } -> record { 'mine': target => '/srv/t/more' }
        -> exec { '/bin/sed -i /^b/d /srv/t/records': } -> record { 'b': }
        record { 'c': password => 'new-word' }
        resources { 'record': purge => true }
        """,
        code=1,
    )
    assert report.having("failed") == ["Record[c]"]
    assert "-word" not in report.outcome.stdout + report.outcome.stderr
    assert runs.host.output("cd /srv/t; cut -c1-6 records more").split() == [
        *("a", "c", "old-", "b"),
        *("theirs", "mine"),
    ]


@pytest.mark.slow
def test_a_login_that_is_not_root_on_the_oldest_python(orch, kit, lab, portable_runtime):
    host = lab.systemd_host()
    host.install_python("3.6")
    host.add_user("deploy")
    host.run("install -d -o deploy /srv/t")
    runs = Runs(orch, host)
    orch.use(host, ssh={"user": "deploy"})
    report = runs("record { $facts['kit_family'].split(' ')[0]: }")
    assert report.having("changed") == ["Record[Debian]"]
    assert host.output("stat -c %U /srv/t/records") == "deploy"

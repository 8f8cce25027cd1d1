from hypothesis import given, settings
from hypothesis import strategies as st

from tasks.runner.formats.ini import IniFile


@settings(derandomize=True, database=None, deadline=None)
@given(
    st.lists(st.sampled_from(["", "[a]", "[b]", "; k = 0", "  j=1", "k = 1", "\udcff", "# x"])),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["", "a", "b"]),
)
def test_a_setting_touches_only_its_own_lines(lines, newline, section):
    old = IniFile("".join(line + newline for line in ["# top", *lines, "[a]", "[b]"]))
    new = IniFile(old.text())
    new.assign(section, "k", "2")
    new = IniFile(new.text())
    assert new.get(section, "k") == "2"
    old.remove(section, "k")
    new.remove(section, "k")
    assert new.text() == old.text()


def test_settings_and_subsettings(runs):
    runs.host.write(
        "/tmp/a.ini", '# top\n[a]\n  ;port = 1\n  x=1\n\n[j]\nargs = "-Xmx1g -v"\n[z]\nk=1\n'
    )
    manifest = """
        Ini_setting { path => '/tmp/a.ini', section => 'a' }
        Ini_subsetting { path => '/tmp/a.ini', section => 'j', setting => 'args' }
        ini_setting { 'port': setting => 'port', value => 80 }
        ini_setting { 'x': setting => 'x', value => 'hidden-one', show_diff => false }
        ini_setting { 'z': section => 'z', setting => 'k', ensure => absent }
        ini_setting { 'no': section => 'no', setting => 'k', force_new_section_creation => false }
        ini_setting { 'idle': setting => 'idle', value => 1, refreshonly => true }
        ini_setting { 'woken': setting => 'w', value => 1, refreshonly => true,
            subscribe => Ini_setting['x'] }
        ini_setting { 'new': path => '/tmp/d/n.ini', setting => 'k',
            value => Sensitive('hidden-two'),
                      section_prefix => '<', section_suffix => '>' }
        ini_subsetting { 'heap': subsetting => '-Xmx', value => '2g' }
        ini_subsetting { 'min': subsetting => '-Xms', value => '1g',
            insert_type => 'before', insert_value => '-v' }
        exec { '/bin/mkdir /tmp/d': creates => '/tmp/d' }
    """
    assert "hidden-" not in runs(manifest, "--noop", "--diff").outcome.stdout
    runs.converge(manifest, "cat /tmp/a.ini")
    assert runs.host.read("/tmp/a.ini") == (
        "# top\n[a]\n  ;port = 1\n  port = 80\n  x=hidden-one\n  w = 1\n\n"
        '[j]\nargs = "-Xmx2g -Xms1g -v"\n[z]\n'
    )
    assert runs.host.read("/tmp/d/n.ini") == "<a>\nk = hidden-two\n"
    runs.converge(
        """['-Xm', '-v'].each |$item| {
          ini_subsetting { $item: path => '/tmp/a.ini', section => 'j', setting => 'args',
                           subsetting => $item, ensure => absent, delete_if_empty => true }
        }""",
        "cat /tmp/a.ini",
    )
    assert runs.host.read("/tmp/a.ini").endswith("w = 1\n\n[j]\n[z]\n")


def test_an_array_repeats_a_setting(runs):
    runs.host.write("/tmp/r.ini", "[a]\nmore=1\nless = 1\nless = 2\nless = 3\nnone = 1\nnone = 2")
    runs.converge(
        """{ more => [1, ' b '], less => [3], none => [], new => [x, true] }.each |$key, $value| {
          ini_setting { $key: path => '/tmp/r.ini', section => a, setting => $key, value => $value }
        }""",
        "cat /tmp/r.ini",
    )
    assert runs.host.read("/tmp/r.ini") == "[a]\nmore=1\nmore=b\nless = 3\nnew = x\nnew = true\n"

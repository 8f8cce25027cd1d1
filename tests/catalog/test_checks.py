import pytest

from orchestrator.errors import InputError
from tests.compiling import steps_of


@pytest.mark.parametrize(
    ("second_line", "expected"),
    [
        ("file { '/x': mod => '0644' }", "'mode'"),
        ("file { '/x': mode => 644 }", "'mode' must be"),
        ("file { 'x': }", "absolute path"),
        ("exec { 'ls': }", "no path is set"),
        ("exec { '/bin/ls': tries => many }", "'tries' must be a whole number, not 'many'"),
        ("exec { '/bin/ls': provider => powershell }", "not for this target"),
        ("file { 'motd': path => '/etc//motd/' }", "File[/etc/motd]"),
        ("notify { 'a': require => File['/etc/mod'] }", "File[/etc/mod]"),
        ("notify { 'a': schedule => dayly }", "Did you mean 'daily'"),
        ("schedule { 'a': range => '2 - 24' }", "'range' must be"),
        ("schedule { 'a': repeat => 2, periodmatch => number }", "'repeat' must be 1"),
        ("file { '/x': audit => [mode, colour] }", "cannot audit 'colour'"),
        ("notify { 'a': noop => maybe }", "'noop' must be"),
        ("tidy { '/tmp': matches => '*.tmp' }", "'matches' needs 'recurse'"),
        ("tidy { '/tmp': age => '1y' }", "'age' must be"),
        ("resources { 'exec': purge => true }", "exec cannot be purged"),
        ("augeas { 'a': changes => ['rm x', 'set y'] }", "line 2 of 'changes' lacks an argument"),
        ("augeas { 'a': changes => 'rm x', onlyif => 'match x == [a]' }", "quoted strings"),
        ("augeas { 'a': changes => 'rm x', lens => 'Hosts.lns' }", "both 'lens' and 'incl'"),
    ],
)
def test_a_mistake_is_refused_with_its_line(second_line, expected):
    with pytest.raises(InputError) as caught:
        steps_of("file { '/etc/motd': }\n" + second_line)
    assert caught.value.position.line == 2
    assert expected in str(caught.value)


def test_a_bad_secret_is_not_quoted():
    with pytest.raises(InputError, match="'cwd' must be") as caught:
        steps_of("exec { '/bin/ls': cwd => Sensitive('hunter22') }")
    assert "hunter22" not in str(caught.value)


def test_several_mistakes_are_reported_together():
    with pytest.raises(InputError, match=r"(?s)'tries'.*'mode'"):
        steps_of("exec { '/bin/ls': tries => x }\nfile { '/x': mode => 644 }")


def test_a_cycle_is_printed_with_its_automatic_edges():
    code = """
    class dirs { file { '/a': ensure => directory } }
    include dirs
    file { '/a/b': before => Class['dirs'] }
    notify { 'bystander': require => File['/a'] }
    """
    with pytest.raises(InputError) as caught:
        steps_of(code)
    assert "Class[Dirs] => File[/a] => File[/a/b] => Class[Dirs]" in str(caught.value)
    assert "File[/a/b] runs after File[/a] automatically" in str(caught.value)


def order(code, **options):
    return [step["title"] for step in steps_of(code, **options).steps if step["role"] == "apply"]


def test_an_automatic_edge_yields_to_an_explicit_one():
    assert order("file { ['/a/b', '/a']: }") == ["/a", "/a/b"]
    assert order("file { '/a': } file { '/a/b': before => File['/a'] }") == ["/a/b", "/a"]


def test_references_may_use_a_name_or_an_alias():
    code = """
    notify { 'last': require => [File['/etc/x/'], Notify['nick']] }
    file { 'x': path => '/etc/x' }
    notify { 'real': alias => 'nick' }
    """
    assert order(code) == ["x", "real", "last"]


def test_stages_and_defined_types_keep_puppets_order():
    code = """
    define late { notify { $title: } }
    class early { notify { 'early': } }
    late { 'late': }
    notify { 'plain': }
    stage { 'first': before => Stage['main'] }
    class { 'early': stage => 'first' }
    """
    assert order(code) == ["early", "plain", "late"]


def test_noop_on_a_class_covers_its_contents():
    code = """
    define inner { notify { 'deep': } }
    class outer { inner { 'x': } notify { 'own': noop => false } }
    class { 'outer': noop => true }
    """
    assert [step["title"] for step in steps_of(code).steps if step.get("noop")] == ["deep"]


def test_a_ruby_type_can_be_skipped_by_tag(tmp_path):
    path = tmp_path / "mine/lib/puppet/type/mine.rb"
    path.parent.mkdir(parents=True)
    path.write_text("Puppet::Type.newtype(:mine) { newparam(:name) }")
    assert order("mine { 'x': } -> notify { 'a': }", skip_tags=["mine"], modules=tmp_path) == ["a"]


def test_an_edge_between_large_classes_does_not_multiply():
    code = """
    class a { 300.each |$n| { notify { "a${n}": } } }
    class b { 300.each |$n| { notify { "b${n}": } } }
    include a, b
    Class['a'] ~> Class['b']
    """
    assert sum(len(step.get("after", ())) for step in steps_of(code).steps) == 601


def test_nagios_objects_may_share_their_alias():
    assert order("nagios_host { ['a', 'b']: alias => 'Web server' }") == ["a", "b"]


def test_purge_spares_the_files_that_other_types_write():
    code = """
    file { '/etc': ensure => directory, recurse => true, purge => true }
    yumrepo { 'mine': baseurl => 'http://mirror.example.com' }
    host { 'db': ip => '192.0.2.1' }
    """
    spared = steps_of(code).steps[0]["params"]["spared"]
    assert spared == ["/etc/hosts", "/etc/yum.repos.d/mine.repo"]

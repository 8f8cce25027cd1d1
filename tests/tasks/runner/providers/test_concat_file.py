def test_fragments_become_files(runs):
    runs.orch.write("modules/m/files/part", "module")
    manifest = """
        exec { '/tmp/c/script': creates => '/tmp/ran' }
        concat_file { 'one': path => '/tmp/c/one', tag => 't', ensure_newline => true }
        concat_fragment { 'a': target => 'one', order => 10, content => Sensitive('hidden-one') }
        concat_fragment { 'b': target => '/tmp/c/one', order => 9,
                          source => ['puppet:///modules/m/none', 'puppet:///modules/m/part'] }
        concat_fragment { 'c': tag => 't', order => 11, source => ['/tmp/none', '/tmp/local'] }
        concat_fragment { 'lost': target => 'nowhere', content => 'x' }
        concat_file { '/tmp/c/script': mode => '0755', validate_cmd => '/bin/sh -n %' }
        concat_fragment { 's': target => '/tmp/c/script', content => "#!/bin/sh\\n: > /tmp/ran\\n" }
        concat_file { '/tmp/c/json': format => 'json', force => true }
        concat_fragment { 'j1': target => '/tmp/c/json', content => '{"a": [1], "b": 1}' }
        concat_fragment { 'j2': target => '/tmp/c/json', content => '{"a": [1, 2], "b": 2}' }
        concat_file { '/tmp/c/yaml': format => 'yaml' }
        concat_fragment { 'y1': target => '/tmp/c/yaml', content => 'a: {b: 1}' }
        concat_fragment { 'y2': target => '/tmp/c/yaml', content => 'a: {c: 2}' }
        file { '/tmp/c': ensure => directory, recurse => true, purge => true }
        file { '/tmp/local': content => 'local' }
    """
    applied = runs.converge(manifest, "cat /tmp/c/*")
    assert runs.host.read("/tmp/c/one") == "module\nhidden-one\nlocal\n"
    assert runs.host.read("/tmp/c/json") == '{"a":[1,2],"b":1}'
    assert runs.host.read("/tmp/c/yaml") == "---\na:\n  b: 1\n  c: 2\n"
    assert "'nowhere' not found in the catalog" in applied.outcome.stdout

    runs.host.write("/tmp/c/one", "hidden-before\n")
    assert "hidden-" not in runs(manifest, "--tags", "t", "--diff").outcome.stdout
    assert runs.host.read("/tmp/c/one") == "module\nhidden-one\nlocal\n"
    runs.converge("concat_file { '/tmp/c/one': ensure => absent }", "ls /tmp/c")
    assert not runs.host.exists("/tmp/c/one")


def test_the_public_module_works(runs, puppet_modules):
    manifest = """
        concat { '/tmp/motd': warn => true }
        concat::fragment { 'nine': target => '/tmp/motd', order => 9, content => "9\\n" }
        concat::fragment { 'ten': target => '/tmp/motd', content => "10\\n" }
    """
    flags = ("--modulepath", str(puppet_modules))
    assert runs(manifest, *flags).having("changed") == ["Concat_file[/tmp/motd]"]
    assert runs.host.read("/tmp/motd").splitlines()[1:] == ["10", "9"]
    assert runs(manifest, *flags).having("changed") == []


def test_conflicts_are_refused_before_any_change(runs):
    for clash, said in {
        "file { '/tmp/x': content => 'x' }": "says otherwise",
        "concat_fragment { 'b': target => '/tmp/x', content => 'k: 2' }": "second value",
    }.items():
        report = runs(
            """concat_file { '/tmp/x': format => 'yaml' }
            concat_fragment { 'a': target => '/tmp/x', content => 'k: 1' }\n"""
            + clash,
            code=None,
        )
        assert said in report.error
        assert not runs.host.exists("/tmp/x")


def test_empty_files_and_shared_tags(runs):
    runs.host.run("mkdir /tmp/e; cd /tmp/e; echo old | tee none blank; : > /tmp/nothing")
    manifest = """
        concat_file { '/tmp/e/empty': create_empty_file => true }
        concat_file { ['/tmp/e/none', '/tmp/e/blank']: create_empty_file => false }
        concat_fragment { 'blank': target => '/tmp/e/blank', source => '/tmp/nothing' }
        concat_file { '/tmp/e/a_b': tag => ['_tmp_e_a_b', 'shared'], create_empty_file => false }
        concat_file { '/tmp/e/a:b': tag => ['_tmp_e_a_b', 'shared'] }
        concat_fragment { '1': target => '/tmp/e/a_b', tag => '_tmp_e_a_b', content => 'own ' }
        concat_fragment { '2': target => '/tmp/e/a_b', tag => 'shared', content => 'both' }
    """
    runs.converge(manifest, "ls /tmp/e")
    assert runs.host.output("ls /tmp/e").split() == ["a:b", "a_b", "empty"]
    assert runs.host.read("/tmp/e/a_b") == "own both"
    assert runs.host.read("/tmp/e/a:b") == "both"

STATE = "find . | LC_ALL=C sort"


def tidies(**cases):
    return "\n".join(f"tidy {{ '/srv/t/{name}': {rest} }}" for name, rest in cases.items())


def folders(cases, script):
    return f"for d in {' '.join(cases)}; do mkdir $d; (cd $d; {script}); done"


def test_what_is_selected(twins):
    cases = {
        "plain": "",
        "all": "recurse => inf",
        "one": "recurse => '1'",
        "none": "recurse => 0",
        "age": "recurse => true, age => '2days', type => mtime",
        "atime": "recurse => true, age => '1w'",
        "zero": "recurse => true, age => '0'",
        "size": "recurse => true, size => '2'",
        "either": "recurse => true, size => '2048b', age => '3h', type => mtime",
        "globs": r"recurse => 3, matches => ['*.log', '[!a-k]?d', 'a\*', '{old,new}', '[]', '[']",
        "dirs": "recurse => true, rmdirs => true",
        "whole": "recurse => 1, rmdirs => true, matches => 'sub'",
    }
    script = (
        "mkdir sub sub/deep; touch new .a.log 'a*' ab sub/x.log sub/deep/y; ln -s sub link; "
        "touch -m -d '3 days ago' old; touch -a -d '9 days ago' unread; mkfifo pipe; "
        "truncate -s 2048 large; truncate -s 2047 small"
    )
    manifest = tidies(**cases) + "tidy { ['/srv/t/missing', '/srv/t/plain/link']: }"
    manifest += "file { '/srv/t/all/new': }"
    twins(manifest, setup=folders(cases, script), state=STATE, noop=True, code=2)
    twins(manifest, state=STATE, code=2)


def test_a_refresh(twins):
    manifest = """
        Exec { refreshonly => true }
        tidy { '/srv/t/old': notify => Exec['/bin/touch /srv/t/a'] }
        tidy { '/srv/t/none': notify => Exec['/bin/touch /srv/t/b'] }
        exec { ['/bin/touch /srv/t/a', '/bin/touch /srv/t/b']: }
    """
    twins(manifest, setup="touch old", state=STATE, code=2)


def test_a_directory_that_holds_something_to_keep(twins):
    both = twins(
        "tidy { '/srv/t/d': recurse => true, rmdirs => true, age => '1d', type => mtime }",
        setup="mkdir d; touch d/young; touch -d '2 days ago' d",
        state=STATE,
        differs="Puppet removes it whole, although its manual says that it does not",
    )
    assert "young" in both.orch.state

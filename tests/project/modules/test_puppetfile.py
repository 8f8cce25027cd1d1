from pathlib import Path

import pytest

from orchestrator import InputError
from orchestrator.project.modules import settings
from orchestrator.project.modules.addresses import login_of, shown
from orchestrator.project.modules.declarations import LATEST, FromForge, FromGit, FromTarball
from orchestrator.project.modules.puppetfile import parse_puppetfile
from orchestrator.project.modules.wanted import read_wanted

NTP, TAG = FromForge("lab-ntp", "1.2.3"), FromGit("u", "v1")


def parse(text):
    return parse_puppetfile(text, Path("/p/Puppetfile"), Path("/p/modules"))


@pytest.mark.parametrize(
    ("text", "source"),
    [
        ("mod 'lab/ntp', '1.2.3'", NTP),
        ('mod "lab-ntp",\t"1.2.3" # mod "x"', NTP),
        ("mod('lab/ntp',\n  '1.2.3',\n);", NTP),
        ("mod 'lab/ntp', # why\n\n  # more\n  '1.2.3'", NTP),
        ("mod \\\n  'lab/' \\\n  'ntp', '1.2.3'", NTP),
        ("mod'lab/ntp', type: 'forge', version: '1.2.3'", NTP),
        ("=begin\nif x\n=end\nexclusion 'a/b'; mod 'lab/ntp', '1.2.3'\n__END__\nif", NTP),
        ("mod 'lab/ntp'", FromForge("lab-ntp", None)),
        ("mod 'lab/ntp', nil", FromForge("lab-ntp", None)),
        ("mod 'lab/ntp', :latest", FromForge("lab-ntp", LATEST)),
        ("mod 'ntp', :git => 'u', :tag => 'v1'", TAG),
        ("mod 'ntp',:git=>'u',:ref=>\n'v1'", TAG),
        ("mod 'lab/ntp',\n  git: 'u',\n  commit: 'v1'", TAG),
        ("mod 'ntp', {\n  'git': 'u', :\"ref\" => 'v1',\n}", TAG),
        ("mod 'ntp', type: :git, source: 'u', version: 'v1'", TAG),
        ("mod 'ntp', git: 'u#x'", FromGit("u#x")),
        ("mod 'ntp', git: 'u', branch: :main", FromGit("u", "main", is_branch=True)),
        (
            "mod 'ntp', git: 'u', branch: :control_branch, default_branch: 'main'",
            FromGit("u", None, "main", True, True),
        ),
        (
            f"mod 'ntp', type: 'tarball', source: 'u', version: '{'a' * 64}'",
            FromTarball("u", "a" * 64),
        ),
        ("mod 'ntp', :local => true", None),
        ("mod 'lab/ntp', type: 'local'", None),
    ],
)
def test_the_forms_that_people_write(text, source):
    (module,) = parse(text).modules
    assert (module.folder, module.source) == (Path("/p/modules/ntp"), source)


def test_moduledir_holds_for_what_follows_and_install_path_for_one_module():
    text = "mod 'a/a'\nmoduledir 'x/y'\nmod 'a/b', exclude_spec: false\n"
    modules = parse(text + "mod 'c', git: 'u', install_path: ''").modules
    assert [(str(it.folder), it.without_spec) for it in modules] == [
        ("/p/modules/a", True),
        ("/p/x/y/b", False),
        ("/p/c", False),
    ]


def test_a_file_from_windows(tmp_path):
    (tmp_path / "Puppetfile").write_bytes(b"\xef\xbb\xbfmod 'lab/ntp', \\\r\n '1.2.3'\r\n")
    assert read_wanted(tmp_path).parse().modules[0].source == NTP


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("if ENV['X']", "'if' is Ruby"),
        ("version = '1.0.0'", "'version' is Ruby"),
        ("%w[a b].each { |m| mod m }", "'%' is Ruby"),
        ("mod 'a/b', '1.0.0' unless x", "'unless' is Ruby"),
        ("mod 'b', git: \"#{base}/b\"", "'#{' in double quotes is Ruby"),
        ("mod 'b', git: 'u' + 'v'", "'+' is Ruby"),
        ("moduledir File.join('a')", "'File' is Ruby"),
        ("mod 'b', svn: 'u', rev: '1'", "'svn' source"),
        ("mod 'b', type: 'svn', source: 'u'", "'svn' source"),
        ("mod 'a/b', :path => '../b'", "'path' source"),
        ("mod 'a/b', '>= 1.0'", "must be exact"),
        ("mod 'b', git: 'u', tag: 1.0", "1.0 must be in quotes"),
        ("mod 'b', git: 'u', brnach: 'x'", "Did you mean 'branch'"),
        ("mod 'b', git: 'u' tag: 'x'", "comma is missing"),
        ("mod 'b', git: 'u', tag: ''", "must not be empty"),
        ("mod 'b', 'git' => 'u'", "must be a symbol"),
        ("mod 'b', '1.0.0', git: 'u'", "either a version or options"),
        ("mod 'b'", "has no owner"),
        ("mod '../b', git: 'u'", "must be 'name' or"),
        ("mod 'b', git: 'u', install_path: '../p2'", "leads out of"),
        ("mod 'b', git: 'u', install_path: 'modules/ntp/x'", "inside 'ntp'"),
        ("mod 'other-ntp'", "already declared at line 1"),
        ("mod 'a/b',", "not complete"),
        ("mod 'a/b", "never closed"),
    ],
)
def test_what_is_refused_at_its_line(line, message):
    with pytest.raises(InputError) as error:
        parse(f"mod 'lab/ntp'\n{line}\n")
    assert error.value.position.line == 2
    assert message in str(error.value)


def test_what_r10k_passes_over_is_a_warning():
    puppetfile = parse("mod 'a', git: 'u', branch: 'b', tag: 'v1', shallow: true")
    assert puppetfile.modules[0].source == TAG
    assert [":shallow" in puppetfile.warnings[0], "last one" in puppetfile.warnings[1]] == [
        True
    ] * 2


@pytest.mark.parametrize(
    ("url", "login", "rest"),
    [
        ("https://me:p%40ss@h.test/a@b", ("me", "p@ss"), "https://h.test/a@b"),
        ("https://token@h.test/a?sig=1", ("token", ""), "https://h.test/a"),
        ("https://me:p@ss@h.test:81/a", ("me", "p@ss"), "https://h.test:81/a"),
        ("https://me:a/b@h.test/a", ("me", "a/b"), "https://h.test/a"),
        ("http://h.test:81/a@b", None, "http://h.test:81/a@b"),
        ("ssh://git:pass@h.test/a", None, "ssh://git@h.test/a"),
        ("git@h.test:a/b", None, "git@h.test:a/b"),
    ],
)
def test_logins_are_told_from_addresses(url, login, rest):
    assert (login_of(url), shown(url)) == (login, rest)


def test_which_forge_is_meant_and_whether_it_gets_the_token(monkeypatch):
    public = "https://forgeapi.maker.test"
    monkeypatch.setattr(settings, "PUBLIC_FORGE", public)
    monkeypatch.delenv("ORCH_FORGE_URL", raising=False)
    plain, own = (settings.InstallSettings(forge, "t") for forge in (None, "http://own.test/"))
    for line in (None, "http://forge.makerlabs.test", "forge.maker.test/"):
        assert plain.choose_forge(line) == (public, "t")
    assert plain.choose_forge("http://theirs.test") == ("http://theirs.test", None)
    assert own.choose_forge("http://theirs.test") == ("http://own.test", "t")
    monkeypatch.setenv("ORCH_FORGE_URL", "http://mirror.test")
    assert own.choose_forge(None) == ("http://mirror.test", None)

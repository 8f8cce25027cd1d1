import pytest

from tests.runs import apply, converge

pytestmark = pytest.mark.slow

VENDOR = """\
# Written by the vendor
[first]
name = First
baseurl = http://old.invalid/a
          http://old.invalid/b
enabled = 1
exclude = kernel*
password = old-secret
unknown = kept

# The second one
[second]
baseurl=http://me:url-secret@old.invalid/
password=second-secret
"""


def test_sections_are_edited_where_they_are(orch, shared_host):
    host, path = shared_host, "/etc/yum.repos.d/vendor.repo"
    host.write(path, VENDOR, 0o644)
    manifest = """
        yumrepo { 'first':
          baseurl  => ['http://new.invalid/$basearch', 'http://new.invalid/2'],
          enabled  => true,
          exclude  => absent,
          password => 'new-secret',
          priority => 5,
        }
        yumrepo { 'second': ensure => absent }
        yumrepo { 'fresh': descr => 'Fresh', baseurl => 'file:///srv', gpgcheck => false }
    """
    preview = apply(orch, host, manifest, "--noop", "--diff")
    assert host.read(path) == VENDOR
    assert "-exclude = kernel*" in preview.resources["Yumrepo[first]"]["changes"][0]["diff"]
    host.run(f"chmod 600 {path}")
    report = converge(orch, host, manifest, "--diff")
    assert "secret" not in repr(preview.outcome) + repr(report.outcome)
    changed = [attribute for attribute, _, _ in report.changes("Yumrepo[first]")]
    assert changed == ["baseurl", "exclude", "priority", "password"]
    assert host.read(path) == (
        "# Written by the vendor\n[first]\nname = First\n"
        "baseurl = http://new.invalid/$basearch\n          http://new.invalid/2\n"
        "enabled = 1\npassword = new-secret\nunknown = kept\npriority=5\n\n# The second one\n"
    )
    assert host.output(f"stat -c %a {path}") == "600"
    fresh = "/etc/yum.repos.d/fresh.repo"
    assert host.read(fresh) == "[fresh]\nname=Fresh\nbaseurl=file:///srv\ngpgcheck=False\n"

    converge(orch, host, "yumrepo { 'fresh': ensure => absent }")
    assert not host.exists(fresh)


def test_reposdir_and_the_main_file_are_searched(orch, host):
    host.install_python("3.6")
    host.write("/etc/dnf/dnf.conf", "[main]\nreposdir=/srv/a, /srv/b\n[inline]\nenabled=1\n")
    host.write("/srv/b/any.repo", "[moved]\nenabled=1\n")
    converge(orch, host, "yumrepo { ['inline', 'moved', 'new']: enabled => 0 }")
    assert host.read("/etc/dnf/dnf.conf").endswith("[inline]\nenabled=0\n")
    assert host.read("/srv/b/any.repo") == "[moved]\nenabled=0\n"
    assert host.read("/srv/b/new.repo") == "[new]\nenabled=0\n"


def test_a_target_takes_the_section_from_its_old_file(orch, shared_host):
    host, old = shared_host, "/etc/yum.repos.d/old.repo"
    host.write(old, "[a]\nenabled=1\npassword=kept\n\n[b]\nenabled=1\n", 0o600)
    converge(orch, host, "yumrepo { 'a': target => 'moved', enabled => 0, gpgkey => '' }")
    assert host.read(old) == "[b]\nenabled=1\n"
    assert host.read("/etc/yum.repos.d/moved.repo") == "[a]\nenabled=0\npassword=kept\ngpgkey=\n"
    assert host.output("stat -c %a /etc/yum.repos.d/moved.repo") == "600"


def test_dnf_5_follows_the_resource_and_not_an_override(orch, lab, sid_host):
    host, repo, folder = sid_host, lab.rpm_repo(), "/etc/dnf/repos.override.d"
    repo.add("tool")
    host.write(f"{folder}/99-config_manager.repo", "[app]\nenabled=0\ncost=5\n")
    manifest = f"""
        yumrepo {{ 'app': baseurl => '{repo.url}', enabled => true, gpgcheck => false }}
        -> package {{ 'tool': provider => dnf }}
    """
    converge(orch, host, manifest)
    assert host.succeeds("rpm -q tool")
    assert host.read(f"{folder}/99-config_manager.repo") == "[app]\ncost=5\n"

    host.write(f"{folder}/all.repo", "[*]\nenabled=0\n")
    assert f"[*] in {folder}/all.repo" in apply(orch, host, manifest, code=1).message(
        "Yumrepo[app]"
    )


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        ("'../x': enabled => 1", "must be a repository id"),
        ("'x': baseurl => 'example.invalid/el9'", "one or more URLs"),
        ("'x': descr => \"one\\ngpgcheck=0\"", "one line"),
    ],
)
def test_bad_values_are_refused(orch, shared_host, body, complaint):
    orch.use(shared_host)
    outcome = orch("run", "-e", f"yumrepo {{ {body} }}", "-t", "web1")
    assert outcome.code != 0
    assert complaint in " ".join(repr(outcome).split())

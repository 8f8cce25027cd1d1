import pytest

STATE = "find /srv -printf '%p %y %m %u %g %l %s %C@\\n'"


def plant(host, *paths):
    for path in paths:
        host.write(f"/srv/{path}", f"{path}\n")


def test_a_modules_tree_is_copied_and_the_rest_purged(orch, run, host, listing):
    for path in ("a/top", "a/sub/deep", "a/skip.swp", "a/own", "b/top", "b/sub/extra"):
        orch.write(f"modules/m/files/{path}", path)
    (orch.project / "modules/m/files/a/link").symlink_to("top")
    plant(host, "t/stale", "t/old/stale", "t/held/mine", "t/held/stale", "t/hid/x.swp", "out/x")
    plant(host, "t/aliased", "t/apart/stale")
    host.run("ln -s /srv/out /srv/t/exit; ln -s t /srv/alias")
    run.converge(
        """
        file { '/srv/t':
          source => ['puppet:///modules/m/a', 'puppet:///modules/m/no', 'puppet:///modules/m/b'],
          sourceselect => all, recurse => true, purge => true, force => true,
          ignore => '*.swp', mode => '0640', owner => guest,
        }
        file { '/srv/t/own': content => 'own' }
        file { ['/srv/t/held/mine', '/srv/alias/aliased']: ensure => file }
        file { '/srv/t/apart': ensure => directory }
        """,
        STATE,
    )
    assert listing("%y%m %u", "/srv/t") == {
        **dict.fromkeys(["top", "sub/deep", "sub/extra"], "f640 guest"),
        **dict.fromkeys(["own", "held/mine", "hid/x.swp", "aliased", "apart/stale"], "f644 root"),
        **dict.fromkeys(["held", "hid", "apart"], "d755 root"),
        "sub": "d750 guest",
        "link": "l777 guest",
    }
    assert host.read("/srv/t/top") == "a/top"
    assert host.exists("/srv/out/x")


@pytest.mark.slow
def test_how_far_recursion_goes(run, host, listing):
    plant(host, "src/f", "src/d/g", "remote/local", "limit/f", "limit/d/f", "soft/d/f")
    plant(host, "many/1", "many/2", "modes/d/f")
    host.run("chmod 700 /srv/src/f; chown guest /srv/src/f")
    manifest = """
        file { '/srv/remote': source => 'file:///srv/src', recurse => remote, purge => true,
          source_permissions => use }
        file { '/srv/limit': recurse => true, purge => true, recurselimit => 1 }
        file { '/srv/soft': ensure => directory, recurse => true, purge => true }
        file { '/srv/flat': source => '/srv/src' }
        file { '/srv/farm': ensure => link, target => '/srv/src', recurse => true }
        file { '/srv/modes': recurse => true, mode => 'go=,g+rX' }
    """
    run.converge(manifest, STATE)
    assert listing("%m %u", "/srv/remote") == {
        "f": "700 guest",
        "d": "755 root",
        **dict.fromkeys(["d/g", "local"], "644 root"),
    }
    assert listing("%y", "/srv/limit") == {"d": "d", "d/f": "f"}
    assert listing("%y", "/srv/soft") == {"d": "d"}
    assert listing("%y", "/srv/flat") == {}
    assert listing("%l", "/srv/farm") == {"f": "/srv/src/f", "d": "", "d/g": "/srv/src/d/g"}
    assert listing("%m", "/srv/modes") == {"d": "750", "d/f": "640"}

    report = run("file { '/srv/many': recurse => true, purge => true, max_files => 1 }", code=1)
    assert "max_files" in report.resources["File[/srv/many]"]["message"]
    assert set(listing("%y", "/srv/many")) == {"1", "2"}


def test_purge_spares_what_other_types_edit(run, host, listing):
    host.write("/etc/yum.repos.d/stale.repo", "[stale]\n")
    run.converge(
        """
        yumrepo { 'kept': baseurl => 'file:///srv' }
        yumrepo { 'named': baseurl => 'file:///srv', target => '/etc/yum.repos.d/other.repo' }
        file { '/etc/yum.repos.d': ensure => directory, recurse => true, purge => true }
        """,
        "ls /etc/yum.repos.d",
    )
    assert set(listing("%y", "/etc/yum.repos.d")) == {"kept.repo", "other.repo"}

"""Finding Puppet's libraries in folders and packages."""

import subprocess

import pytest

from orchestrator.runtime.basics import NoRuntimeError
from orchestrator.runtime.libraries import pick_libraries
from orchestrator.runtime.sources import given_tree
from tests.lab import require

TOP = "opt/puppetlabs/puppet"
GEMS = f"{TOP}/lib/ruby/gems/3.2.0/gems"
ALL_IN_ONE = {
    f"{TOP}/lib/ruby/vendor_ruby/puppet.rb": "puppet",
    f"{TOP}/lib/ruby/vendor_ruby/puppet/version.rb": "  PUPPETVERSION = '8.10.0'",
    f"{TOP}/lib/ruby/vendor_ruby/puppet/functions/scanf.rb": "a function",
    f"{TOP}/lib/ruby/vendor_ruby/facter/framework/core/file_loader.rb": "facter",
    f"{TOP}/lib/ruby/vendor_ruby/augeas.rb": "needs a C extension",
    f"{TOP}/lib/ruby/vendor_gems/gems/puppet-resource_api-1.9.0/lib/puppet/resource_api.rb": "api",
    f"{GEMS}/concurrent-ruby-1.2.3/lib/concurrent-ruby/concurrent/version.rb": "concurrent",
    f"{GEMS}/deep_merge-1.2.2/lib/deep_merge/core.rb": "same",
    f"{GEMS}/semantic_puppet-1.1.0/lib/semantic_puppet/version_range.rb": "same",
    f"{GEMS}/hocon-1.9.0/lib/hocon/config_factory.rb": "older",
    f"{GEMS}/hocon-1.10.0/lib/hocon/config_factory.rb": "newer",
    f"{GEMS}/bolt-4.0.0/modules/zfs_core/metadata.json": '{"name": "puppetlabs-zfs_core"}',
    f"{GEMS}/bolt-4.0.0/modules/own_core/metadata.json": '{"name": "someone-own_core"}',
    f"{TOP}/vendor_modules/selinux_core/lib/puppet/type/selboolean.rb": "type",
    f"{TOP}/vendor_modules/selinux_core/README.md": "not needed",
}


@pytest.fixture
def tree(tmp_path):
    for name, text in ALL_IN_ONE.items():
        (tmp_path / "tree" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "tree" / name).write_text(text)
    (tmp_path / "tree" / TOP / "loop").symlink_to("..")
    return tmp_path / "tree"


def as_deb(tree, compression):
    require("dpkg-deb")
    (tree / "DEBIAN").mkdir(0o755)
    fields = "Package: agent\nVersion: 1\nArchitecture: all\nMaintainer: m\nDescription: d\n"
    (tree / "DEBIAN/control").write_text(fields)
    subprocess.run(["dpkg-deb", f"-Z{compression}", "-b", tree, tree.parent / "a.deb"], check=True)
    return tree.parent / "a.deb"


def as_rpm(tree, compression):
    require("rpmbuild")
    twin = tree / GEMS / "deep_merge-1.2.2/lib/deep_merge/core.rb"
    twin.unlink()
    twin.hardlink_to(tree / GEMS / "semantic_puppet-1.1.0/lib/semantic_puppet/version_range.rb")
    (tree.parent / "spec").write_text(
        "Name: agent\nVersion: 1\nRelease: 1\nSummary: s\nLicense: l\nBuildArch: noarch\n"
        f"AutoReqProv: no\n%description\nd\n%install\ncp -a {tree}/opt %buildroot/\n%files\n/opt\n"
    )
    settings = [f"_binary_payload {compression}", f"_topdir {tree.parent}", "__os_install_post :"]
    settings.append(f"_dbpath {tree.parent}/db")
    defines = [f"--define={each}" for each in settings]
    subprocess.run(["rpmbuild", "--quiet", *defines, "-bb", tree.parent / "spec"], check=True)
    return tree.parent / "RPMS/noarch"


@pytest.mark.parametrize(
    ("package", "compression"),
    [(None, None), (as_deb, "xz"), (as_deb, "zstd"), (as_rpm, "w1.gzdio"), (as_rpm, "w1.zstdio")],
)
def test_an_agent_gives_the_same_libraries_in_any_form(tree, package, compression):
    source = package(tree, compression) if package else tree

    libraries = pick_libraries(given_tree([source]), "there")

    assert (libraries.name, libraries.modules) == ("Puppet 8.10.0", ["selinux_core", "zfs_core"])
    files = {name.removeprefix("lib/ruby/vendor_ruby/"): it for name, it in libraries.files.items()}
    assert files == {
        "puppet.rb": b"puppet",
        "puppet/version.rb": b"  PUPPETVERSION = '8.10.0'",
        "puppet/functions/scanf.rb": b"a function",
        "puppet/resource_api.rb": b"api",
        "facter/framework/core/file_loader.rb": b"facter",
        "concurrent/version.rb": b"concurrent",
        "deep_merge/core.rb": b"same",
        "semantic_puppet/version_range.rb": b"same",
        "hocon/config_factory.rb": b"newer",
        "modules/zfs_core/metadata.json": b'{"name": "puppetlabs-zfs_core"}',
        "modules/selinux_core/lib/puppet/type/selboolean.rb": b"type",
    }


def test_what_is_missing_or_too_old_is_named(tree):
    (tree / TOP / "lib/ruby/vendor_ruby/puppet/version.rb").write_text("PUPPETVERSION = '6.28.0'")
    with pytest.raises(NoRuntimeError, match=r"Puppet 6\.28\.0, and it takes 7 or later"):
        pick_libraries(given_tree([tree]), "there")

    next(tree.rglob("resource_api.rb")).unlink()
    with pytest.raises(NoRuntimeError, match=r"missing from there: puppet-resource_api\."):
        pick_libraries(given_tree([tree]), "there")

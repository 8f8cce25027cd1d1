import os
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

SOURCE = """
rm -f /etc/gitconfig; git config --system user.name T; git config --system user.email t@example.com
git config --system protocol.file.allow always
git init -q -b main lib; git -C lib commit -q --allow-empty -m lib
git init -q -b main src; cd src; mkdir d; seq 9 >f; echo d >d/d; git add .; git commit -qm 1
git tag -am v1 v1; git checkout -qb dev; git submodule -q add /srv/t/lib lib; git commit -qm dev
git checkout -q main; rm -rf lib
sed -i 1s/1/one/ f; echo new >new; git add .; git commit -qm 2
"""
STATE = """
git config --system safe.directory; cd r || exit; git="git -c safe.directory=*"
$git log -1 --format=%s; $git symbolic-ref -q HEAD; $git remote -v; $git status -s
$git config --get-regexp 'core.bare|mirror|hookspath'
[ -e HEAD ] || { find . -name .git -prune -o -printf '%p %u %m\\n' | sort; cat f; }
"""
CLONE = "git clone -q src r; git -C r remote set-url origin /srv/t/src"
BEHIND = f"{CLONE}; git -C r reset -q --hard v1"
AT_TAG = f"{CLONE}; git -C r checkout -q v1"
BARE = "git clone -q --bare /srv/t/src r"
CASES = {
    "clone": ("", "ensure => present"),
    "empty folder": ("mkdir -m 750 r", "ensure => latest, revision => main"),
    "tag": ("", "ensure => present, revision => v1, owner => daemon"),
    "branch with a submodule": ("", "ensure => present, revision => dev, umask => '027'"),
    "no submodules": ("", "ensure => present, branch => dev, submodules => false"),
    "present stays": (BEHIND, "ensure => present, revision => main"),
    "latest follows": (f"{BEHIND}; echo x >r/f; echo x >r/new; echo x >r/o", "ensure => latest"),
    "edits alone": (f"{CLONE}; echo x >r/f", "ensure => latest"),
    "a remote's branch": (AT_TAG, "ensure => latest, revision => 'origin/main'"),
    "latest off a branch": (AT_TAG, "ensure => latest"),
    "a moved tag": (f"{AT_TAG}; git -C src tag -f v1", "ensure => latest, revision => v1"),
    "present on a moved tag": (
        f"{AT_TAG}; git -C src tag -f v1",
        "ensure => present, revision => v1",
    ),
    "kept edits": (
        f"{CLONE}; echo x >>r/f",
        "ensure => present, revision => v1, keep_local_changes => true",
    ),
    "no such revision": (CLONE, "ensure => present, revision => nothing"),
    "other files": ("mkdir r; touch r/x", "ensure => present"),
    "other files, forced": ("mkdir r; touch r/x", "ensure => present, force => true"),
    "another source": ("git clone -q /srv/t/lib r", "ensure => present"),
    "another source, forced": ("git clone -q /srv/t/lib r", "ensure => present, force => true"),
    "absent": (f"{CLONE}; touch r/x", "ensure => absent"),
    "absent, no repository": ("mkdir r; touch r/f", "ensure => absent"),
    "mirror": ("", "ensure => mirror"),
    "to bare": (CLONE, "ensure => bare"),
    "to mirror": (BARE, "ensure => mirror"),
    "from bare": (BARE, "ensure => present"),
    "skip_hooks": (CLONE, "ensure => present, skip_hooks => true"),
    "safe_directory": ("", "ensure => present, owner => daemon, safe_directory => true"),
    "not for git": ("", "ensure => present, conflict => mine, basic_auth_username => a"),
}


@pytest.fixture(autouse=True)
def source(twins):
    twins.run(SOURCE)


# Debian's vcsrepo is many releases behind: it lacks these attributes, or behaves otherwise.
NEED_A_CURRENT_MODULE = {
    *("branch with a submodule", "latest follows", "a moved tag", "present on a moved tag"),
    *("kept edits", "absent, no repository", "mirror", "to bare", "to mirror"),
    *("skip_hooks", "safe_directory"),
}


@pytest.fixture(autouse=True)
def _module(twins, request):
    if folder := os.environ.get("ORCH_TEST_VCSREPO"):
        twins.add_module(Path(folder), "vcsrepo")
    elif request.node.callspec.id in NEED_A_CURRENT_MODULE:
        pytest.skip("set ORCH_TEST_VCSREPO to a checkout of a current puppetlabs-vcsrepo")


@pytest.mark.parametrize(("setup", "attributes"), CASES.values(), ids=CASES)
def test_as_in_puppet(twins, setup, attributes):
    manifest = f"vcsrepo {{ '/srv/t/r': provider => git, source => '/srv/t/src', {attributes} }}"
    stays = "tag -f" in setup and "ensure => present" in attributes
    differs = "Puppet follows a tag that has moved, and orch does so only for latest"
    twins(manifest, setup=setup, state=STATE, differs=differs if stays else None)

import pytest

from orchestrator.catalog.spec import CatalogError
from tests.compiling import steps_of


@pytest.mark.parametrize(
    ("code", "complaint"),
    [
        ("file { 'C:/a:stream': }", "cannot have a name that holds"),
        ("file { 'C:/a./b': }", "ends in a dot"),
        ("file { 'C:/nul.txt': }", "device"),
        ("file { '//server': }", "a server and a share"),
        ("file { '//./pipe/a': }", "a server and a share"),
        ("file { 'C:/a': target => 'C:/b' }", "'ensure => link'"),
        ("file { 'C:/a': mode => 'u+x' }", "symbolic 'mode'"),
        ("file { 'C:/a': group => 0 }", "a number as 'group'"),
        ("file { 'C:/a': seltype => 'etc_t' }", "'seltype' on Windows"),
        ("file { 'C:/a': source => '/etc/a' }", "a drive or a share"),
        ("file { 'C:/a': source => 'puppet:///modules/m/cases', recurse => true }", "only in case"),
        ("file { 'C:/a': source => 'puppet:///modules/m/link' }", "symlink"),
        ("concat_file { 'C:/a': mode => '4755' }", "setuid"),
        ("file_line { 'a': path => 'C:/a', line => 'a', encoding => 'utf-32' }", "'utf-32'"),
        ("ini_setting { 'a': path => 'C:/*.ini', setting => 'a' }", "cannot have a name"),
        ("host { 'a': target => '/etc/hosts' }", "target must begin with a drive"),
    ],
)
def test_what_windows_cannot_do_is_refused(tmp_path, code, complaint):
    files = tmp_path / "m/files"
    for name in ("a", "A"):
        (files / "cases" / name).mkdir(parents=True)
    (files / "link").symlink_to("cases")
    with pytest.raises(CatalogError, match=complaint):
        steps_of(code, modules=tmp_path, platform="windows")


def test_a_share_is_a_path_with_either_slash():
    with pytest.raises(CatalogError, match="manages the same thing"):
        steps_of(r"file { ['\\\\Server\Share\A', '//server/share/a']: }", platform="windows")

import pytest

from orchestrator.errors import InputError
from tests.compiling import steps_of


def applied(code, **options):
    return [step for step in steps_of(code, platform="windows", **options).steps if "type" in step]


@pytest.mark.parametrize(
    ("platform", "code", "message"),
    [
        ("posix", "service { a: enable => delayed }", "not 'delayed'"),
        ("posix", "package { a: provider => windows }", "not 'windows'"),
        ("posix", "package { a: source => 'puppet:///modules/a/a.msi' }", "'source' must be"),
        ("posix", r"registry_key { 'HKLM\a': }", "'registry_key' on Linux"),
        ("windows", "service { a: enable => mask }", "on Windows, 'enable' .* not 'mask'"),
        ("windows", "service { a: start => 'x' }", "'start' on Windows"),
        ("windows", "service { ['a', 'A']: }", "the same thing"),
        ("windows", "package { a: ensure => latest }", "not 'latest'"),
        ("windows", "package { a: ensure => '>=1' }", "exact version"),
        ("posix", "package { a: provider => chocolatey }", "not 'chocolatey'"),
        ("windows", "package { '-a': provider => chocolatey }", "a package's id"),
        ("windows", "package { a: provider => chocolatey, ensure => purged }", "not 'purged'"),
        ("windows", "service { a: logonpassword => 'x' }", "needs 'logonaccount'"),
        ("windows", "file { 'C:/a': source_permissions => use }", "must be `ignore`"),
        ("windows", "user { a: gid => 'Users' }", "'gid'"),
        ("windows", "user { a: uid => 1000 }", "must be a SID"),
        ("windows", "user { 'a/b': }", "must be a name"),
        ("windows", r"user { ['a', '.\A']: }", "the same thing"),
        ("posix", r"user { a: home => 'C:\a' }", "an absolute path"),
        ("posix", "reboot { a: }", "'reboot' on Linux"),
        ("windows", "reboot { a: onlyif => tired }", "not 'tired'"),
        ("windows", "reboot { a: onlyif => reboot_required, unless => reboot_required }", "both"),
        ("windows", "windows_env { a: ensure => absent }", "'value' is required"),
        ("windows", "windows_env { 'A=1': ; 'a=2': mergemode => clobber }", "clobbers"),
        (
            "windows",
            "windows_env { 'A=1': type => 'REG_SZ'; 'A=2': type => 'REG_EXPAND_SZ' }",
            "another type",
        ),
        ("windows", "package { a: mark => hold }", "'mark' on Windows"),
        ("windows", "package { a: reinstall_on_refresh => true }", "must be `false`"),
        ("windows", "package { a: source => 'C:/a.zip' }", "'source' must be"),
        ("windows", "package { a: source => 'puppet:///modules/a/a.msi' }", "not found"),
        ("windows", "package { a: install_options => {'REBOOT' => 'F'} }", "a reboot"),
        ("windows", "package { a: uninstall_options => '/forcerestart' }", "a reboot"),
        ("windows", r"registry_key { 'HKCU\a': }", "under `HKLM`"),
        ("windows", "registry_key { 'HKLM': ensure => absent }", "root key"),
        ("windows", r"registry_key { ['HKLM\a', 'hkey_local_machine\A']: }", "the same thing"),
        ("windows", r"registry_value { ['HKLM\a\b', 'HKLM\A\\\B']: }", "the same thing"),
        ("windows", r"registry_value { 'HKLM\a\b': type => dword }", "32 bits"),
        ("windows", r"registry_value { 'HKLM\a\b': type => dword, data => 1 << 32 }", "32 bits"),
        ("windows", r"registry_value { 'HKLM\a\b': type => binary, data => 'abc' }", "pairs"),
        ("windows", r"registry_value { 'HKLM\a\b': type => array, data => [''] }", "not empty"),
        ("windows", r"registry_value { 'HKLM\a\b': data => [a, b] }", "one string"),
        (
            "windows",
            r"registry_key { 'HKLM\a': ensure => absent } registry_value { 'HKLM\a\b\c': }",
            "which is absent",
        ),
    ],
)
def test_what_a_platform_lacks_is_refused(platform, code, message):
    with pytest.raises(InputError, match=message):
        steps_of(code, platform=platform)


@pytest.mark.parametrize(
    ("kind", "data", "sent"),
    [
        ("dword", "-1", "4294967295"),
        ("dword", "'010'", "8"),
        ("qword", "['0x10']", "16"),
        ("dword", "-4294967295", "1"),
        ("dword", "'0d19'", "19"),
        ("dword", "'0b1_1'", "3"),
        ("dword", "2.0", "2"),
        ("binary", "1", "01"),
        ("binary", "'C A f e'", "ca fe"),
        ("binary", "Binary('yv4=')", "ca fe"),
        ("string", "5", "5"),
    ],
)
def test_registry_data_has_one_form(kind, data, sent):
    [step] = applied(rf"registry_value {{ 'HKLM\a\b': type => {kind}, data => {data} }}")
    assert step["params"]["data"] == sent


def test_a_package_comes_after_the_file_that_is_its_source():
    steps = applied(r"package { a: source => 'c:\A.msi' } file { 'C:/a.msi': content => '' }")
    assert [step["type"] for step in steps] == ["file", "package"]


def test_an_installer_is_not_fetched_ahead_and_its_secrets_are_known(tmp_path):
    (tmp_path / "a/files").mkdir(parents=True)
    (tmp_path / "a/files/a.msi").write_text("installer")
    code = """package { a:
      source => 'puppet:///modules/a/a.msi', install_options => [Sensitive('KEY=hunter22'), 'A=b'],
    }"""
    steps = steps_of(code, platform="windows", modules=tmp_path)
    assert steps.payload.expected == []
    assert steps.secrets.text("KEY=hunter22 hunter22 A=b") == "[redacted] [redacted] A=b"


@pytest.mark.parametrize(
    ("file", "code", "reason"),
    [
        ("provider/package/chocolatey", "package { a: provider => chocolatey }", "has its own"),
        ("provider/package/winget", "package { a: provider => winget }", "Ruby of the module m"),
        ("provider/exec/powershell", "exec { a: provider => powershell }", None),
        ("type/other", "package { a: provider => puppet_gem }", "Ruby of Puppet's"),
        ("type/other", "user { a: password => Deferred('sprintf', [a]) }", "Deferred 'password'"),
    ],
)
def test_what_no_port_does_on_windows_is_left_to_ruby(tmp_path, file, code, reason):
    path = tmp_path / f"m/lib/puppet/{file}.rb"
    path.parent.mkdir(parents=True)
    path.write_text("")
    labels = steps_of(code, platform="windows", modules=tmp_path).labels
    why = next(filter(None, (label.why_ruby for label in labels)), None)
    assert reason in why if reason else why is None

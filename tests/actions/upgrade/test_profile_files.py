import pytest

from orchestrator.actions.upgrade.profile_files import find_profile, read_profile
from orchestrator.errors import InputError

LINUX = "name: own\nlinux:\n  package: own\n"


def read(tmp_path, text):
    (tmp_path / "own.yaml").write_text(text)
    return read_profile(find_profile("own.yaml", tmp_path))


@pytest.mark.parametrize("name", ["puppet", "openvox", "gitlab-runner"])
def test_shipped_profiles_cover_every_system_and_pin_their_keys(name, tmp_path):
    profile = read_profile(find_profile(name, tmp_path))
    assert profile.name == name
    assert profile.windows.url
    for repository in (profile.linux.rpm, profile.linux.apt):
        assert repository.keys
        assert all(key.fingerprint for key in repository.keys)


def test_numbers_are_read_as_they_were_written(tmp_path):
    profile = read(tmp_path, f"version: 8.10\n{LINUX}  environment: {{MODE: 0644, FAST: yes}}\n")
    assert profile.version == "8.10"
    assert profile.linux.environment == {"MODE": "0644", "FAST": "yes"}


def test_a_key_file_is_beside_the_profile(tmp_path):
    (tmp_path / "own.asc").touch()
    profile = read(tmp_path, LINUX + "  rpm: {url: 'file:///r/${releasever}', keys: [own.asc]}")
    assert profile.linux.rpm.keys[0].source == str(tmp_path / "own.asc")


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("", 1, "needs 'name'"),
        ("- a", 1, "must be a map"),
        ("name: own", 1, "'linux' or a 'windows'"),
        ("name: own\nformat: 2", 2, "only profiles of format 1"),
        ("name: own\nlinux:\n  services: [a]", 3, "needs 'package'"),
        ("name: own\nlinux:\n  package: '-y; id'", 3, "must be a name"),
        (LINUX + "  servces: [a]", 4, "Did you mean 'services'"),
        (LINUX + "  services: a", 4, "must be a list"),
        (LINUX + "  repository_id: ../x", 4, "must be a name"),
        (LINUX + "  environment: {A-B: x}", 4, "not a variable's name"),
        (LINUX + "  rpm:\n    url: file:///{majr}", 5, "has {majr}"),
        (LINUX + "  rpm:\n    url: file:///r\n    keys: [none.asc]", 6, "not a file"),
        (LINUX + "  rpm:\n    url: file:///r\n    signed_metadata: maybe", 6, "true or false"),
        (LINUX + "  platforms:\n    - when: {distro: sles}", 5, "'when' has 'distro'"),
        ("name: own\nwindows:\n  installer: zip", 3, "msi or executable"),
        ("name: own\nwindows:\n  services: [a]", 2, "display_name"),
    ],
)
def test_a_mistake_is_reported_with_its_line(tmp_path, text, line, cause):
    with pytest.raises(InputError) as caught:
        read(tmp_path, text)
    assert caught.value.position[:2] == (str(tmp_path / "own.yaml"), line)
    assert cause in str(caught.value)

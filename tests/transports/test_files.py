"""What uploads and temporary folders do on POSIX, beyond the contract."""

import os
import shutil
import stat
from pathlib import Path

import pytest

from tests.transports.running import open_shell, ssh_options
from transports.errors import FileError
from transports.files import Content, temporary_folder, upload
from transports.options import LocalOptions

NEW = Content.of_bytes(b"new")


@pytest.fixture
async def shell():
    async with open_shell(LocalOptions()) as shell:
        yield shell


def mode_of(path):
    return stat.S_IMODE(os.stat(path).st_mode)


def names_in(folder):
    return sorted(os.listdir(folder))


async def test_keeps_the_mode_unless_one_is_given(shell, tmp_path):
    file = tmp_path / "file"
    file.write_text("a longer old text")
    file.chmod(0o440)
    assert await upload(shell, NEW, str(file))
    assert (file.read_text(), mode_of(file)) == ("new", 0o440)
    assert not await upload(shell, NEW, str(file), mode=0o700)
    assert mode_of(file) == 0o700


async def test_replaces_a_link_and_not_what_it_points_to(shell, tmp_path):
    (tmp_path / "other").write_text("other")
    (tmp_path / "link").symlink_to("other")
    await upload(shell, NEW, str(tmp_path / "link"))
    assert [(tmp_path / name).read_text() for name in ("link", "other")] == ["new", "other"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [("", "it is a folder"), ("no/file", "does not exist"), ("pipe", "not a regular file")],
)
async def test_refuses_what_is_not_a_file(shell, tmp_path, name, cause):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(FileError, match=cause):
        await upload(shell, NEW, str(tmp_path / name))


async def test_checks_the_size_where_nothing_can_hash(shell, tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    for tool in ("sh", "sleep", "cat", "cp", "mv", "rm", "wc"):
        (tmp_path / "bin" / tool).symlink_to(shutil.which(tool))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    file = tmp_path / "file"
    file.write_text("old")
    assert await upload(shell, NEW, str(file))
    with pytest.raises(FileError, match="differs"):
        await upload(shell, Content(b"ne", 3, NEW.sha256), str(file))
    assert file.read_text() == "new"


def test_a_missing_source_is_named(tmp_path):
    with pytest.raises(FileError, match="absent: No such file"):
        Content.of_file(tmp_path / "absent")


@pytest.mark.parametrize("cleanup", [True, False])
async def test_tmpdir_and_cleanup(tmp_path, cleanup):
    parent = tmp_path / "my tmp"
    parent.mkdir()
    async with open_shell(LocalOptions(tmpdir=str(parent), cleanup=cleanup)) as shell:
        with pytest.raises(ZeroDivisionError):
            async with temporary_folder(shell) as folder:
                assert mode_of(folder) == 0o700
                raise ZeroDivisionError
    assert names_in(parent) == ([] if cleanup else [Path(folder).name])


async def test_uploads_through_a_terminal(shared_host):
    data = bytes(range(256)) * 1000
    async with open_shell(ssh_options(shared_host, tty=True)) as shell:
        assert await upload(shell, Content.of_bytes(data), "/root/file")
        assert not await upload(shell, Content.of_bytes(data), "/root/file")

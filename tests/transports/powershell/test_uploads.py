import hashlib
import random

import pytest
import trio

from tests.transports.running import open_shell, run, windows_options
from transports.content import Content
from transports.errors import FileError
from transports.powershell.uploads import temporary_folder, upload


@pytest.fixture
async def shell(shared_windows_host):
    async with open_shell(windows_options(shared_windows_host)) as shell:
        yield shell


async def hashes_in(shell, folder):
    script = "(Get-ChildItem -Force -LiteralPath $env:FOLDER | Get-FileHash).Hash"
    ran = await run(shell, script, env={"FOLDER": folder})
    return None if ran.code and ran.stderr else ran.stdout.decode().lower().split()


@pytest.mark.slow
async def test_uploads_a_large_file_once_and_cleans_up(shell, tmp_path):
    data = random.Random(2).randbytes(20_000_000)
    source = tmp_path / "source"
    source.write_bytes(data)
    content = Content.of_file(source)
    async with temporary_folder(shell) as folder:
        path = f"{folder}/-snø [1] '$x.bin"
        await upload(shell, content, path)
        source.unlink()  # Sending it again would now fail.
        await upload(shell, content, path)
        assert await hashes_in(shell, folder) == [hashlib.sha256(data).hexdigest()]
    assert await hashes_in(shell, folder) is None


@pytest.mark.slow
async def test_an_upload_that_fails_leaves_the_old_file_and_nothing_else(shell):
    old = Content.of_bytes(b"old")
    scope = trio.CancelScope()

    class CutHalfway(Content):
        async def read(self, offset, length):
            if offset > self.size / 2:
                scope.cancel()
            return await super().read(offset, length)

    async with temporary_folder(shell) as folder:
        path = f"{folder}/file"
        await upload(shell, old, path)
        with pytest.raises(FileError, match="differs from the source"):
            await upload(shell, Content(b"bad", 3, Content.of_bytes(b"new").sha256), path)
        with scope:
            await upload(shell, CutHalfway.of_bytes(bytes(8_000_000)), path)
        assert scope.cancelled_caught
        assert await hashes_in(shell, folder) == [old.sha256]


async def test_an_upload_replaces_a_file_but_not_a_folder(shell, shared_windows_host):
    shared_windows_host.write(r"C:\orch-upload\file", "old")
    await upload(shell, Content.of_bytes(b"new"), "c:/orch-upload/FILE")
    assert shared_windows_host.read(r"C:\orch-upload\file") == "new"
    with pytest.raises(FileError, match=r"orch-upload: it is a folder$"):
        await upload(shell, Content.of_bytes(b"new"), r"C:\orch-upload")

"""Fetching Ruby's packages from conda-forge. py-rattler knows the address."""

import asyncio
import hashlib
import io
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from orchestrator.runtime.basics import NoRuntimeError, Progress, without_credentials, write_whole
from orchestrator.runtime.pins import CondaFile, pins

if TYPE_CHECKING:
    from rattler import Channel, Client

# Ruby's other dependencies serve only its interactive shell.
_WANTED = ("ruby", "gmp", "libffi", "libgcc", "libxcrypt", "libzlib", "openssl", "yaml")
_TIMEOUT_SECONDS = 600


def unpack_packages(platform: str, downloads: Path, work: Path, progress: Progress) -> list[Path]:
    """A folder in `work` for each package. `downloads` keeps the files for the next build."""
    from rattler.package_streaming import extract, extract_tar_bz2

    try:
        files = pins().conda.files.get(platform) or resolve(platform, work)
        asyncio.run(_download(platform, files, downloads / platform, progress))
    except (NoRuntimeError, OSError):
        raise
    except Exception as error:  # py-rattler's errors have no common class.
        cause = without_credentials(" ".join(str(error).split()))
        raise NoRuntimeError(
            f"Ruby for {platform} cannot be fetched from conda-forge: {cause}. Name a mirror in "
            "ORCH_CONDA_CHANNEL, or bring a runtime that another controller has built, with "
            "'orch runtime build --from FILE'."
        ) from None
    for name in files:
        unpack = extract if name.endswith(".conda") else extract_tar_bz2
        try:
            unpack(downloads / platform / name, work / name)
        except Exception as error:
            raise NoRuntimeError(f"{name} cannot be unpacked in {work.parent}: {error}") from None
    return [work / name for name in sorted(files)]


def resolve(platform: str, work: Path) -> dict[str, CondaFile]:
    """The packages, with the hashes that the channel's index gives."""
    import rattler
    from rattler.package import BuildString

    system = [
        rattler.GenericVirtualPackage(
            rattler.PackageName(name), rattler.Version(version), BuildString("0")
        )
        for name, version in [("__glibc", pins().conda.glibc), ("__unix", "0"), ("__linux", "3.10")]
    ]
    records = asyncio.run(
        rattler.solve(
            [_channel()],
            [pins().conda.spec],
            gateway=rattler.Gateway(cache_dir=work / "index", client=_client()),
            platforms=[rattler.Subdir(platform), rattler.Subdir("noarch")],
            virtual_packages=system,
        )
    )
    return {
        Path(record.file_name).name: CondaFile(record.size or 0, (record.sha256 or b"").hex())
        for record in records
        if record.name.normalized in _WANTED
    }


def _channel() -> "Channel":
    from rattler import Channel

    return Channel(os.environ.get("ORCH_CONDA_CHANNEL") or "conda-forge")


def _client() -> "Client":
    from rattler import Client

    return Client.default_client(timeout=_TIMEOUT_SECONDS)


class _Receiver:
    def __init__(self, on_size: Callable[[int], object]) -> None:
        self.content = io.BytesIO()
        self._on_size = on_size

    def write(self, data: bytes) -> None:
        self.content.write(data)
        self._on_size(len(data))


async def _download(
    platform: str, files: dict[str, CondaFile], folder: Path, progress: Progress
) -> None:
    from rattler.package_streaming import download_to_writer

    missing = {name: file for name, file in files.items() if not _is_kept(folder / name, file)}
    done, total = 0, sum(file.size for file in missing.values())

    def count(size: int) -> None:
        nonlocal done
        done += size
        progress(f"Downloading Ruby for {platform}", min(done, total), total)

    for name, file in missing.items():
        url, receiver = f"{_channel().base_url.rstrip('/')}/{platform}/{name}", _Receiver(count)
        count(0)
        if url.startswith("file:"):
            receiver.write(_read(url))
        else:
            await download_to_writer(_client(), url, receiver)
        if hashlib.sha256(receiver.content.getvalue()).hexdigest() != file.sha256:
            raise NoRuntimeError(
                f"{without_credentials(url)} does not have the SHA-256 hash {file.sha256}, "
                "so it was not used."
            )
        write_whole(folder / name, receiver.content.getvalue())


def _read(url: str) -> bytes:
    try:
        return Path(unquote(urlsplit(url).path)).read_bytes()
    except OSError as error:
        raise LookupError(f"{error.filename}: {error.strerror}") from None


def _is_kept(path: Path, file: CondaFile) -> bool:
    return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == file.sha256

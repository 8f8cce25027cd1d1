"""What the controller and a deputy say: pickles of a name and its arguments, behind their length.

Both ends are the same orch, and whoever is in a Dask cluster can run code on all of it anyway.
"""

import functools
import hashlib
import io
import pickle
import struct
import zlib
from collections.abc import Callable, Iterator
from typing import Any

from orchestrator import relocation
from orchestrator.catalog.keeping import Keepsake
from orchestrator.inventory.target import Target

LENGTH = struct.Struct("!Q")


def for_deputy(*message: object) -> bytes:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(data)) + data


def for_controller(*message: object) -> bytes:
    buffer = io.BytesIO()
    _Homeward(buffer, pickle.HIGHEST_PROTOCOL).dump(message)
    return LENGTH.pack(buffer.tell()) + buffer.getvalue()


class _Homeward(pickle.Pickler):
    """Paths become the controller's again, and a target is named and not sent back."""

    def persistent_id(self, value: Any) -> str | tuple[str] | None:
        if type(value) is str:
            return original if (original := relocation.original(value)) != value else None
        return (value.name,) if type(value) is Target else None

    def reducer_override(self, value: Any) -> Any:
        if type(value) is Keepsake:
            return Keepsake, (*_repacked(value.packed_resources), *value[2:])
        return NotImplemented


@functools.lru_cache(maxsize=64)
def _repacked(packed: bytes) -> tuple[str, bytes]:
    text = relocation.original(zlib.decompress(packed).decode()).encode()
    return hashlib.sha256(text).hexdigest(), zlib.compress(text, 1)


def unpack(data: bytes | bytearray, resolve: Callable[[Any], object]) -> Any:
    """`resolve` gives what a reference stands for."""

    return _Unpickler(data, resolve).load()


class _Unpickler(pickle.Unpickler):
    def __init__(self, data: bytes | bytearray, resolve: Callable[[Any], object]) -> None:
        super().__init__(io.BytesIO(data))
        self._resolve = resolve

    def persistent_load(self, reference: Any) -> object:
        return self._resolve(reference)


def take_whole(buffer: bytearray) -> Iterator[bytearray]:
    while len(buffer) >= LENGTH.size:
        end = LENGTH.size + LENGTH.unpack_from(buffer)[0]
        if len(buffer) < end:
            return
        yield buffer[LENGTH.size : end]
        del buffer[:end]

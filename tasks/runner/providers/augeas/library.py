"""The host's libaugeas, through ctypes. It holds a tree in memory, and is never asked to save."""

import contextlib
from typing import Any, List, Optional, Sequence, Union

from ...errors import Failure, Unusable
from ...files.store import bytes_of, text_of

_NAMES = ("libaugeas.so.0", "/opt/puppetlabs/puppet/lib/libaugeas.so.0")
_PACKAGES = {
    "Debian": "libaugeas0",
    "RedHat": "augeas-libs",
    "Suse": "libaugeas0 and augeas-lenses",
}
TYPE_CHECK, NO_LOAD, NO_AUTOLOAD, _KEEP_ON_ERROR = 4, 32, 64, 256


def open_library(family: str) -> Any:
    try:
        import ctypes
    except ImportError:
        raise Unusable("this host's Python lacks the module ctypes, which augeas needs") from None
    for name in _NAMES:
        with contextlib.suppress(OSError):
            return ctypes.CDLL(name)
    raise Unusable(f"libaugeas was not found: install {_PACKAGES.get(family, 'augeas')}")


class Handle:
    """Use it in a `with` block."""

    def __init__(self, library: Any, root: str, load_path: Sequence[str], flags: int) -> None:
        import ctypes

        self._c = ctypes
        self._library = library
        self._libc = ctypes.CDLL(None)
        library.aug_init.restype = self._libc.open_memstream.restype = ctypes.c_void_p
        for part in ("message", "minor_message", "details"):
            getattr(library, "aug_error_" + part).restype = ctypes.c_char_p
        arguments = bytes_of(root), bytes_of(":".join(load_path)), flags | _KEEP_ON_ERROR
        self._handle = ctypes.c_void_p(library.aug_init(*arguments))
        if not self._handle:
            raise Failure("Augeas could not be started")
        if library.aug_error(self._handle):
            with self:
                raise Failure(f"Augeas could not be started: {self.error(detailed=True)}")

    def __enter__(self) -> "Handle":
        return self

    def __exit__(self, *_: object) -> None:
        self._library.aug_close(self._handle)

    def call(self, function: str, *arguments: Any) -> int:
        """The result of `aug_FUNCTION`, which is negative for an error."""
        converted = (bytes_of(each) if isinstance(each, str) else each for each in arguments)
        return int(getattr(self._library, "aug_" + function)(self._handle, *converted))

    def error(self, detailed: bool) -> str:
        """What went wrong in the last call. The details quote its arguments."""
        parts = ("message", "minor_message", *["details"] * detailed)
        said = (getattr(self._library, "aug_error_" + part)(self._handle) for part in parts)
        return ": ".join(text_of(text) for text in said if text)

    def get(self, path: str) -> Optional[str]:
        """None unless exactly one node matches, and it has a value."""
        value = self._c.c_char_p()
        found = self.call("get", path, self._c.byref(value))
        return text_of(value.value) if found == 1 and value.value is not None else None

    def set(self, path: str, value: Union[str, bytes]) -> None:
        if self.call("set", path, value) < 0:
            raise Failure(f"Augeas cannot set {path}: {self.error(detailed=False)}")

    def match(self, expression: str) -> List[str]:
        array = self._c.POINTER(self._c.c_void_p)()
        count = self.call("match", expression, self._c.byref(array))
        if count < 0:
            raise Failure(self.error(detailed=False))
        paths = [self._taken(array[at]) for at in range(count)]
        self._libc.free(array)
        return paths

    def values(self, expression: str) -> List[str]:
        return [self.get(path) or "" for path in self.match(expression)]

    def printed(self, path: str) -> str:
        """A subtree as text, by which to tell whether it has changed."""
        c = self._c
        buffer, size = c.c_void_p(), c.c_size_t()
        stream = c.c_void_p(self._libc.open_memstream(c.byref(buffer), c.byref(size)))
        if not stream:
            raise MemoryError
        self.call("print", stream, path)
        self._libc.fclose(stream)
        return self._taken(buffer.value)

    def _taken(self, address: Any) -> str:
        text = text_of(self._c.string_at(address))
        self._libc.free(self._c.c_void_p(address))
        return text

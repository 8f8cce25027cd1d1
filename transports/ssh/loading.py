"""Loading asyncssh, quietly and without its search for optional libraries."""

import contextlib
import ctypes
import ctypes.util
import importlib
import sys
import warnings

_NEWEST_MAJOR_VERSION = 12


def load_asyncssh() -> None:
    usual = ctypes.util.find_library
    if sys.platform == "linux":
        # Python's own search starts ldconfig, gcc and ld for each name, which takes 70 ms in all.
        ctypes.util.find_library = _ask_the_loader
    try:
        with warnings.catch_warnings():
            # As it loads, asyncssh names algorithms that cryptography has deprecated.
            warnings.filterwarnings("ignore", module=r"asyncssh\.")
            importlib.import_module("asyncssh")
    finally:
        ctypes.util.find_library = usual


def _ask_the_loader(name: str) -> str | None:
    for suffix in ("", *(f".{major}" for major in range(_NEWEST_MAJOR_VERSION, -1, -1))):
        with contextlib.suppress(OSError):
            ctypes.CDLL(file := f"lib{name}.so{suffix}")
            return file
    return None

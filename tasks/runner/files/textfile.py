"""Editing a file as text, and giving back its own encoding and byte order mark."""

import codecs
import io
from typing import Callable, List, Optional, Tuple

from ..errors import Failure
from .store import Transform

_MARKS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)


def split_lines(text: str) -> List[str]:
    """Lines with their endings. Unlike `splitlines`, only a line feed ends one."""
    return io.StringIO(text, newline="\n").readlines()


def ending_of(line: str) -> str:
    return "\r\n" if line.endswith("\r\n") else "\n" if line.endswith("\n") else ""


def _encoding_of(data: bytes, fallback: str) -> Tuple[bytes, str, str]:
    """The byte order mark, the codec, and the way to keep bytes that the codec does not know."""
    mark, codec = next((one for one in _MARKS if data.startswith(one[0])), (b"", fallback))
    return mark, codec, "surrogatepass" if codec.startswith("utf-16") else "surrogateescape"


def decoded(data: Optional[bytes]) -> str:
    """The text that `as_text` would edit."""
    data = data or b""
    mark, codec, errors = _encoding_of(data, "utf-8")
    try:
        return data[len(mark) :].decode(codec, errors)
    except UnicodeError:
        raise Failure(f"the file starts as {codec} does, but is cut short") from None


def as_text(path: str, edit: Callable[[str], str], encoding: str = "utf-8") -> Transform:
    """`edit` as a transform of bytes. A byte order mark in the file overrules `encoding`."""

    def transform(data: Optional[bytes]) -> Optional[bytes]:
        data = data or b""
        mark, codec, errors = _encoding_of(data, encoding)
        try:
            old = data[len(mark) :].decode(codec, errors)
            new = edit(old)
            if new == old:
                return None
            if mark + old.encode(codec, errors) == data:
                return mark + new.encode(codec, errors)
        except UnicodeError:
            pass
        raise Failure(f"{path} cannot be edited as {codec} without loss")

    return transform

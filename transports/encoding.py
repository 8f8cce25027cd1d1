"""The encoding of a text file that a user has saved."""

import codecs


def declared_encoding(data: bytes) -> str:
    """UTF-16 if its byte order mark says so, else UTF-8. Either codec drops the mark."""
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return "utf-16" if wide else "utf-8-sig"

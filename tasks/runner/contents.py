"""File content, which steps name by hash and the controller sends when asked.

A content is `{"sha256": ..., "size": ...}`. The first time that a small one is needed, all that
later steps will probably need comes with it, so that round trips do not grow with the catalog.
"""

import hashlib
import os
import stat
from typing import Any, Dict, Iterator, List, Optional

from .channel import Channel
from .errors import Failure

Content = Dict[str, Any]

STREAMED_FROM = 4 << 20
BATCH_BYTES = 32 << 20


def digest_of(descriptor: int) -> str:
    digest = hashlib.sha256()
    offset = 0
    while True:
        block = os.pread(descriptor, 1 << 18, offset)
        if not block:
            return digest.hexdigest()
        digest.update(block)
        offset += len(block)


def _is_in_place(content: Content) -> bool:
    try:
        status = os.lstat(content["path"])
        if not stat.S_ISREG(status.st_mode) or status.st_size != content["size"]:
            return False
        descriptor = os.open(content["path"], os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        try:
            return bool(digest_of(descriptor) == content["sha256"])
        finally:
            os.close(descriptor)
    except OSError:
        return False


class Contents:
    def __init__(self, channel: Channel, expected: List[Content]) -> None:
        """`expected` holds each content with the `path` that it is meant for, in step order."""
        self._channel = channel
        self._expected = iter(expected)
        self._held: Dict[str, Optional[bytes]] = {}

    def hold(self, data: bytes) -> Content:
        """Content that was made on this host."""
        return {"sha256": hashlib.sha256(data).hexdigest(), "size": len(data), "data": data}

    def read(self, content: Content) -> bytes:
        return b"".join(self.chunks(content))

    def chunks(self, content: Content) -> Iterator[bytes]:
        """The content, piece by piece. It raises before its end if the hash does not match."""
        if "data" in content:
            yield content["data"]
            return
        wanted = content["sha256"]
        digest = hashlib.sha256()
        if content["size"] >= STREAMED_FROM:
            self._channel.send({"event": "need", "contents": [wanted]})
            incoming = self._channel.receive_chunks()
            try:
                for chunk in incoming:
                    digest.update(chunk)
                    yield chunk
            except GeneratorExit:
                # The reader gave up, on a full disk say; the rest must leave the channel.
                for _ in incoming:
                    pass
                raise
        else:
            if wanted not in self._held:
                self._fetch_batch(wanted)
            digest.update(self._held[wanted] or b"")
            yield self._held[wanted] or b""
        if digest.hexdigest() != wanted:
            raise Failure("its source changed on the controller during the run")

    def _fetch_batch(self, first: str) -> None:
        if sum(len(data or b"") for data in self._held.values()) >= BATCH_BYTES:
            self._held.clear()
        batch = {first: 0}
        total = 0
        for content in self._expected:
            known = content["sha256"] in batch or content["sha256"] in self._held
            if not known and content["size"] < STREAMED_FROM and not _is_in_place(content):
                batch[content["sha256"]] = content["size"]
                total += content["size"]
                if total >= BATCH_BYTES:
                    break
        self._channel.send({"event": "need", "contents": list(batch)})
        for digest in batch:
            self._held[digest] = b"".join(self._channel.receive_chunks())

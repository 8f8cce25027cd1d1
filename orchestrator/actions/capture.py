"""Keeping a process's output as text, in bounded memory."""

import codecs
import copy
import functools
import sys

from orchestrator.fleet.action import Visit
from orchestrator.fleet.events import OutputKind
from transports.base import Output, Process, Stream

MIB = 1024 * 1024
# Bytes kept of each stream, unless the user or the size of the fleet says otherwise.
USUAL_LIMIT = 16 * MIB

_LONGEST_LIVE_LINE = 64 * 1024
# Spelled out for a terminal, binary data takes over ten times its size, in several copies.
_PIECE = 128 * 1024
_EVENTS = {Stream.STDOUT: OutputKind.STDOUT, Stream.STDERR: OutputKind.STDERR}
_UNUSED = b"\xff"  # by UTF-8
_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))


def default_limit(target_count: int) -> int:
    """Bytes to keep of each stream. A large fleet shares 256 MiB, as results stay to the end."""
    return max(MIB // 16, min(USUAL_LIMIT, 256 * MIB // max(1, target_count)))


async def capture_output(process: Process, visit: Visit, *, limit: int, live: bool) -> None:
    """Put `stdout`, `stderr` and `merged_output` into the visit's value, however this ends."""
    kept = _Kept(limit)
    streams = {stream: _Collector() for stream in Stream}

    def take(output: Output, *, last: bool = False) -> None:
        collector = streams[output.stream]
        data = collector.whole_characters(output.data, last=last)
        kept.add(output.stream, data)
        if live and (lines := collector.whole_lines(data, last=last)) is not None:
            visit.emit(_EVENTS[output.stream], _decode(lines))

    try:
        while output := await process.receive():
            for start in range(0, len(output.data), _PIECE):
                take(Output(output.stream, output.data[start : start + _PIECE]))
    finally:
        for stream in Stream:
            take(Output(stream, b""), last=True)
        excerpts = kept.by_name()
        # Targets mostly say the same, and interning keeps that once.
        texts = {excerpt: sys.intern(excerpt.conclude()) for excerpt in set(excerpts.values())}
        visit.value.update({name: texts[excerpt] for name, excerpt in excerpts.items()})
        if cut := {name: excerpt.dropped for name, excerpt in excerpts.items() if excerpt.dropped}:
            visit.value["truncated"] = cut


def _decode(data: bytes | bytearray) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return _with_bytes_spelled(data).decode()


def _with_bytes_spelled(data: bytes | bytearray) -> bytearray:
    """Bolt's \\xNN for each byte that is not UTF-8, with no step in Python for any one of them.

    Every byte gets four places, and those that it does not need are dropped at the end.
    """
    marked = data.decode(errors="surrogateescape").encode(errors="replace")  # "?" for each
    invalid = _xor(data, marked)  # zero for all others
    first, *others = _spelling_tables()
    wide = bytearray(4 * len(data))
    wide[0::4] = _xor(marked, invalid.translate(first))
    for place, table in enumerate(others, 1):
        wide[place::4] = invalid.translate(table)
    return wide.translate(None, _UNUSED)


def _xor(one: bytes | bytearray, other: bytes) -> bytes:
    return (int.from_bytes(one) ^ int.from_bytes(other)).to_bytes(len(one))


@functools.cache
def _spelling_tables() -> list[bytes]:
    """For each of the four places. The first turns the question mark into a backslash."""
    mark = ord("?")
    spelled = [bytes([mark ^ ord("\\")]) + b"x%02X" % (byte ^ mark) for byte in range(1, 256)]
    return [bytes(place) for place in zip(b"\0" + _UNUSED * 3, *spelled, strict=True)]


def _spelled_size(data: bytearray) -> int:
    """How long `data` is once each byte that is not UTF-8 takes four."""
    if data.isascii():
        return len(data)
    # A character that the cut has broken is left out, not spelled.
    inner = _from_whole_character(data[: _whole_characters(data)])
    return len(data) + 3 * (len(inner) - len(inner.decode(errors="ignore").encode()))


def _from_whole_character(data: bytearray) -> bytearray:
    return data[:3].lstrip(_CONTINUATION_BYTES) + data[3:]


def _whole_characters(data: bytes | bytearray) -> int:
    """The length of `data` without a last character that lacks some of its bytes."""
    end = bytes(data[-3:])
    return len(data) - len(end) + codecs.utf_8_decode(end, "ignore", False)[1]


class _Excerpt:
    """The beginning and the end of a stream of bytes."""

    def __init__(self, limit: int) -> None:
        self.dropped = 0
        self._half = limit // 2
        self._head = bytearray()
        self._tail = bytearray()  # Once it is full, a ring that starts at `dropped`.

    def add(self, data: bytes) -> None:
        rest = memoryview(data)
        for part in (self._head, self._tail):
            room = self._half - len(part)
            part += rest[:room]
            rest = rest[room:]
        while rest:
            start = self.dropped % self._half
            size = min(len(rest), self._half - start)
            self._tail[start : start + size] = rest[:size]
            self.dropped += size
            rest = rest[size:]

    def conclude(self) -> str:
        """Its text. Nothing can be added afterwards."""
        if self.dropped:
            start = self.dropped % self._half
            self._tail = self._tail[start:] + self._tail[:start]
        self._make_room_for_spelling()
        head, tail = self._head, self._tail
        del self._head, self._tail
        if not self.dropped:
            return _decode(head + tail)
        del head[_whole_characters(head) :]
        head += b"\n[orch cut %d bytes here]\n" % self.dropped
        head += _from_whole_character(tail)
        return _decode(head)

    def _make_room_for_spelling(self) -> None:
        """Drop more from the middle if binary data would outgrow the limit as text."""
        head, tail = self._head, self._tail
        held = len(head) + len(tail)
        if _spelled_size(head) + _spelled_size(tail) <= 2 * self._half:
            return
        if not self.dropped:
            whole = head + tail
            head, tail = whole[: held // 2], whole[held // 2 :]
        while (size := _spelled_size(head)) > self._half:
            del head[len(head) * self._half // size :]
        while (size := _spelled_size(tail)) > self._half:
            del tail[: len(tail) - len(tail) * self._half // size]
        self._head, self._tail = head, tail
        self.dropped += held - len(head) - len(tail)


class _Kept:
    """Both streams and their merger. Most commands use one, which then serves as the merger too."""

    def __init__(self, limit: int) -> None:
        self._streams = {stream: _Excerpt(limit) for stream in Stream}
        self._first: Stream | None = None
        self._merged: _Excerpt | None = None

    def add(self, stream: Stream, data: bytes) -> None:
        if not data:
            return
        self._first = self._first or stream
        if stream is not self._first and not self._merged:
            self._merged = copy.deepcopy(self._streams[self._first])
        self._streams[stream].add(data)
        if self._merged:
            self._merged.add(data)

    def by_name(self) -> dict[str, _Excerpt]:
        named = {stream.value: excerpt for stream, excerpt in self._streams.items()}
        return named | {"merged_output": self._merged or named[self._first or Stream.STDOUT]}


class _Collector:
    """One stream. It passes on whole characters only, or the other stream could split one."""

    def __init__(self) -> None:
        self._unfinished_character = b""
        self._unfinished_line = b""

    def whole_characters(self, data: bytes, *, last: bool) -> bytes:
        data = self._unfinished_character + data
        end = len(data) if last else _whole_characters(data)
        data, self._unfinished_character = data[:end], data[end:]
        return data

    def whole_lines(self, data: bytes, *, last: bool) -> bytes | None:
        """The lines that `data` completes, without the last newline."""
        data = self._unfinished_line + data
        lines, newline, rest = data.rpartition(b"\n")
        if rest and (last or len(rest) > _LONGEST_LIVE_LINE):
            self._unfinished_line = b""
            return data
        self._unfinished_line = rest
        return lines if newline else None

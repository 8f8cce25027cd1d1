"""Keeping a process's output as text, in bounded memory."""

import codecs
import sys

from orchestrator.fleet.action import Visit
from orchestrator.fleet.events import EventKind
from transports.base import Output, Process, Stream

MIB = 1024 * 1024

_LONGEST_LIVE_LINE = 64 * 1024
_EVENTS = {Stream.STDOUT: EventKind.STDOUT, Stream.STDERR: EventKind.STDERR}
# Bolt's spelling of bytes that are not UTF-8.
_SPELLED = {0xDC00 + byte: f"\\x{byte:02X}" for byte in range(0x80, 0x100)}
_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))


def default_limit(target_count: int) -> int:
    """Bytes to keep of each stream. A large fleet shares 256 MiB, as results stay to the end."""
    return max(MIB // 16, min(16 * MIB, 256 * MIB // max(1, target_count)))


async def capture_output(process: Process, visit: Visit, *, limit: int, live: bool) -> None:
    """Put `stdout`, `stderr` and `merged_output` into the visit's value, however this ends."""
    merged = _Excerpt(limit)
    streams = {stream: _Collector(limit, merged) for stream in Stream}

    def take(output: Output, *, last: bool = False) -> None:
        collector = streams[output.stream]
        data = collector.add(output.data, last=last)
        if live and (lines := collector.whole_lines(data, last=last)) is not None:
            visit.emit(_EVENTS[output.stream], _decode(lines))

    try:
        while output := await process.receive():
            take(output)
    finally:
        for stream in Stream:
            take(Output(stream, b""), last=True)
        excerpts = {stream.value: streams[stream].excerpt for stream in Stream}
        for excerpt in (*excerpts.values(), merged):
            excerpt.make_room_for_spelling()
        texts = {name: excerpt.text() for name, excerpt in excerpts.items()}
        # Most commands use one stream, whose text then need not be held twice.
        texts["merged_output"] = merged.text() if all(texts.values()) else max(texts.values())
        # Targets mostly say the same, and interning keeps that once.
        visit.value.update({name: sys.intern(text) for name, text in texts.items()})
        excerpts["merged_output"] = merged
        if cut := {name: excerpt.dropped for name, excerpt in excerpts.items() if excerpt.dropped}:
            visit.value["truncated"] = cut


def _decode(data: bytes | bytearray) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode(errors="surrogateescape").translate(_SPELLED)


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
        self._tail = bytearray()

    def add(self, data: bytes) -> None:
        room = self._half - len(self._head)
        self._head += data[:room]
        self._tail += data[room:]
        if (excess := len(self._tail) - self._half) > 0:
            del self._tail[:excess]
            self.dropped += excess

    def make_room_for_spelling(self) -> None:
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

    def text(self) -> str:
        if not self.dropped:
            return _decode(self._head + self._tail)
        head = self._head[: _whole_characters(self._head)]
        tail = _from_whole_character(self._tail)
        return f"{_decode(head)}\n[orch cut {self.dropped} bytes here]\n{_decode(tail)}"


class _Collector:
    """One stream. It passes on whole characters only, or the other stream could split one."""

    def __init__(self, limit: int, merged: _Excerpt) -> None:
        self.excerpt = _Excerpt(limit)
        self._merged = merged
        self._unfinished_character = b""
        self._unfinished_line = b""

    def add(self, data: bytes, *, last: bool) -> bytes:
        data = self._unfinished_character + data
        end = len(data) if last else _whole_characters(data)
        data, self._unfinished_character = data[:end], data[end:]
        self.excerpt.add(data)
        self._merged.add(data)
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

import trio
from hypothesis import given, settings
from hypothesis import strategies as st

from orchestrator.actions.capture import MIB, capture_output, default_limit
from transports.base import Output, Stream


class Playback:
    """Stands in for both the process and the visit, so that a test chooses where reads end."""

    def __init__(self, *pieces, limit=MIB):
        self.pieces = iter(pieces)
        self.value = {}
        self.lines = []
        trio.run(lambda: capture_output(self, self, limit=limit, live=True))

    async def receive(self):
        return next(self.pieces, None)

    def emit(self, kind, text):
        self.lines += text.split("\n")


def out(data):
    return Output(Stream.STDOUT, data)


@settings(deadline=None, max_examples=60, database=None)
@given(st.lists(st.text().map(str.encode) | st.binary()).map(b"".join), st.integers(1, 5))
def test_where_reads_end_makes_no_difference(data, size):
    whole = Playback(out(data))
    split = Playback(*(out(data[start : start + size]) for start in range(0, len(data), size)))
    assert (split.value, split.lines) == (whole.value, whole.lines)


def test_the_other_stream_cannot_split_a_character_or_a_line():
    played = Playback(out(b"caf\xc3"), Output(Stream.STDERR, b"!\n"), out(b"\xa9\n\nend\xc3"))
    assert played.value["merged_output"] == "caf!\né\n\nend\\xC3"
    assert played.lines == ["!", "café", "", "end\\xC3"]


def test_a_cut_keeps_both_ends_and_whole_characters():
    played = Playback(out("aa€€€€€zz".encode()), Output(Stream.STDERR, b"oops"), limit=12)
    assert played.value["stdout"] == "aa€\n[orch cut 7 bytes here]\n€zz"
    assert played.value["stderr"] == "oops"
    assert played.value["truncated"] == {"stdout": 7, "merged_output": 11}


def test_an_endless_line_is_streamed_in_parts():
    played = Playback(*[out(b"x" * 30_000)] * 10)
    assert "".join(played.lines) == "x" * 300_000
    assert max(map(len, played.lines)) < 100_000


def test_a_large_fleet_shares_the_memory():
    assert [default_limit(count) for count in (1, 256, 10**6)] == [16 * MIB, MIB, MIB // 16]


def test_binary_output_is_bounded_as_text():
    played = Playback(out(b"start" + b"\xff" * 900 + b"end"), limit=1000)
    head, gap, tail = played.value["stdout"].split("\n")
    assert (head[:9], tail[-7:]) == ("start\\xFF", "\\xFFend")
    assert 900 < len(head + tail) < 1020
    cut = 900 - (head + tail).count("\\xFF")
    assert gap == f"[orch cut {cut} bytes here]"
    assert played.value["truncated"] == {"stdout": cut, "merged_output": cut}


@settings(deadline=None, max_examples=60, database=None)
@given(st.lists(st.tuples(st.sampled_from(Stream), st.text("abcdef", max_size=25))))
def test_each_excerpt_has_the_two_ends_of_its_stream(pieces):
    played = Playback(*(Output(stream, text.encode()) for stream, text in pieces), limit=10)
    for name in ("stdout", "stderr", "merged_output"):
        text = "".join(text for stream, text in pieces if name in (stream, "merged_output"))
        if len(text) > 10:
            text = f"{text[:5]}\n[orch cut {len(text) - 10} bytes here]\n{text[-5:]}"
        assert played.value[name] == text

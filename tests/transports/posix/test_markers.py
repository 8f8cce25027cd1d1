from hypothesis import given
from hypothesis import strategies as st

from transports.posix.markers import Mark, Marker, MarkerScanner

NEAR_MISSES = st.lists(st.sampled_from([b"\xfe", b"\xfeto", b"\xfetok", b"\xfetokB0", b"x"]))


@given(NEAR_MISSES.map(b"".join), NEAR_MISSES.map(b"".join), st.integers(1, 20))
def test_only_markers_are_taken_out_however_the_stream_is_cut(before, after, size):
    stream = before + b"\xfetokX137" + after
    scanner = MarkerScanner("tok")
    pieces = [p for at in range(0, len(stream), size) for p in scanner.feed(stream[at : at + size])]
    index = pieces.index(Marker(Mark.EXITED, 137))
    assert b"".join(pieces[:index]) == before
    assert b"".join(pieces[index + 1 :]) + scanner.flush() == after

"""Seeded searches for input that gets anything but a result or a clear refusal."""

import json
import os
import subprocess
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orchestrator.actions.runner.protocol import MARKER, MessageReader, Notice, ProtocolError
from orchestrator.errors import InputError
from orchestrator.jsonfiles import parse_json
from orchestrator.language.functions.registry import function_names
from tests.compiling import Code
from transports.posix import supervisor

seeded = settings(derandomize=True, database=None, deadline=None)
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text('a"\\é\0\udcff')
FIELDS = st.sampled_from(["protocol", "binary", "facts", "contents", "message", "step", "changes"])
VALUES = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(FIELDS, inner, max_size=2),
    max_leaves=6,
)
EVENTS = st.sampled_from(["hello", "facts", "need", "warning", "step", "owed", "done", "error"])
SHELL_TEXT = st.text("'\"\\!$`(){};&|*~# \t\r\n%-aé\udcff\x01\x7f")
ARGUMENTS = [
    *["undef", "default", "true", "0", "-1", "9223372036854775807", "1e308", "''", "'a'", "'('"],
    *["'%9999999999d'", "[]", "[undef, [1]]", "{}", "{[1] => {}}", "/a/", "Integer", "File['a']"],
    *["Sensitive('a')", "Timespan(1)", "Binary('/w==')"],
]


@pytest.fixture(scope="module", autouse=True)
def raised_recursion_limit():
    """The first Environment raises it, which Hypothesis does not allow during an example."""
    Code()


def read_in_pieces(stream, size):
    reader = MessageReader()
    pieces = (stream[at : at + size] for at in range(0, len(stream), size))
    return [message for piece in pieces for message in reader.feed(piece)]


@seeded
@given(st.lists(st.tuples(st.binary(), st.text())), st.integers(1, 40))
def test_messages_are_found_among_noise_however_the_stream_is_cut(parts, size):
    stream = b"".join(
        noise.replace(b"@", b"")
        + MARKER
        + json.dumps({"event": "warning", "message": text}).encode()
        + b"\r\n"
        for noise, text in parts
    )
    assert read_in_pieces(stream, size) == [Notice(text) for _, text in parts]


@settings(seeded, max_examples=200)
@given(
    EVENTS, st.dictionaries(FIELDS, VALUES, max_size=3), st.integers(0, 200), st.binary(max_size=2)
)
def test_a_damaged_message_is_refused_or_can_be_reported(event, fields, at, damage):
    line = json.dumps({"event": event, **fields}).encode()
    with suppress(ProtocolError):
        for message in read_in_pieces(MARKER + line[:at] + damage + line[at:] + b"\n", 64):
            values = [getattr(message, name) for name in message.__struct_fields__]
            assert json.dumps(values, allow_nan=False, ensure_ascii=False, default=repr).encode()


@seeded
@given(VALUES, st.integers(0, 60), st.text('[]{}",:\\ e9', max_size=2))
def test_json_is_refused_or_read_as_the_standard_library_reads_it(value, at, damage):
    text = json.dumps(value)
    text = text[:at] + damage + text[at:]
    with suppress(InputError):
        assert parse_json(text, "f") == json.loads(text)


@settings(seeded, max_examples=400)
@given(
    st.sampled_from([name for name in function_names() if not name.endswith("template")]),
    st.lists(st.sampled_from(ARGUMENTS), max_size=3),
    st.sampled_from(["", "", "|$a| { $a }"]),
)
def test_a_function_refuses_odd_arguments_at_their_line(name, arguments, block):
    code = f"notify {{ a: message => {name}({', '.join(arguments)}) {block} }}"
    try:
        catalog = Code(code=code).compile("a", {})
    except InputError as error:
        place = error.position
    else:
        place = next(each.position for each in catalog.resources if each.type == "Notify")
    assert place.line == 1


@settings(seeded, max_examples=40)
@given(st.lists(SHELL_TEXT.map(lambda text: text.replace("\n", "")), min_size=1))
def test_quoted_words_reach_a_program_as_they_are(words):
    line = r"printf '%s\0' " + " ".join(map(supervisor.quote_for_any_shell, words))
    for shell in ("sh", "bash"):
        printed = subprocess.run([shell, "-c", line], capture_output=True, check=True).stdout
        assert os.fsdecode(printed).split("\0")[:-1] == words


@settings(seeded, max_examples=40)
@given(SHELL_TEXT)
def test_a_script_folded_onto_one_line_unfolds_as_it_was(text):
    line = "printf %s " + supervisor._one_line(text)
    assert "\n" not in line
    printed = subprocess.run(["sh", "-c", line, "sh", "\n"], capture_output=True, check=True).stdout
    assert os.fsdecode(printed) == text

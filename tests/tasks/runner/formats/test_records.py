"""Every editor changes its own record and not one byte of anything else."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tasks.runner.errors import Failure
from tasks.runner.providers.cron import CronEditor
from tasks.runner.providers.host import HostEditor
from tasks.runner.providers.mailalias import AliasEditor
from tasks.runner.providers.mount import FstabEditor
from tasks.runner.providers.nagios import NagiosEditor

VALUES = st.text('ab é#;:,"\\{}=%\t', min_size=1, max_size=8).map(str.strip)
VALUES = VALUES.filter(lambda value: value and not value.endswith("\\"))
NOISE = st.sampled_from(
    ["", "# web1", "# caf\udce9", "junk web1x", "#\x0c\u2028 /web1", "web10: x"]
)
EDITORS = {
    "host": lambda name, value: HostEditor(name, {"ip": "::1", "comment": value}),
    "alias": lambda name, value: AliasEditor(name, {"recipient": [value, "root"]}),
    "fstab": lambda name, value: FstabEditor("/" + name, {"device": value, "fstype": "xfs"}),
    "cron": lambda name, value: CronEditor(name, {"command": value, "environment": ["A=" + value]}),
    "nagios": lambda name, value: NagiosEditor("host", "host_name", name, {"notes": value}),
}


@pytest.mark.parametrize("kind", EDITORS)
@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(
    noise=st.lists(NOISE, max_size=5),
    ending=st.sampled_from(["\n", "\r\n"]),
    edits=st.lists(
        st.tuples(st.sampled_from(["web1", "web", "1"]), st.none() | VALUES), max_size=8
    ),
)
def test_edits_follow_a_model_and_lose_nothing(kind, noise, ending, edits):
    make, model = EDITORS[kind], {}
    text = original = ending.join(noise)
    for name, value in edits:
        editor, ensure = make(name, value or "x"), "present" if value else "absent"
        text = editor.edited(text, ensure)
        model[name] = value
        assert editor.edited(text, ensure) == text
        assert text.startswith(original)
        for other, wanted in model.items():
            reader = make(other, wanted or "x")
            found = reader.read(text)
            assert reader.differing(found) == {} if wanted else found is None
    for name in model:
        text = make(name, "x").edited(text, "absent")
    assert text.rstrip("\r\n") == original.rstrip("\r\n")


def test_a_name_with_two_families_keeps_the_other():
    text = "::1 localhost\r\n127.0.0.2 localhost lo # caf\udce9"
    edited = HostEditor("localhost", {"ip": "127.0.0.1"}).edited(text, "present")
    assert edited == "::1 localhost\r\n127.0.0.1\tlocalhost\tlo\t# caf\udce9"


def test_an_alias_goes_on_over_indented_lines():
    text = "ops: a,\n# why\n\tb\nnext: c\n"
    assert AliasEditor("ops", {"recipient": ["a", "b"]}).edited(text, "present") == text
    assert AliasEditor("ops", {}).edited(text, "absent") == "# why\nnext: c\n"


def test_a_job_that_was_commented_out_does_not_claim_the_next():
    text = "# Puppet Name: a\n#0 1 * * * old\n0 2 * * * other\n"
    edited = CronEditor("a", {"command": "new"}).edited(text, "present")
    assert edited == text + "# Puppet Name: a\n* * * * * new\n"


def test_swap_areas_are_told_apart_by_device():
    text = "/dev/a none swap sw\n/dev/b none swap sw\n"
    assert FstabEditor("none", {"device": "/dev/b"}).edited(text, "absent") == text[:20]


def test_a_directive_keeps_its_comment_and_an_unclosed_block_is_refused():
    editor = NagiosEditor("host", "host_name", "a", {"notes": "new"})
    text = "define host{\n host_name a\n notes one \\\n  two ; why\n"
    assert editor.edited(text + " }", None) == "define host{\n host_name a\n notes new ; why\n }"
    with pytest.raises(Failure, match="line 1"):
        editor.read(text)

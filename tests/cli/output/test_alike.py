from orchestrator import RunResult, Target
from orchestrator.cli.output.alike import AlikeEntries
from transports.options import LocalOptions


def test_equal_entries_are_kept_once_and_others_stay_as_they_are():
    alike, kept = AlikeEntries(), []
    for after in (1, True, 1):
        entries = [{"resource": "A[a]", "changes": [{"after": after}]}]
        target = Target("web", "local", LocalOptions())
        alike.share(RunResult(target, "run", None, {"resources": entries}))
        kept += entries
    assert kept[0] is kept[2]
    assert kept[1]["changes"][0]["after"] is True

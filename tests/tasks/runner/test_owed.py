import json
import random

import pytest

from tasks.runner.files import staging
from tasks.runner.owed import OwedRefreshes


def test_the_file_is_true_after_every_step(tmp_path):
    chance = random.Random(1)
    refs = [f'Exec[é"{number}{"x" * chance.choice([0, 0, 200, 600])}]' for number in range(30)]
    file, expected = tmp_path / "owed.json", {}
    for step in range(400):
        if step % 100 == 0:
            owed = OwedRefreshes(str(tmp_path), lambda *_: None)
        some = chance.sample(refs, chance.choice([1, 1, 3, 30]))
        if chance.random() < 0.5:
            owed.record(some, f"File[{step}]")
            expected = dict.fromkeys(some, f"File[{step}]") | expected
        else:
            owed.settle(some)
            expected = {ref: cause for ref, cause in expected.items() if ref not in some}
        stored = json.loads(file.read_text()) if file.exists() else None
        assert stored == ({"version": 1, "owed": expected} if expected else None)
        assert owed.causes == expected


@pytest.mark.parametrize("order", [list, reversed])
def test_what_is_written_grows_with_the_debts_and_not_their_square(tmp_path, monkeypatch, order):
    written, write_all = [], staging.write_all
    monkeypatch.setattr("os.fsync", lambda _: None)
    monkeypatch.setattr(
        staging, "write_all", lambda to, data: (written.append(len(data)), write_all(to, data))
    )
    refs = [f"Service[{number}]" for number in range(2000)]
    owed = OwedRefreshes(str(tmp_path), lambda *_: None)
    for ref in refs:
        owed.record([ref], "File[conf]")
    for ref in order(refs):
        owed.settle([ref])
    assert sum(written) < 1000 * len(refs)
    assert not list(tmp_path.iterdir())

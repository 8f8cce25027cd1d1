import pytest

from orchestrator.folding import fold_names


@pytest.mark.parametrize(
    ("names", "folded"),
    [
        (" ".join(f"web{n:02}" for n in range(40, 0, -1)), "web[01-40]"),
        ("web8 web9 web10 web12 db mail1", "web[8-10,12] db mail1"),
        ("web1 web01 web02 web2", "web[1-2,01-02]"),
        ("web1.dc1 web2.dc1 web1.dc2", "web1.dc[1-2] web2.dc1"),
        ("web1.dc1 web2.dc1 web3.dc1", "web[1-3].dc1"),
        ("10.0.0.1 10.0.0.2 10.0.0.3 10.0.1.9", "10.0.0.[1-3] 10.0.1.9"),
    ],
)
def test_fold_names(names, folded):
    assert fold_names(names.split()) == folded.split()

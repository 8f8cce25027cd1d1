import pytest

from orchestrator import Session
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


@pytest.mark.parametrize(
    "names",
    [
        "web03 web04 web08 web10 web11 db1",
        "web1 web2 web3 web5 web8 web9 web10",
        "web1 web01 web02 web2",
        "web1.dc1 web2.dc1 web1.dc2",
        "10.0.0.1 10.0.0.2 10.0.0.3",
        "ssh://h1:22 ssh://h2:22",
    ],
)
@pytest.mark.parametrize("is_listed", [True, False])
def test_what_is_printed_selects_the_same_targets(tmp_path, names, is_listed):
    names = names.split()
    (tmp_path / "bolt-project.yaml").write_text("name: site")
    if is_listed:
        (tmp_path / "inventory.yaml").write_text(f"targets: {[*names, 'web07', 'web4']}")
    with Session(tmp_path) as session:
        selected = session.select(targets=", ".join(fold_names(names)))
    assert sorted(each.name for each in selected) == sorted(names)

"""What is refused before anything is sent. None of this opens a socket."""

import pytest

from orchestrator import InputError, OrchError, Session
from orchestrator.session.cluster.admission import admitted, scheduler_address

LOOPBACK = "tcp://127.0.0.1:1"


@pytest.mark.parametrize("address", ["tcp://dask:8786", "dask:8786", "tcp://127.0.0.1.test:1"])
def test_a_plain_scheduler_must_be_on_loopback(address):
    with pytest.raises(InputError, match="neither TLS nor loopback"):
        scheduler_address(address)


@pytest.mark.parametrize("address", ["tls://dask:8786", "tcp://[::1]:1", "localhost:8786"])
def test_tls_and_loopback_pass(address):
    assert scheduler_address(address).endswith(address)


@pytest.mark.parametrize("address", ["ws://localhost:1", "tls://dask", "tcp://a@localhost:1", ":x"])
def test_other_addresses_are_wrong(address):
    with pytest.raises(InputError, match="takes a Dask scheduler's address"):
        scheduler_address(address)


@pytest.mark.parametrize(
    "answer, complaint",
    [
        (("w", "ours", (LOOPBACK, "tcp://0.0.0.0:1"), {"default"}), "neither TLS nor loopback"),
        (("w", "theirs", (LOOPBACK,), {"default"}), "has theirs, and the controller has ours"),
        (ModuleNotFoundError("orchestrator"), "has no such orch"),
    ],
)
def test_one_unfit_worker_refuses_the_run(answer, complaint):
    with pytest.raises(OrchError, match=complaint):
        admitted({"fit": ("v", "ours", (LOOPBACK,), {"default"}), "unfit": answer}, "ours")


def test_other_commands_are_refused_by_name(tmp_path):
    calls = {"upload": "ab", "download": "ab", "lookup": "a", "runtime_clean": ""}
    calls |= dict.fromkeys(["compile", "validate", "graph", "diff", "doctor"], "")
    with Session(tmp_path, cluster=LOOPBACK) as session:
        for name, arguments in calls.items():
            with pytest.raises(InputError, match=f"'{name.replace('_', ' ')}' does not work with"):
                getattr(session, name)(*arguments)

from contextlib import asynccontextmanager

import pytest
import trio
from trio.testing import MockClock

from orchestrator.errors import InputError, OrchError, Position
from orchestrator.fleet.action import Action
from orchestrator.fleet.events import Observer
from orchestrator.fleet.fanout import FanOut
from orchestrator.fleet.result import Outcome
from orchestrator.inventory.target import Target
from transports.errors import (
    AuthenticationError,
    ConnectionLostError,
    EscalationError,
    HostIdentityError,
    UnreachableError,
)
from transports.options import LocalOptions


class Doing(Action):
    name = "test"

    def __init__(self, work):
        self.work = work

    async def perform(self, visit):
        await self.work(visit)


class Clock(Observer):
    def __init__(self):
        self.finishes = []

    def finished(self, result):
        self.finishes.append((result.target.name, trio.current_time()))


@asynccontextmanager
async def no_shell(target):
    yield None


async def nothing(visit):
    pass


def fan_out(work, names="a", *, shell=no_shell, stop_at=float("inf"), **limits):
    clock = Clock()
    targets = [Target(name, "local", LocalOptions()) for name in names]
    fan = FanOut(Doing(work), targets, clock, **{"concurrency": 100, **limits})

    async def run():
        with trio.move_on_at(stop_at):
            await fan.run(shell)
        return fan.conclude()

    results = trio.run(run, clock=MockClock(autojump_threshold=0))
    assert [result.target for result in results] == targets
    assert sorted(name for name, _ in clock.finishes) == sorted(names)
    return results, dict(clock.finishes)


def test_a_slow_target_holds_only_its_own_place_in_the_window():
    async def work(visit):
        await trio.sleep(10 if visit.target.name == "a" else 1)

    _, times = fan_out(work, "abcd", concurrency=2)
    assert times == {"a": 10, "b": 1, "c": 2, "d": 3}


def test_the_timeout_starts_with_each_targets_turn_and_keeps_what_is_known():
    async def work(visit):
        visit.may_change()
        visit.value["step"] = 1
        await trio.sleep(100 if visit.target.name == "a" else 4)

    (slow, quick), times = fan_out(work, "ab", concurrency=1, timeout=5)
    assert times == {"a": 5, "b": 9}
    assert quick.ok
    assert slow.to_json()["value"] == {
        "step": 1,
        "_error": {
            "kind": "orch/timeout",
            "msg": "Not finished after 5 s",
            "issue_code": "TIMEOUT",
            "details": {"timeout": 5, "outcome": "timed-out", "may_have_changed": True},
        },
    }


def test_the_timeout_covers_connecting():
    @asynccontextmanager
    async def silent(target):
        await trio.sleep_forever()
        yield

    (result,), _ = fan_out(nothing, shell=silent, timeout=5)
    assert result.error.message == "Not connected after 5 s"
    assert not result.may_have_changed


@pytest.mark.parametrize("hangs", [False, True])
def test_trouble_in_closing_does_not_undo_a_success(hangs):
    @asynccontextmanager
    async def sticky(target):
        yield
        await trio.sleep(100 if hangs else 0)
        raise ConnectionLostError("gone")

    (result,), _ = fan_out(nothing, shell=sticky, timeout=5)
    assert result.ok


def test_an_error_in_cleaning_up_does_not_hide_the_timeout():
    async def work(visit):
        try:
            await trio.sleep_forever()
        finally:
            raise ConnectionLostError("gone")

    (result,), _ = fan_out(work, timeout=5)
    assert result.outcome is Outcome.TIMED_OUT


@pytest.mark.parametrize(
    ("error", "outcome", "kind"),
    [
        (UnreachableError("x"), "unreachable", "puppetlabs.tasks/connect-error"),
        (AuthenticationError("x"), "refused", "puppetlabs.tasks/connect-error"),
        (HostIdentityError("x"), "refused", "puppetlabs.tasks/connect-error"),
        (EscalationError("x", "NO_PASSWORD"), "refused", "puppetlabs.tasks/escalate-error"),
        (ConnectionLostError("x"), "lost", "orch/connection-lost"),
        (OrchError("x", kind="orch/own"), "failed", "orch/own"),
        (KeyError("x"), "failed", "puppetlabs.tasks/exception-error"),
        (RecursionError(), "failed", "puppetlabs.tasks/exception-error"),
        (
            ExceptionGroup("", [KeyError(), ExceptionGroup("", [ConnectionLostError("x")])]),
            "lost",
            "orch/connection-lost",
        ),
    ],
)
def test_an_error_fails_its_own_target_only(error, outcome, kind):
    async def work(visit):
        if visit.target.name == "a":
            raise error

    (bad, good), _ = fan_out(work, "ab", concurrency=1)
    assert (bad.outcome, bad.error.kind) == (outcome, kind)
    assert good.ok


def test_an_input_error_keeps_its_position():
    async def work(visit):
        raise InputError("no such class", Position("site.pp", 3, 9))

    (result,), _ = fan_out(work)
    assert result.error.message == "site.pp:3:9: no such class"
    assert result.error.details == {"file": "site.pp", "line": 3, "column": 9}


def test_an_interruption_starts_nothing_new():
    async def work(visit):
        visit.may_change()
        await trio.sleep(2)

    results, _ = fan_out(work, "abc", concurrency=1, stop_at=3)
    assert [(result.outcome, result.may_have_changed) for result in results] == [
        (Outcome.SUCCEEDED, True),
        (Outcome.INTERRUPTED, True),
        (Outcome.NOT_STARTED, False),
    ]

"""An arrow between two collectors costs one step, and runs as an edge between each pair would."""

import random

import pytest

from orchestrator.errors import InputError
from orchestrator.language.compiler import relationships
from tests.compiling import steps_of


def effects(code):
    """The order, and for each resource those that it holds back and those that it refreshes."""
    try:
        steps = steps_of(code).steps
    except InputError as error:
        return error.message.partition(":")[0]

    def onward(at, only_refreshes):
        following = [n for n, step in enumerate(steps) if at in step.get("after", ())]
        for n in steps[at].get("notifies", ()) if only_refreshes else following:
            yield from (
                onward(n, only_refreshes) if steps[n]["role"] == "relay" else [steps[n]["ref"]]
            )

    return [
        (step["ref"], set(onward(at, False)), set(onward(at, True)))
        for at, step in enumerate(steps)
        if step["role"] != "relay"
    ]


@pytest.mark.parametrize("seed", range(25))
def test_a_barrier_orders_and_refreshes_as_edges_do(monkeypatch, seed):
    chance = random.Random(seed)
    lines = ["define d { notify { $title: } }"]
    for n in range(12):
        kinds = [f"file {{ '/bin/x{n}':", f"exec {{ '/bin/x{n + 1}':", f"d {{ 'd{n}':"]
        lines.append(f"{chance.choice(kinds)} tag => {chance.choice('ab')} }}")
    sides = ["File <| |>", "Exec <| |>", "D <| |>", "File <| tag == a |>", "Exec <| tag == b |>"]
    lines += [chance.choice([" -> ", " ~> "]).join(chance.sample(sides, 2)) for _ in range(2)]
    with_edges = effects("\n".join(lines))

    monkeypatch.setattr(relationships, "_MOST_EDGES", 0)

    assert effects("\n".join(lines)) == with_edges


def test_the_edges_do_not_grow_with_the_square():
    code = 'Integer[1, 50].each |$n| { file { "/f${n}": } exec { "/bin/echo ${n}": } }'
    code += " File <| |> ~> Exec <| |>"

    assert sum(len(step.get("after", ())) for step in steps_of(code).steps) < 400

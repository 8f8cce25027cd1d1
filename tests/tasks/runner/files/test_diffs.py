import random
import subprocess

import pytest

from tasks.runner.files import diffs
from tests.lab import require


def edited(chance, size, kinds):
    old = [f"{chance.randrange(kinds)}\n" for _ in range(size)]
    new = old[:]
    for _ in range(size // 3 + 1):
        at, other = (chance.randint(0, len(new)) for _ in range(2))
        new[at : at + chance.randrange(3)] = chance.choice([[], ["x\n"], new[other : other + 3]])
    return ("".join(lines).encode()[: chance.choice([None, -1])] for lines in (old, new))


@pytest.mark.parametrize("size", [0, 1, 5, 60, 10_000])
@pytest.mark.parametrize("kinds", [2, 30, 10**9])
def test_patch_makes_the_new_text_of_a_diff(tmp_path, size, kinds):
    require("patch")
    chance, file = random.Random(size + kinds), tmp_path / "file"
    for context in (0, 3) * (1 if size > 100 else 4):
        old, new = edited(chance, size, kinds)
        file.write_bytes(old)
        diff = diffs.unified("file", old, new, context).encode()
        said = subprocess.check_output(["patch", "--fuzz=0", file], input=diff)
        assert file.read_bytes() == new
        assert b"offset" not in said


@pytest.mark.parametrize("line", ["line {}\n", "the same\n"])
def test_only_the_changed_half_of_a_long_file_is_shown_as_changed(line):
    old = [line.format(number) for number in range(30_000)]
    new = [f"new {number}\n" if number % 2 else each for number, each in enumerate(old)]
    diff = diffs.unified("file", "".join(old).encode(), "".join(new).encode())
    assert diff.count("\n-") == diff.count("\n+new") == 15_000


def test_a_new_block_stays_in_one_piece():
    old = b"one\na {\n x\n}\nb {\n x\n}\ntwo\n"
    new = b"1\na {\n x\n}\nc {\n x\n}\nb {\n x\n}\n2\n"
    assert "@@ -4,0 +5,3 @@\n+c {\n+ x\n+}\n" in diffs.unified("file", old, new, context=0)

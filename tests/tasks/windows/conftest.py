from pathlib import Path

import pytest

from tests.lab.windows.prefix import compile_program
from tests.tasks.windows.on_linux import RunnerOnLinux


@pytest.fixture(scope="module")
def setup_exe(tmp_path_factory):
    program = tmp_path_factory.mktemp("setup") / "setup.exe"
    compile_program(Path(__file__).with_name("busy_tool.c"), program)
    return program.read_bytes()


@pytest.fixture
def on_linux(tmp_path, monkeypatch):
    return RunnerOnLinux(tmp_path, monkeypatch)

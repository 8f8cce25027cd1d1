import stat
import subprocess

import pytest

from tasks.runner.providers.file.modes import resolve


@pytest.mark.parametrize("start", [0o644, 0o4751, 0o600])
@pytest.mark.parametrize(
    "mode", ["u=rw,go=r", "a+X", "g=u", "ug+s,o-rwx", "u+x-w", "=r", "+t", "go=,g+rX", "0640"]
)
def test_a_files_mode_is_what_chmod_makes(tmp_path, start, mode):
    file = tmp_path / "file"
    file.touch()
    file.chmod(start)
    subprocess.run(["chmod", mode, file], check=True, umask=0)
    assert resolve(mode, start, False) == stat.S_IMODE(file.stat().st_mode)


def test_a_readable_directory_is_searchable_unless_the_mode_is_symbolic():
    assert resolve("2640", 0, True) == 0o2750
    assert resolve("u=rw,g=rX", 0, True) == 0o650

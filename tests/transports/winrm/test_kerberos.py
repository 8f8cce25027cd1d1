import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.lab import cache, require


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_logins_against_a_real_kdc():
    """In a process of their own: pyspnego looks for the bindings once, when it is imported."""
    require("micromamba")
    cases = Path(__file__).with_name("kerberos_cases.py")
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider", cases],
        env=os.environ | {"PYTHONPATH": str(cache.kerberos() / "bindings")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr

"""Real test hosts and package repositories on loopback. See docs/lab.md."""

from tests.lab.host import Host, wait_until
from tests.lab.lab import Lab
from tests.lab.parts import LabError, require

__all__ = ["Host", "Lab", "LabError", "require", "wait_until"]

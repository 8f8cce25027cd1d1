"""The runner for POSIX targets: Python 3.6 or later, standard library only."""

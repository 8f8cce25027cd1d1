"""Whether orch could log in again after a change. `way_in.py` is how the runner asks."""

"""`orch diff`: each host compiled at a Git ref and in the working tree, from stored facts."""

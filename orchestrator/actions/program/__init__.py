"""Sending a task or a script to a target, running it and removing it, in one process."""

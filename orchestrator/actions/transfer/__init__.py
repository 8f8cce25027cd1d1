"""Copying files and trees to and from targets."""

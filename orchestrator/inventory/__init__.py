"""Targets, groups and selection."""

"""The functions that only plans have."""

"""Upgrading an agent: profiles, settings, and the work on Linux and Windows."""

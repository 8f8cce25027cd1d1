"""Applying Puppet code to a target, and the report of it."""

"""Plugins: what gives the value of a `_plugin` reference."""

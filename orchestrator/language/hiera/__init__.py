"""Hiera 5. `store` holds what all hosts share, and `search` looks keys up for one host."""

"""Reaching, reading and replacing files safely, for every provider."""

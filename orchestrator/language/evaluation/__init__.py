"""Gives the nodes of the syntax tree their values and effects."""

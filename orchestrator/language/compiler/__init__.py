"""Builds a catalog: resources, classes, collectors and the order in which they are evaluated."""

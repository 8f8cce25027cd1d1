"""A compile as a value: a request goes in, and plain data comes out."""

"""A real PuppetDB: its settings, its HTTP interface, and what is submitted to it."""

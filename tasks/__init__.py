"""Everything that runs on a target."""

"""`orch doctor`: trying each thing that orch needs of a target."""

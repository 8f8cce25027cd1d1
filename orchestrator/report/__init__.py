"""The page that `orch report` writes: the fleet as the store knows it."""

"""What the controller keeps between runs."""

"""What is done to one target."""

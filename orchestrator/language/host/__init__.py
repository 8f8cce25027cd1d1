"""What a compilation knows of its host, what it has read of that, and what it lacks."""

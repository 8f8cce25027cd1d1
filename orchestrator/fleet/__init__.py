"""Running one action on many targets."""

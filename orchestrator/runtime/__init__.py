"""Building and keeping the portable Ruby runtime, for targets and controllers without Ruby."""

"""Running modules' own Ruby on a target."""

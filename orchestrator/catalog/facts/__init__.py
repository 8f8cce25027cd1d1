"""The facts that the controller reads or derives, beside those that a runner gathers."""

"""From a compiled catalog to the steps that a runner carries out."""

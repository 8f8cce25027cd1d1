"""Plans: programs that perform actions on targets, step after step."""

"""The commands that `main` loads by name. Each imports what is slow to load when it runs."""

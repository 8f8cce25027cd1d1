"""The application: a project, its targets, and one way to run an action on them."""

"""The controller's end of the runner: its code, its protocol and its session."""

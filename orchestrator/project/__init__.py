"""A project on the controller: where it is, and what its own files say."""

"""Connect to a host, start a process, move bytes, close."""

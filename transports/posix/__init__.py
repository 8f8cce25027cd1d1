"""The POSIX dialect: running scripts with `sh`, as another user too."""

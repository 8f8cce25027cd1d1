"""The flags and arguments that commands share, their help, and advice on wrong ones."""

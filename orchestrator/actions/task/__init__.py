"""Tasks in Bolt's format: finding them, checking their parameters and running them."""

"""What the user sees and is asked: results, progress, logs and prompts."""

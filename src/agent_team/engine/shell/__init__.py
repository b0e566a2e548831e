"""Reading shell commands."""

"""What the user types after `/agent-team`."""

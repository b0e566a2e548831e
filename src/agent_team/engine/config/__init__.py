"""The compiled team, and the layers that customize it."""

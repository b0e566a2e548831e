"""Crossing old and new code with old and new tests, in a copy. This knows nothing of runs."""

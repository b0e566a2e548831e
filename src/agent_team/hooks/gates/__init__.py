"""Showing a gate to the user, and acting on the answer."""

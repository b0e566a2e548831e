"""The fast path: who may write and run what, decided before each call."""

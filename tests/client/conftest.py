from views.support import cli

__all__ = ["cli"]

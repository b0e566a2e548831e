"""The one kind of error that users see."""


class TeamError(Exception):
    """Something the user can put right. The message names the cause, then the fix."""

"""The check of a team as a whole. It lives in `render`, which refuses a team that fails it."""

from agent_team.render.team_rules import check_team

__all__ = ["check_team"]

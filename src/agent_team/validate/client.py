from agent_team.reading.client_names import VERSION

__all__ = ["VERSION"]

import pytest

from agent_team.engine.runtime.tracking import ignored_data


@pytest.fixture(autouse=True)
def nothing_is_set_aside(monkeypatch):
    """The guard protects only the ignored files that have no copy, so here none has."""
    monkeypatch.setattr(ignored_data, "MOST_FILES", 0)

"""Sorting the changed files for the user. In a shared tree nobody can tell who wrote what, so nobody is blamed."""

from __future__ import annotations

from agent_team.engine.core import globs
from agent_team.engine.core.graph import Graph
from agent_team.engine.core.state import State


def changed(state: State) -> list[str]:
    return [change["path"] for change in state.evidence.latest["changes"]] if state.evidence.latest else []


def outside(state: State, owned: list[str], paths: list[str]) -> list[str]:
    exact = set(owned)
    return [
        path
        for path in paths
        if globs.is_protected(path, state.team["protected"])
        or not (path in exact or globs.covers(owned, path))
    ]


def unowned(state: State, graph: Graph) -> list[str]:
    return outside(state, state.owned(graph), changed(state)) if graph.writers else []


def unwritten(state: State, graph: Graph) -> list[str]:
    """Files that a task owns, but that changed only while no writer was at work."""
    others = state.tree.written.union(unowned(state, graph))
    return [path for path in changed(state) if path not in others] if graph.writers else []


def team_files(state: State, graph: Graph) -> list[str]:
    ours = state.tree.written.difference(unowned(state, graph))
    return [path for path in changed(state) if path in ours] if graph.writers else []


def changed_tests(state: State) -> list[str]:
    return [path for path in changed(state) if globs.is_test(path, state.team["tests"])]

"""Checks, merges and what became of the tree."""

from __future__ import annotations

from agent_team.engine.core.events.changes import event, latest, reopen
from agent_team.engine.core.state import Evidence, Result, State
from agent_team.engine.git.snapshots import Trees


@event
def check_started(state: State, command: str, timeout: float, log: str) -> None:
    state.checking[log] = {"command": command, "timeout": timeout, "at": state.last_event_at}


@event
def checked(
    state: State, result: Result, log: str, leftovers: dict[str, str], rewritten: list[str], worktrees: Trees
) -> None:
    state.checking.pop(log, None)
    state.leftovers_in(worktrees).update(leftovers)
    state.rewritten.update([] if worktrees else rewritten)
    key = f"{result['tree']} {result['command']}"
    if result["status"] == "pass":
        state.passes[key] = result
    else:
        state.failures[key] = result
    if result["flaky"] and result["command"] not in state.flaky:
        state.flaky.append(result["command"])


@event
def reclaimed(state: State, paths: list[str], worktrees: dict[str, str]) -> None:
    for path in paths:
        state.leftovers_in(worktrees).pop(path, None)
    state.written.update([] if worktrees else paths)


@event
def baselined(
    state: State, results: dict[str, Result], setup_failure: Result | None, target: dict[str, str]
) -> None:
    state.baseline, state.setup_failure, state.target = results, setup_failure, target


@event
def baseline_retried(state: State) -> None:
    state.baseline = state.setup_failure = None


@event
def merged(state: State, tasks: list[str], tip: Trees, conflicts: dict[str, str], joiner: str) -> None:
    for task in tasks:
        worker = latest(state, task)
        worker.merged, worker.merged_at = True, state.last_event_at
    state.tip, state.stale, state.writing = tip, True, True
    notes = [f"Merge conflict in {path}, with the work of {source}." for path, source in conflicts.items()]
    state.irregularities += notes
    if conflicts and joiner:
        reopen(state, joiner, notes)
        state.tasks[joiner].conflicts += conflicts


@event
def joined(state: State, evidence: Evidence, moved: list[str]) -> None:
    """`moved` are the paths that differ from `state.rest`."""
    if state.writing:
        state.written.update(moved)
    elif state.evidence:
        state.disturbed = list(dict.fromkeys(state.disturbed + moved))
    state.evidence, state.stale, state.writing = evidence, False, False
    state.tip = state.rest = evidence["trees"]


@event
def looked(state: State, trees: Trees, written: list[str] | None = None) -> None:
    """`written` is given if writers have been at work since `state.rest`."""
    state.rest = trees
    if written is not None:
        state.written.update(written)
        state.writing = False


@event
def tree_moved(state: State) -> None:
    state.stale = True


@event
def document_assembled(state: State, digest: str) -> None:
    state.assembled = digest


@event
def document_sealed(state: State, digest: str) -> None:
    state.document = digest


@event
def irregular(state: State, text: str) -> None:
    if text not in state.irregularities:
        state.irregularities.append(text)

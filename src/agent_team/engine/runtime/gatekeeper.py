"""Showing a gate and taking the user's answer. Only hooks call this, and only for the user's own act."""

from __future__ import annotations

from dataclasses import replace

from agent_team.engine.core import answers, events, text
from agent_team.engine.core.answers import APPROVE, COMMIT, RETRY
from agent_team.engine.core.gates import Gate
from agent_team.engine.core.trees import Trees, Untracked
from agent_team.engine.git import snapshots
from agent_team.engine.runtime import background, committing, documents, worktrees
from agent_team.engine.runtime.run import Run
from agent_team.errors import TeamError


class NotAnswerable(TeamError):
    """The answer is not to the gate that is open now."""


def recheck_tree(run: Run) -> list[str]:
    """Before a result is shown or approved, see that it is still the one on disk. Returns the paths that moved."""
    gate, evidence, space = run.step().gate, run.state.evidence.latest, run.workspace()
    if not gate or not evidence or not (gate.kind in ("ship", "stage") or gate.topic == "changed"):
        return []
    if run.graph.writers:
        if moved := space.changes(evidence["trees"], space.snapshot()):
            run.record(events.TreeMoved())
            return [change["path"] for change in moved]
    elif gate.kind == "ship" and documents.digest(run) != run.state.evidence.document:
        run.record(events.Irregular(text="The document was changed after the team wrote it."))
        run.record(events.DocumentSealed(digest=documents.digest(run)))
    return []


def show(run: Run, call: str = "") -> Gate | None:
    """Note that the open gate is in front of the user; through the question `call`, if there is one."""
    with run.locked() as state:
        gate = run.step().gate
        if gate and (call or not state.user.shown or state.user.shown["key"] != gate.key):
            run.record(events.GateShown(key=gate.key, call=call))
    return gate


def answer(run: Run, choice: str, note: str, how: str) -> None:
    if choice in (APPROVE, COMMIT, RETRY) and (moved := recheck_tree(run)):
        raise NotAnswerable(
            f"That answer was not recorded: {text.some(moved)} changed after the user was shown the gate. "
            "If a program keeps writing there, the user has to stop it. "
            "Having git ignore the file helps only if it is new since gate A."
        )
    gate = run.step().gate
    base, untracked = _base(run) if gate and (gate.kind, choice) == ("plan", APPROVE) else ({}, {})
    with run.locked() as state:
        if not gate or run.step().gate != gate or not state.user.shown or state.user.shown["key"] != gate.key:
            raise NotAnswerable("That answer was not recorded: what the user saw is no longer what is open.")
        offered = answers.offered(gate, run.graph)
        if choice not in offered:
            raise NotAnswerable(f"This gate's answers are: {', '.join(offered)}.")
        run.record(events.Answered(gate=gate.kind, answer=choice, note=note, how=how))
        for event in list(
            offered[choice].effect(answers.Asked(state, run.graph, gate, note, base, untracked))
        ):
            run.record(event)
    if run.state.user.wants_commit:
        run.record(events.Committed(text=committing.commit(run)))
    if run.state.outcome == "approved":
        worktrees.remove_merged(run)
    background.run_due(run)


def abort(run: Run) -> None:
    with run.locked() as state:
        if not state.outcome:
            run.record(events.Ended(outcome="aborted"))


def _base(run: Run) -> tuple[Trees, dict[str, Untracked]]:
    assert run.state.plan.latest
    labels = snapshots.repositories(run.project, run.state.plan.latest["repositories"])
    space = replace(run.workspace(), labels=labels, untracked={})
    return space.keep(run.id, space.snapshot()), space.list_untracked()

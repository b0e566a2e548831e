"""Showing a gate and taking the user's answer. Only hooks call this, and only for the user's own act."""

from __future__ import annotations

import contextlib

from agent_team.engine.core import answers, events, text
from agent_team.engine.core.answers import APPROVE, BUILD, COMMIT, RETRY
from agent_team.engine.core.gates import Gate
from agent_team.engine.plans import plan_project
from agent_team.engine.proof import copies
from agent_team.engine.runtime import jobs, planning, tracking
from agent_team.engine.runtime.delivery import documents
from agent_team.engine.runtime.run import Run
from agent_team.engine.runtime.workers import worktrees
from agent_team.errors import TeamError


class NotAnswerable(TeamError):
    """The answer is not to the gate that is open now."""


def recheck_tree(run: Run) -> None:
    """Before a result is shown or approved, see whether the checks still speak for what is on disk."""
    gate = run.step().gate
    if gate and run.graph.writers and gate.topic in ("ship", "stage", "changed"):
        tracking.look(run)
    elif gate and gate.topic == "ship" and documents.digest(run) != run.state.evidence.document:
        run.record(events.Irregular(text="The document was changed after the team wrote it."))
        run.record(events.DocumentSealed(digest=documents.digest(run)))


def show(run: Run, call: str = "") -> Gate | None:
    """Note that the open gate is in front of the user; through the question `call`, if there is one."""
    with run.locked() as state:
        gate = run.step().gate
        if gate and (call or not state.user.shown or state.user.shown["key"] != gate.key):
            run.record(events.GateShown(key=gate.key, call=call))
    return gate


def answer(run: Run, choice: str, note: str, how: str) -> None:
    gate, known = run.step().gate, dict(run.state.tree.files.mattered)
    if gate and gate.topic in ("ship", "stage", "changed") and choice in (APPROVE, BUILD, COMMIT, RETRY):
        recheck_tree(run)
        # A change from outside is no part of the work, so the answer stands if the checks still pass.
        if jobs.run_due(run, slow=True).gate != gate and run.graph.writers:
            moved = [
                path for path, times in run.state.tree.files.mattered.items() if known.get(path) != times
            ]
            what = text.some(moved) or "the work"
            raise NotAnswerable(
                f"That answer was not recorded: {what} changed after the user was shown the gate."
            )
    base, untracked = planning.base(run) if gate and (gate.kind, choice) == ("plan", APPROVE) else ({}, {})
    with run.locked() as state:
        if not gate or run.step().gate != gate or not state.user.shown or state.user.shown["key"] != gate.key:
            raise NotAnswerable("That answer was not recorded: what the user saw is no longer what is open.")
        offered = answers.offered(gate, run.graph)
        if choice not in offered:
            raise NotAnswerable(f"This gate's answers are: {', '.join(offered)}.")
        run.record(events.Answered(gate=gate.kind, answer=choice, note=note, how=how))
        asked = answers.Asked(state, run.graph, gate, note, base, untracked)
        for event in list(offered[choice].effect(asked)):
            run.record(event)
    jobs.run_due(run)
    if run.state.outcome:
        _wind_up(run)


def change_shipping(run: Run, branch: str | None, message: str) -> None:
    """At gate B, and with no further round."""
    if branch and (fault := plan_project.branch_fault(branch, run.project, run.graph.plan["repositories"])):
        raise NotAnswerable(f"The branch was not changed. {fault.cause} {fault.fix}")
    run.record(events.ShippingChanged(branch=branch, message=message))


def abort(run: Run) -> None:
    if not run.state.outcome:
        with contextlib.suppress(TeamError):  # A run that git cannot read must still end.
            tracking.look(run)  # while the workers' commands still count as theirs
        with run.locked() as state:
            if not state.outcome:
                run.record(events.Ended(outcome="aborted"))
        with contextlib.suppress(TeamError):
            _wind_up(run)


def _wind_up(run: Run) -> None:
    copies.discard(run.folder)
    if run.state.tree.files.work:
        tracking.trees(run)  # on refs, for `undo`
    if run.state.outcome == "approved":
        worktrees.remove_merged(run)

"""The user's answers to gates. Only hooks call this, and only for the user's own act."""

from __future__ import annotations

from dataclasses import replace

from agent_team.engine.core import globs, text, verdicts
from agent_team.engine.core.state import Hold
from agent_team.engine.core.step import BEFORE_A_ROUND, Gate, already_red
from agent_team.engine.git import snapshots
from agent_team.engine.runtime import background, committing, documents, worktrees
from agent_team.engine.runtime.run import Run
from agent_team.errors import TeamError

APPROVE, COMMIT, REVISE, ALONE = "Approve", "Approve and commit", "Revise", "Work alone"
RETRY, WAIVE, ABORT = "Retry", "Waive", "Abort"

ANSWERS = {
    "plan": (APPROVE, REVISE, ALONE, ABORT),
    "stage": (APPROVE, REVISE, ABORT),
    "ship": (APPROVE, COMMIT, REVISE, ABORT),
    "escalation": (RETRY, REVISE, WAIVE, ABORT),
}


class NotAnswerable(TeamError):
    """The answer is not to the gate that is open now."""


def options(run: Run, gate: Gate) -> list[str]:
    return [answer for answer in ANSWERS[gate.kind] if answer != COMMIT or run.graph.writers]


def look_again(run: Run) -> list[str]:
    """Before a result is shown or approved, see that it is still the one on disk. Returns the paths that moved."""
    gate, evidence, space = run.step().gate, run.state.evidence, run.workspace()
    if not gate or not evidence or not (gate.kind in ("ship", "stage") or gate.reason == "changed"):
        return []
    if run.graph.writers:
        if moved := space.changes(evidence["trees"], space.snapshot()):
            run.record("tree_moved")
            return [change["path"] for change in moved]
    elif gate.kind == "ship" and documents.digest(run) != run.state.document:
        run.record("irregular", text="The document was changed after the team wrote it.")
        run.record("document_sealed", digest=documents.digest(run))
    return []


def show(run: Run, call: str = "") -> Gate | None:
    """Note that the open gate is in front of the user; through the question `call`, if there is one."""
    with run.locked() as state:
        gate = run.step().gate
        if gate and (call or not state.shown or state.shown["key"] != gate.key):
            run.record("gate_shown", key=gate.key, call=call)
    return gate


def answer(run: Run, choice: str, note: str, how: str) -> None:
    if choice in (APPROVE, COMMIT, RETRY) and (moved := look_again(run)):
        raise NotAnswerable(
            f"That answer was not recorded: {text.some(moved)} changed after the user was shown the gate. "
            "If a program keeps writing there, the user has to stop it. "
            "Having git ignore the file helps only if it is new since gate A."
        )
    gate = run.step().gate
    base = _base(run) if gate and (gate.kind, choice) == ("plan", APPROVE) else {}
    with run.locked() as state:
        if not gate or run.step().gate != gate or not state.shown or state.shown["key"] != gate.key:
            raise NotAnswerable("That answer was not recorded: what the user saw is no longer what is open.")
        if choice not in options(run, gate):
            raise NotAnswerable(f"This gate's answers are: {', '.join(options(run, gate))}.")
        run.record("answered", gate=gate.kind, answer=choice, note=note, how=how)
        if choice in (ABORT, ALONE):
            run.record("ended", outcome="aborted" if choice == ABORT else "alone")
        elif choice == REVISE:
            _revise(run, gate, note)
        elif gate.kind == "escalation":
            (_retry if choice == RETRY else _waive)(run, gate, note)
        elif gate.kind == "plan":
            run.record("plan_approved", **base)
        elif gate.kind == "stage":
            run.record("stage_passed", task=gate.task, stage=gate.stage)
        else:
            run.record("ended", outcome="approved")
    if choice == COMMIT:
        run.record("committed", text=committing.commit(run))
    if run.state.outcome == "approved":
        worktrees.remove_merged(run)
    background.settle(run)


def abort(run: Run) -> None:
    with run.locked() as state:
        if not state.outcome:
            run.record("ended", outcome="aborted")


def _base(run: Run) -> dict[str, object]:
    assert run.state.plan
    labels = snapshots.repositories(run.project, run.state.plan["repositories"])
    space = replace(run.workspace(), labels=labels, untracked={})
    return {"base": space.keep(run.id, space.snapshot()), "untracked": space.list_untracked()}


def _revise(run: Run, gate: Gate, note: str) -> None:
    state = run.state
    asked = f"The user asks: {note}" if note else "The user asked for another pass, and gave no details."
    if gate.kind == "ship":
        # With no word from the user, what is left to improve is the minor findings.
        minor = [] if note and run.graph.writers else verdicts.findings(state, run.graph, "minor")
        blocking = [] if run.graph.writers else verdicts.findings(state, run.graph, "blocking")
        found = verdicts.Problems(findings=blocking + minor)
        run.record("round_started", redo=verdicts.rework(state, run.graph, found, asked))
    elif gate.kind == "stage":
        for task in gate.tasks(run.graph):
            run.record("retried", task=task, granted=[], feedback=[asked])
    else:
        run.record("revision_asked", note=note, extra_round=gate.reason == "rounds")


def grantable(run: Run, hold: Hold) -> list[str]:
    """The paths that Retry would give: those asked for that a plan could have given too."""
    repositories = run.graph.plan["repositories"]
    return [
        path
        for path in hold["needs"]
        if not globs.is_protected(path, run.state.team["protected"])
        if not globs.escapes(path) or globs.covers(repositories, path)
    ]


def _retry(run: Run, gate: Gate, note: str) -> None:
    if hold := run.state.progress(gate.task).hold:
        writes = run.graph.tasks[gate.task].role["writes"]
        granted = grantable(run, hold) if writes else []
        feedback = [f"The last attempt stopped here: {hold['text']}"] if writes else []
        feedback += [f"The user has granted you {', '.join(granted)}."] if granted else []
        feedback += [f"The user says: {note}"] if note else []
        run.record("retried", task=gate.task, granted=granted, feedback=feedback)
    elif gate.reason in ("setup", "baseline"):
        run.record("baseline_retried")
    elif gate.reason in BEFORE_A_ROUND:
        run.record("round_started", redo=verdicts.next_round(run.state, run.graph, note))
    else:
        run.record("cap_raised", spawns=gate.wanted)


def _waive(run: Run, gate: Gate, note: str) -> None:
    state = run.state

    def waive(
        said: str, criteria: list[str] | None = None, verdicts: list[str] | None = None, **more: str
    ) -> None:
        said += f" The user's note: {text.line(note, 200)}" if note else ""
        run.record("waived", text=said, criteria=criteria or [], verdicts=verdicts or [], **more)

    if hold := state.progress(gate.task).hold:
        # Without its only builder, a run can meet none of its criteria.
        alone = hold["reason"] != "red" and [task.id for task in run.graph.writers] == [gate.task]
        criteria = [c["id"] for c in run.graph.plan["criteria"] if alone or c["check"] in hold["checks"]]
        waive(f"{gate.task} did not finish: {text.line(hold['text'], 300)}", criteria, task=gate.task)
    elif gate.reason == "baseline":
        criteria = [item["id"] for item in already_red(state, run.graph)]
        waive(f"{', '.join(criteria)} already failed before the work.", criteria)
    elif gate.reason in BEFORE_A_ROUND:
        found = verdicts.problems(state, run.graph)
        listed = [*found.criteria, *(text.line(verdicts.describe(item), 200) for item in found.findings)]
        judges = sorted({item["task"] for item in found.findings})
        waive(f"Still open after round {state.round}: {'; '.join(listed)}", found.criteria, judges)
    elif gate.reason == "setup":
        waive("The set-up failed.", cap="setup")
    else:
        waive(f"The cap on {'tokens' if gate.reason == 'budget' else 'spawns'} was lifted.", cap=gate.reason)

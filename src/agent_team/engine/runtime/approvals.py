"""Showing a gate and taking the user's answer. Hooks call this only for what the user did themselves."""

from __future__ import annotations

import contextlib

from agent_team.engine.core import answers, candidate, events, text
from agent_team.engine.core.answers import ABORT, APPROVE, COMMIT, REVISE, WAIVE
from agent_team.engine.core.gates import Gate
from agent_team.engine.plans import plan_file, plan_project
from agent_team.engine.runtime import jobs, planning, tracking
from agent_team.engine.runtime.evidence import candidates
from agent_team.engine.runtime.run import Run
from agent_team.errors import TeamError


class NotAnswerable(TeamError):
    """The answer is not to the gate that is open now."""


def show(run: Run, call: str = "") -> Gate | None:
    """Record that the user has been shown the open gate. `call` is the tool call that asks its question, if any."""
    with run.locked() as state:
        gate = run.step().gate
        if gate and (call or not state.user.shown or state.user.shown["key"] != gate.key):
            run.record(events.GateShown(key=gate.key, call=call))
    return gate


def answer(run: Run, choice: str, note: str, how: str) -> None:
    gate = run.step().gate
    if gate and gate.topic in ("ship", "stage", "step", "changed") and choice not in (REVISE, WAIVE, ABORT):
        gate = _look_again(run, gate)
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
    # A commit that fails opens gate B again, perhaps on a candidate that git's hooks have changed.
    jobs.advance(run, slow=choice == COMMIT)


def _look_again(run: Run, gate: Gate) -> Gate:
    """The gate as it is now. The answer stands only if the team's files and their results are as shown."""
    shown = candidate.on_disk(run.state.tree.files)
    if gate.topic == "changed":
        run.record(events.ResultsForgotten())  # the user may have mended a file that is not the team's
    now = jobs.advance(run, slow=True).gate
    if now and (now.key == gate.key or not run.graph.writers):
        return now
    on_disk = candidate.on_disk(run.state.tree.files)
    moved = [path for path, version in on_disk.items() if shown.get(path) != version]
    what = text.some(moved) or "the checks' results"
    raise NotAnswerable(f"That answer was not recorded: {what} changed after the user was shown the gate.")


def choose_files(run: Run, typed: str, include: bool) -> str:
    """Move files into or out of the candidate, and check the new one. `typed` is a path or a pattern, or several."""
    jobs.advance(run, slow=True)
    for names in ([typed], typed.replace(",", " ").split()):
        patterns = [plan_file.relative(name.strip("`'\"").removeprefix("@"), run.project) for name in names]
        if paths := candidates.choose(run, patterns, include):
            run.record(events.FilesChosen(paths=paths, include=include))
            jobs.advance(run, slow=True)
            return f"The commit now {'includes' if include else 'leaves out'} {text.some(paths)}."
    among = "uncommitted file that git sees and the commit leaves out" if include else "file of the commit"
    raise NotAnswerable(f"Nothing changed: {text.line(typed, 200)} matches no {among}.")


def change_shipping(run: Run, branch: str | None, message: str) -> None:
    """Set the commit's branch or message at gate B. This starts no round."""
    if branch and (fault := plan_project.branch_fault(branch, run.project, run.graph.plan["repositories"])):
        raise NotAnswerable(f"The branch was not changed. {fault.cause} {fault.fix}")
    run.record(events.ShippingChanged(branch=branch, message=message))


def abort(run: Run, elsewhere: bool = False) -> None:
    if not run.state.outcome:
        with contextlib.suppress(TeamError):  # A run that git cannot read must still end.
            tracking.look(run)  # while the workers' commands still count as theirs
        with run.locked() as state:
            if not state.outcome:
                run.record(events.Ended(outcome="aborted", elsewhere=elsewhere))
        with contextlib.suppress(TeamError):
            jobs.advance(run)

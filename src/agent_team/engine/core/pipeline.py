"""A pipeline's steps as a chain of candidates.

The rest of the engine is shown only the step that is under way, so it checks, proves and reviews that step
as it would a whole build.
"""

from __future__ import annotations

from typing import NamedTuple

from agent_team.engine.core.graph import Graph, Stage, Task
from agent_team.engine.core.plan import Criterion
from agent_team.engine.core.proof import CheckProof, of_check
from agent_team.engine.core.state import State


class Position(NamedTuple):
    step: str  # the builder's task
    passing: frozenset[str]  # the commands that pass now, or did at an earlier step


def position(state: State, whole: Graph) -> Position | None:
    """None unless the plan has several steps that build."""
    steps = [task.id for task in whole.writers if task.stage.get("step") == task.id]
    if len(steps) < 2:
        return None
    results = state.evidence.latest["results"] if state.evidence.latest else {}
    passing = {command for command, ran in results.items() if ran["status"] == "pass"}
    current = next((name for name in steps if not state.progress(name).passed), steps[-1])
    return Position(current, frozenset(passing | passed_earlier(state)))


def passed_earlier(state: State) -> set[str]:
    """The commands that passed at an earlier step, and so must still pass."""
    return {command for step in state.steps for command in step.passing}


def proved_earlier(state: State, command: str) -> CheckProof | None:
    proofs = (of_check(step.proof, command) for step in state.steps)
    return next((proof for proof in proofs if proof["proof"] == "proven"), None)


def narrowed(state: State, whole: Graph, at: Position) -> Graph:
    """`whole` with the current step's builder as its only writer, and the criteria that are due by now."""
    so_far = whole.writers[: [task.id for task in whole.writers].index(at.step) + 1]
    is_last, checks = so_far == whole.writers, at.passing | {task.check for task in so_far}
    criteria = [*whole.plan["criteria"], *_own_checks(state, whole)]
    due = [
        item
        for item in criteria
        if is_last or (item["check"] and (item["check"] in checks or item["regression"]))
    ]
    first = next(index for index, stage in enumerate(whole.stages) if stage.spec.get("step") == at.step)
    # The reviews and gates of earlier steps are left out, so that they never run again.
    stages = [stage for stage in whole.stages[:first] if "step" not in stage.spec or _is_work(stage)]
    stages += whole.stages[first:] if is_last else _with_path_reviewers(whole.stages[first:], at.step)
    later = [item for item in criteria if item not in due]
    return Graph({**whole.plan, "criteria": due}, stages, step=at.step, later=later)


def _is_work(stage: Stage) -> bool:
    return "gate" not in stage.spec and "use" not in stage.spec


def _own_checks(state: State, whole: Graph) -> list[Criterion]:
    """A step's own check is proven like a criterion's, and has to hold in later steps too."""
    taken = {"", *(item["check"] for item in whole.plan["criteria"])}
    seconds = state.team["limits"]["check_seconds"]
    tasks = {task.check: task for task in reversed(whole.writers)}  # the first step with each check
    return [
        Criterion(
            id=f"{task.id}.check",
            text=task.objective,
            check=check,
            regression=False,
            timeout=seconds,
            standing=True,
        )
        for check, task in reversed(tasks.items())
        if check not in taken
    ]


def _with_path_reviewers(stages: list[Stage], step: str) -> list[Stage]:
    """Each step is committed by itself, so the reviewers by path join each step's own review."""
    review = [stage for stage in stages if stage.spec.get("step") == step and "use" in stage.spec][-1]
    by_path: list[Task] = [task for stage in stages for task in stage.tasks if task.paths]
    joined = Stage(review.spec, review.tasks + [task.replace(id=f"{step}.{task.id}") for task in by_path])
    return [joined if stage is review else stage for stage in stages if stage.spec.get("id") != "by-path"]

"""What gate A warns of: risks of a valid plan in this repository."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from agent_team.engine.core import text
from agent_team.engine.core.plan import Criterion, Plan
from agent_team.engine.git import commits, linked_worktrees
from agent_team.engine.plans import follow_up_rules, plan_project, plan_rules
from agent_team.engine.proof import ignored
from agent_team.engine.runtime.planning import branches
from agent_team.engine.runtime.run import Run
from agent_team.engine.runtime.tracking import ignored_data


def of(run: Run, plan: Plan) -> list[str]:
    warnings = [
        f"{one.id} and {other.id} both own {text.line(path, 80)}, so they may conflict."
        for one, other, path in itertools.islice(plan_rules.overlaps(run.graph_of(plan)), 5)
    ]
    warnings += plan_project.warnings(plan, run.state.team, run.project)
    for item in replaced_criteria(run, plan):
        warnings.append(f"This replaces an earlier criterion: {text.line(item['text'], 200)}")
    if unseen := [path for _, path in plan_project.unseen(plan, run.project)]:
        warnings.append(
            f"Git does not see {text.some(unseen)}, so changes there are neither reviewed nor undone."
        )
    if run.is_native and run.state.tree.opening:
        warnings += _about_the_repository(run, plan)
    return warnings


def replaced_criteria(run: Run, plan: Plan) -> list[Criterion]:
    earlier = run.state.plan.follow_up
    return follow_up_rules.replaced(plan, earlier) if earlier and run.graph_of(plan).writers else []


def _about_the_repository(run: Run, plan: Plan) -> Iterator[str]:
    state, writes = run.state, bool(run.graph_of(plan).writers)
    space = run.workspace().replace(labels=list(state.tree.opening))
    top, early = space.home(space.labels[0]), space.differences(state.tree.opening, space.snapshot())
    if early and not state.plan.approved:
        yield f"Changed since the run opened, and not going to be reviewed: {text.some(list(early))}."
    if space.too_large:
        yield (
            f"Too large to keep a copy of, so changes there are neither seen nor undone: "
            f"{text.some(sorted(space.too_large))}. The setting is limits.max_untracked_bytes."
        )
    if past_limit := ignored_data.survey(run, space).past_limit:
        yield (
            f"Ignored, and too much to set aside, so a command could destroy it for good: "
            f"{text.some(past_limit)}. The setting is limits.max_ignored_bytes."
        )
    if plan["isolation"] == "worktree" and (obstacle := linked_worktrees.obstacle(top)):
        yield f"Git cannot make worktrees here, so ask for a plan without them. It says: {text.line(obstacle, 200)}"
    if writes and (what := commits.under_way(top)):
        yield f"{what.capitalize()} is in progress. The team can work, but nothing is committed until you end it."
    if writes and not state.plan.approved and (other := branches.other_work(run)):
        if plan.get("branch", "") in ("", commits.branch(top)):
            yield f"This branch holds other work ({other}). At gate B, `branch: <name>` gives this task its own."
        else:
            yield f"The new branch starts from this one, so it holds other work too ({other})."
    if plan["isolation"] == "worktree" and (lacking := ignored.lacking(top, state.team["caches"])):
        fix = "List what the checks need in .worktreeinclude."
        yield f"Worktrees lack what git ignores: {text.some(lacking, 8)}. {fix}"

"""progress.md and history.log: a run's state and its events, for people and for the lead of a later run."""

from __future__ import annotations

from agent_team.engine.core import text
from agent_team.engine.runtime.run import Run
from agent_team.engine.store import paths
from agent_team.views import cost, history, layout, lookup, markdown, overview, replies, result_text, status
from agent_team.views.result import RunResult


def write(run: Run) -> None:
    """This follows every hook that changed the run, so it reads the ledger alone: no git, no transcripts."""
    run.refresh()
    paths.write(run.folder / "progress.md", progress(run))
    if replies.are_drafted(run):
        paths.write(run.folder / replies.FILE, replies.drafts(RunResult(run)))
    history.update(run)
    run.cache_state()


def progress(run: Run) -> str:
    state, now, plan = run.state, overview.gather(run, live=False), lookup.plan(run)
    facts = [
        f"Run: {run.id}, opened {history.moment(state.opened_at)}",
        f"Asked for: {state.request}",
        f"Approach: {plan['approach']}" if plan and plan["approach"] else "",
        f"Stage: {status.stage(now)}",
        f"Waiting for {now['waiting_for']}",
        *now["advice"],
        f"Tokens: {cost.sentence(now['tokens']['total'], now['budget_tokens'])}",
    ]
    tasks = []
    for row in now["tasks"]:
        tokens, activity = f"{cost.spent(row['tokens']):,}", text.line(row["activity"], 80)
        tasks.append([row["id"], row["role"], row["state"], tokens, activity])
    result = RunResult(run)
    sections = [*result_text.whole(result), layout.Section("Git", [result.committed])]
    return markdown.document(
        f"# {markdown.plain(now['goal'], 200)}",
        markdown.bullets(facts, 1000),
        markdown.section("Plan's faults", markdown.bullets(state.plan.faults)),
        markdown.section("Tasks", markdown.table(["Task", "Role", "State", "Tokens", "Last word"], tasks)),
        *(markdown.section(markdown.plain(part.heading), markdown.listed(part, 20)) for part in sections),
        f"As of {history.moment(state.last_event_at, seconds=True)}. Every event is in history.log.",
    )

"""Where a run stands, as data. `agent-team status --json` prints it, and the other views put it in words."""

from __future__ import annotations

import time
from typing import TypedDict

from agent_team.client import transcripts
from agent_team.engine.core import answers, events, proof
from agent_team.engine.core.graph import Task
from agent_team.engine.core.proof import Piece, Search
from agent_team.engine.core.state import FINISHED, LIVE, Usage, Worker
from agent_team.engine.core.step import Step
from agent_team.engine.runtime.run import Run
from agent_team.views import cost, gate_text, headline, lookup
from agent_team.views.result import RunResult, checks, criteria

IDLE_STATES = (*FINISHED, "pending", "not started")  # the states of a task that nobody works on
FINDING_KEYS = ("id", "severity", "text", "file", "line", "reproduction", "preexisting")


class TaskRow(TypedDict):
    id: str
    role: str
    state: str
    attempts: int
    active_at: float | None
    activity: str
    silent: bool
    tokens: Usage


class _Proved(TypedDict, total=False):
    """Only for a criterion with a check."""

    proof: str
    proof_reason: str


class CriterionRow(_Proved):
    id: str
    text: str
    mark: str
    evidence: str
    label: str  # one of `criteria.SIGNS`


class Overview(TypedDict):
    run: str
    goal: str
    pattern: str
    action: str
    gate: str
    outcome: str
    stage: str
    round: int
    max_rounds: int
    waiting_for: str
    advice: list[str]
    tasks: list[TaskRow]
    criteria: list[CriterionRow]
    findings: list[dict[str, object]]
    checks: list[checks.Running]
    tokens: cost.Tokens
    budget_tokens: int
    verified: bool
    untested: list[Piece]
    untested_search: Search | None
    tree: str  # the candidate's, in the project's own repository; empty until there is one
    passed: bool
    verdict: str  # empty before gate B


def gather(run: Run, live: bool = True) -> Overview:
    """Without `live`, only the ledger is read."""
    state, step, plan = run.state, run.step(), lookup.plan(run)
    live = live and run.is_native
    # The ledger's counts lack what running agents and the lead have used since the last hook.
    tokens = cost.grouped(state, transcripts.token_usage(state) if live else state.cost.usage)
    result = RunResult(run)
    return Overview(
        run=run.id,
        goal=result.goal,
        pattern=plan["pattern"] if plan else "",
        action=step.action,
        gate=step.gate.kind if step.gate else "",
        outcome=state.outcome,
        stage=_stage(step),
        round=state.round,
        max_rounds=state.max_rounds,
        waiting_for=_waiting_for(run, step),
        advice=_advice(run, step),
        tasks=[_task(run, task, tokens, live) for task in run.tasks.values() if not state.is_idle(task)],
        criteria=[_criterion(result, found) for found in result.criteria],
        findings=[
            {**{key: getattr(one, key) for key in FINDING_KEYS}, "fixed": one.status == "fixed"}
            for one in result.findings
            if one.status != "withdrawn"
        ],
        checks=checks.running(run) if live and not state.outcome else [],
        tokens=tokens,
        budget_tokens=plan["budget_tokens"] if plan else 0,
        verified=run.is_native,
        untested=result.proof["untested"] if result.proof else [],
        untested_search=result.proof["search"] if result.proof else None,
        tree=result.tree,
        passed=result.has_passed,
        verdict=result.verdict if result.is_at_the_end else "",
    )


def _stage(step: Step) -> str:
    topic = step.gate.topic if step.gate else ""
    if topic in ("plan", "ship"):
        return gate_text.HEADERS[topic]
    if step.stage:
        return step.stage
    if topic in ("setup", "baseline", "timeout"):
        return "before the work"
    return {"plan": "planning", "done": "ended", "paused": "paused"}.get(step.action, "final checks")


def _waiting_for(run: Run, step: Step) -> str:
    if step.action == "done":
        return f"nothing: the run is {events.OUTCOMES[run.state.outcome]}"
    if step.action == "paused":
        return "you: the run is paused, and every guard is off"
    if step.gate:
        return f"your {'decision:' if step.gate.kind == 'escalation' else 'answer on'} {answers.about(step.gate)}"
    if step.work:
        return f"the lead, which builds {step.work.id}"
    return headline.awaited(run, step) if step.action == "wait" else f"the lead: {headline.doing(run, step)}"


def _advice(run: Run, step: Step) -> list[str]:
    if not run.is_native:
        return [lookup.FOREIGN] + (
            [] if run.state.outcome else ["Type /agent-team resume · /agent-team abort"]
        )
    if step.gate:
        # The file may still hold an earlier gate.
        shown = run.state.user.shown and run.state.user.shown["key"] == step.gate.key
        where = [f"The question is in {gate_text.where(run)}"] if shown else []
        return [*where, gate_text.how_to_type(run, step.gate)]
    return ["Type /agent-team resume"] if step.action == "paused" else []


def _task(run: Run, task: Task, tokens: cost.Tokens, live: bool) -> TaskRow:
    state = run.state
    attempts, last = state.progress(task.id).attempts, state.last(task.id)
    row = TaskRow(
        id=task.id,
        role=task.role_name,
        state=_state(run, task, last),
        attempts=len(attempts),
        active_at=(last.ended_at or last.active_at) if last else None,
        activity=(last.note or (last.report or {}).get("summary", "")) if last else "",
        silent=False,
        tokens=cost.add(tokens["by_agent"][w.name] for w in attempts if w.name in tokens["by_agent"]),
    )
    if live and last and last.status in LIVE:
        row["active_at"] = transcripts.last_active(state, last)
        row["silent"] = transcripts.is_silent(state, last, time.time())
        row["activity"] = last.note if last.status == "interrupted" else transcripts.last_call(state, last)
    return row


def _state(run: Run, task: Task, last: Worker | None) -> str:
    progress = run.state.progress(task.id)
    if progress.hold:
        return "checks fail" if progress.hold["checks"] else progress.hold["reason"]
    if progress.status == "active" and last:
        return "waiting" if last.waiting else {"spawned": "starting"}.get(last.status, last.status)
    if progress.status == "pending" and run.state.outcome:
        return "unfinished" if last else "not started"
    return progress.status


def _criterion(result: RunResult, found: criteria.Standing) -> CriterionRow:
    item, label = found.criterion, found.label
    mark, evidence = criteria.UNMET.get(label, "pass"), " ".join(found.reasons)
    row = CriterionRow(id=item["id"], text=item["text"], mark=mark, evidence=evidence, label=label)
    if item["check"]:
        shown = proof.of_check(None if label == "open" else result.proof, item["check"])
        row["proof"], row["proof_reason"] = shown["proof"], shown["reason"]
    return row

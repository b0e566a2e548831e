"""The ledger's events in words, one line each."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from agent_team.engine.core import text, verdicts
from agent_team.engine.runtime.run import Run
from agent_team.views import lookup, summary, units

Data = dict[str, Any]

UNTOLD = ("measured", "launched", "verb_queued", "closed", "looked", "document_assembled", "document_sealed")
SENTENCES = {
    "opened": "The run opened: {request}",
    "plan_approved": "The plan is approved, and the working tree is noted as the base.",
    "revision_asked": "The user asked for a changed plan. {note}",
    "claimed": "{task} read its brief.",
    "isolated": "{task} got a worktree.",
    "sent_back": "{task} was sent back: {why}",
    "waiting": "{task} is waiting.",
    "interrupted": "{task} was interrupted: {why}.",
    "continued": "{task} was told to go on.",
    "lost": "{task} was lost: {why}.",
    "voided": "The verdict of {task} is void: {why}.",
    "retried": "{task} gets another attempt.",
    "check_started": "Running `{command}`.",
    "baselined": "The checks have run once, before any work.",
    "baseline_retried": "The set-up and the first checks will run again.",
    "tree_moved": "The working tree changed, so the evidence is out of date.",
    "irregular": "Irregular: {text}",
    "gate_shown": "A gate was shown to the user.",
    "stage_passed": "The user let the run go on.",
    "cap_raised": "The user raised a cap.",
    "waived": "Waived: {text}",
    "nudged": "The lead stopped early, and was reminded of its step.",
    "tier_failed": "Subagents stand in for the plan's tier: {why}.",
    "refused": "Refused {who}: {what}. {why}",
    "paused": "The user paused the run, which lifts every guard.",
    "unpaused": "The user resumed the run.",
    "adopted": "Another session took the lead.",
    "committed": "{text}",
}
GATES = {"plan": "gate A", "ship": "gate B", "stage": "a step's gate", "escalation": "an escalation"}


def _reported(data: Data) -> str:
    if hold := data.get("hold"):
        return f"{data['task']} stopped ({hold['reason']}): {hold['text']}"
    report = data["report"] or {}
    found = f" ({text.count(len(report['findings']), 'finding')})" if report.get("findings") else ""
    return f"{data['task']} reported{found}: {report.get('summary', '')}"


def _checked(data: Data) -> str:
    ran = data["result"]
    took = f"{units.duration(ran['seconds'])}, {data['log']}"
    return f"`{text.line(ran['command'], 200)}` {verdicts.outcome(ran)} ({took})."


def _merged(data: Data) -> str:
    conflicts = f", with conflicts in {text.some(list(data['conflicts']))}" if data["conflicts"] else ""
    return f"Merged the work of {text.some(data['tasks'])}{conflicts}."


COMPOSED: dict[str, Callable[[Data], str]] = {
    "plan_refused": lambda d: (
        f"The plan has {text.count(len(d['faults']), 'fault')}: {' '.join(d['faults'])}"
    ),
    "plan_proposed": lambda d: f"The lead proposed a plan ({d['plan']['pattern']}): {d['plan']['goal']}",
    "spawned": lambda d: f"{d['task']} started ({', '.join(filter(None, [d['role'], d['model']]))}).",
    "reported": _reported,
    "checked": _checked,
    "reclaimed": lambda d: f"A builder edited what a command had left: {text.some(d['paths'])}.",
    "merged": _merged,
    "joined": lambda d: (
        f"Gathered the evidence: {text.count(len(d['evidence']['changes']), 'changed file')}."
    ),
    "round_started": lambda d: f"A new round started, for {text.some(list(d['redo']))}.",
    "answered": lambda d: f"The user answered {GATES.get(d['gate'], d['gate'])}: {d['answer']}. {d['note']}",
    "ended": lambda d: f"The run is {summary.OUTCOMES[d['outcome']]}.",
}


def sentence(kind: str, data: Data) -> str:
    if kind in COMPOSED:
        said = COMPOSED[kind](data)
    elif kind in SENTENCES:
        said = SENTENCES[kind].format_map(defaultdict(str, data))
    else:
        said = f"{kind.replace('_', ' ').capitalize()}: {', '.join(f'{k} {v}' for k, v in data.items())}"
    return text.line(said[:2000], 1000)


def entries(run: Run) -> list[tuple[float, str]]:
    return [(at, sentence(kind, data)) for _, at, kind, data in lookup.own_events(run) if kind not in UNTOLD]


def log(run: Run) -> str:
    return "".join(f"{units.moment(at, seconds=True)}  {said}\n" for at, said in entries(run))

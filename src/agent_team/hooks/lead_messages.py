"""A step in words: what the lead is told after each event."""

from __future__ import annotations

from agent_team.engine.core import text
from agent_team.engine.core.state import Worker
from agent_team.engine.core.step import Step
from agent_team.engine.runtime.run import Run, folders
from agent_team.hooks import calls, protocol, tiers, tool_calls
from agent_team.hooks.protocol import Payload, Reply
from agent_team.views import gate_text, headline, summary

# The client cuts a hook's text at 10,000 characters.
MAX_CHARACTERS = 9500


def reply(run: Run, payload: Payload, step: Step, preface: str = "") -> Reply:
    return protocol.context(payload["hook_event_name"], tell(run, step, preface), status(run, step))


def status(run: Run, step: Step) -> str:
    return f"agent-team: {headline.line(run, step)}"


def tell(run: Run, step: Step, preface: str = "") -> str:
    if step.gate:
        gate_text.write(run, step.gate)
    message = "\n".join(filter(None, [status(run, step), preface, _advice(run, step)]))[:MAX_CHARACTERS]
    for call in calls.for_step(run, step):
        line = tool_calls.line(call["tool"], tiers.for_step(run, step).as_told(run, call))
        if len(message) + len(line) > MAX_CHARACTERS:
            break  # the rest are handed out when these have been made
        message += line
    return message


def about_stalled(run: Run, step: Step, stalled: list[Worker]) -> str:
    advice = (
        "Every teammate is idle until it gets a message. Answer what they asked you, or put it to the user. "
        "If nothing is open, make these calls."
    )
    return f"{status(run, step)}\n{advice}" + "".join(
        tool_calls.line("SendMessage", tool_calls.reminder(run, w)) for w in stalled
    )


def _advice(run: Run, step: Step) -> str:
    if step.gate:
        return (
            "Ask exactly this. If you cannot, end your turn with the question's text and: "
            f"{gate_text.how_to_type(run, step.gate)}"
        )
    if step.action == "plan":
        return f"{_planning(run)}\nPlan file: {run.plan_file}"
    if step.action == "done" and run.state.outcome == "alone":
        return "The guards are off. Do the task yourself now, as you would without a team."
    if step.action == "done":
        return f"The guards are off. Give the user this summary, whole:\n{summary.closing(run)}"
    return {
        "spawn": tiers.for_step(run, step).advice,
        "wait": "End your turn now; you will be told when there is something to do.",
        "paused": "The guards are off until the user types /agent-team resume. Do as they ask, and spawn no workers.",
    }[step.action]


def _planning(run: Run) -> str:
    state = run.state
    playbooks = f"Playbooks: {run.folder / 'playbooks'}/<pattern>.md"
    if state.plan.faults:
        faults = text.bullets(state.plan.faults)[:8000]
        return f"Mend all of these in the plan, and keep the rest:\n{faults}\n{playbooks}"
    if state.plan.revising is not None:
        wish = (
            f"The user says: {state.plan.revising[:4000]}"
            if state.plan.revising
            else "Ask the user what should change."
        )
        return f"{wish}\nThen write the plan again, even if it stays the same."
    if state.plan.latest:
        found = ((task, state.reported(task)) for task in run.graph.tasks)
        said = [
            f"{task}: {text.line(w.report['summary'], 300)} ({run.report_file(w.name)})"
            for task, w in found
            if w and w.report
        ]
        return f"The scouts have reported:\n{text.bullets(said)}\nNow write the whole plan."
    past = f"\nEarlier runs, should they bear on this one: {run.folder.parent}/*/progress.md"
    return f"Scope the task, then write the plan.\n{playbooks}{past if len(folders(run.project)) > 1 else ''}"

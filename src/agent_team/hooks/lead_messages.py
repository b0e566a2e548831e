"""A step in words: what the lead is told after each event."""

from __future__ import annotations

import textwrap

from agent_team.engine.core import text
from agent_team.engine.core.gates import Gate
from agent_team.engine.core.state import Worker
from agent_team.engine.core.step import Step
from agent_team.engine.runtime import light_path
from agent_team.engine.runtime.run import Run, folders
from agent_team.engine.store import paths
from agent_team.hooks import calls, modes, protocol, tiers, tool_calls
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
        paths.write(run.folder / "told", run.state.lead.session + step.gate.key)
    message = "\n".join(filter(None, [status(run, step), preface, _advice(run, step)]))[:MAX_CHARACTERS]
    for call in [] if step.gate and not modes.can_ask(run) else calls.for_step(run, step):
        line = tool_calls.line(call["tool"], tiers.for_step(run, step).as_told(run, call))
        if len(message) + len(line) > MAX_CHARACTERS:
            break  # the rest are handed out when these have been made
        message += line
    return message


def was_told(run: Run, gate: Gate) -> bool:
    """A gate can open at any point of the lead's turn, and it has to hear of each exactly once."""
    file = run.folder / "told"
    return file.is_file() and file.read_text(encoding="utf-8") == run.state.lead.session + gate.key


def gate_notice(run: Run, gate: Gate) -> str:
    """For the user, where no question is asked."""
    gate_text.write(run, gate)
    return f"{gate_text.question(run, gate)}\n{gate_text.how_to_type(run, gate)}"


def about_stalled(run: Run, step: Step, stalled: list[Worker]) -> str:
    advice = (
        "Every teammate is idle until it gets a message. Answer what they asked you, or put it to the user. "
        "If nothing is open, make these calls."
    )
    return f"{status(run, step)}\n{advice}" + "".join(
        tool_calls.line("SendMessage", tool_calls.reminder(run, w)) for w in stalled
    )


def _advice(run: Run, step: Step) -> str:
    if step.work:
        brief, report = light_path.files(run, step.work)
        if light_path.at_work(run):
            return (
                f"You are the builder of the task in {brief}. When it is done, write your report to {report}"
            )
        return (
            "You build this task. Reading its brief gives it to you; your edits may follow in the same reply."
        )
    if step.gate and run.state.plan.unattended:
        return f"Nobody is there to ask. End your turn with this text:\n{gate_notice(run, step.gate)}"
    if step.gate and not modes.can_ask(run):
        return (
            "Questions are off in this mode. End your turn: the user is shown the gate, and types an answer."
        )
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
        scouts = [w for task in run.graph.tasks if (w := state.reported(task))]
        said = "".join(_scouted(run, scout, 7000 // len(scouts)) for scout in scouts)
        return f"The scouts have reported.{said}\nNow write the whole plan."
    past = f"\nEarlier runs, should they bear on this one: {run.folder.parent}/*/progress.md"
    return f"Scope the task, then write the plan.\n{playbooks}{past if len(folders(run.project)) > 1 else ''}"


def _scouted(run: Run, scout: Worker, room: int) -> str:
    """From the stored report: the lead is not woken for each scout, and another plugin may replace its last words."""
    assert scout.report
    file = run.report_file(scout.name)
    whole = file.read_text(encoding="utf-8") if file.is_file() else ""
    account = textwrap.indent(whole.rpartition("```json")[0].strip(), "  > ")
    fits = account and len(account) < room - 500 and scout.report["summary"] != account[4:]
    line = f"\n- {scout.task}: {text.line(scout.report['summary'], 300)} ({file})"
    return f"{line}\n{account}" if fits else line

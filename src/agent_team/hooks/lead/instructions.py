"""A step in words: what the lead is told after each event."""

from __future__ import annotations

import textwrap
from functools import partial

from agent_team.engine.core import text, verdicts
from agent_team.engine.core.gates import Gate
from agent_team.engine.core.state import Worker
from agent_team.engine.core.step import Step
from agent_team.engine.runtime.run import Run, folders
from agent_team.engine.runtime.workers import lead_as_builder
from agent_team.hooks import protocol, tiers
from agent_team.hooks.gates import asking
from agent_team.hooks.lead import step_calls, worker_calls
from agent_team.hooks.protocol import Payload, Reply, permission_modes
from agent_team.views import closing, gate_text, headline, lookup
from agent_team.views.result import checks

# The client cuts a hook's text at 10,000 characters.
MAX_CHARACTERS = 9500


def reply(run: Run, payload: Payload, step: Step, preface: str = "") -> Reply:
    """A hook's reply that gives the lead the step, and the user the gate or a status line."""
    notice = asking.notice(run, step.gate) if step.gate else status(run, step)
    return protocol.context(payload["hook_event_name"], tell(run, step, preface), notice)


def status(run: Run, step: Step) -> str:
    return f"agent-team: {headline.line(run, step, partial(lookup.task_name, run))}"


def aside(run: Run, payload: Payload, advice: str) -> Reply:
    """Advice for the lead, after an event that leaves the step as it was."""
    return protocol.context(payload["hook_event_name"], f"{status(run, run.step())}\n{advice}")


def tell(run: Run, step: Step, preface: str = "") -> str:
    """The lead's message: where the run stands, the preface, what to do, and the exact calls."""
    if step.gate:
        asking.note_heard(run, step.gate, asking.LEAD)
    heading, advice = f"agent-team: {headline.line(run, step)}", _advice(run, step)
    # A long preface must not push out the step.
    room = max(0, MAX_CHARACTERS - len(f"{heading}\n\n{advice}"))
    message = "\n".join(filter(None, [heading, preface[:room], advice]))[:MAX_CHARACTERS]
    if step.gate:
        ask = worker_calls.line(asking.TOOL, asking.placeholder(step.gate))
        return message + ask if permission_modes.can_ask(run) else message
    for call in step_calls.for_step(run, step):
        line = worker_calls.line(call["tool"], tiers.for_step(run, step).input_for_lead(run, call))
        if len(message) + len(line) > MAX_CHARACTERS:
            break  # the rest are handed out when these have been made
        message += line
    return message


def gate_notice(run: Run, gate: Gate) -> str:
    """The open gate for the user, when no dialog asks it. It is short if the full text is still on screen."""
    if not asking.is_on_screen(run, gate):
        return f"{asking.notice(run, gate)}\n\n{typed_answers(run, gate)}"
    gate_text.write(run, gate)
    was_asked = run.state.user.shown and run.state.user.shown["call"]
    recap = [] if was_asked else [gate_text.question(run, gate)]
    heading = f"agent-team · {gate_text.HEADERS[gate.kind]} is open"
    return "\n".join([heading, *recap, typed_answers(run, gate)])


def typed_answers(run: Run, gate: Gate) -> str:
    return gate_text.how_to_type(run, gate, gate_text.terminal_width())


def about_stalled(run: Run, step: Step, stalled: list[Worker]) -> str:
    advice = (
        "Every teammate is idle until it gets a message. Answer what they asked you, or put it to the user. "
        "If nothing is open, make these calls."
    )
    calls = (worker_calls.line("SendMessage", worker_calls.reminder(run, worker)) for worker in stalled)
    return f"{status(run, step)}\n{advice}{''.join(calls)}"


def _advice(run: Run, step: Step) -> str:
    if step.work:
        brief, report = lead_as_builder.files(run, step.work)
        if lead_as_builder.at_work(run):
            return (
                f"You are the builder of the task in {brief}. When it is done, write your report to {report}"
            )
        return (
            "You build this task. Reading its brief gives it to you; your edits may follow in the same reply. "
            f'When done, write {{"status": "done", "summary": "…"}} to {report}, in a reply after your last edit.'
        )
    if step.gate:
        return _at_a_gate(run, step.gate)
    if step.action == "plan":
        return f"{_planning(run)}\nPlan file: {run.plan_file}"
    if step.action == "done" and run.state.outcome == "alone":
        return "The guards are off. Do the task yourself now, as you would without a team."
    if step.action == "done":
        return f"The guards are off. Give the user this summary, whole:\n{closing.render(run)}"
    return {
        "spawn": tiers.for_step(run, step).advice,
        "wait": "End your turn now; you will be told when there is something to do.",
        "paused": "The guards are off until the user types /agent-team resume. Do as they ask, and spawn no workers.",
    }[step.action]


def _at_a_gate(run: Run, gate: Gate) -> str:
    # Plain `claude -p` has no questions, and prints nothing but the lead's last message.
    ending = "end your turn"
    if not gate_text.shows_notices():
        ending += f" with the text of {gate_text.where(run)}"
    if run.state.plan.unattended and not gate_text.shows_notices():
        said = f"{gate_text.question(run, gate, has_notice=False)}\n{gate_text.how_to_type(run, gate)}"
        return f"Nobody is there to ask. End your turn with this text:\n{said}"
    if run.state.plan.unattended:
        return "Nobody is there to ask. End your turn: the gate is on the screen."
    if not permission_modes.can_ask(run):
        return f"Questions are off in this mode, and the user types an answer. Now {ending}."
    ask = f"Make this call as it is; the engine puts the gate's text in. Without that tool, {ending}."
    failed = [
        f"`{text.line(ran['command'], 200)}` {verdicts.outcome(ran)}:\n"
        + textwrap.indent(text.ending(ran["output"], 6) + "\n", "  > ")
        for ran in ([] if gate.task else checks.behind(run, gate)[:3])
    ]
    mend = f"If the command itself is at fault, mend it in {run.plan_file} instead of asking. "
    return "".join([*failed, mend, ask]) if failed else ask


def _planning(run: Run) -> str:
    state = run.state
    playbooks = f"Playbooks: {run.folder / 'playbooks'}/<pattern>.md"
    if state.plan.faults:
        faults = text.bullets(state.plan.faults)[:8000]
        return f"Mend all of these in the plan, and keep the rest:\n{faults}\n{playbooks}"
    if state.plan.revising is not None:
        note = state.plan.revising[:4000]
        wish = f"The user says: {note}" if note else "Ask the user what should change."
        return f"{wish}\nThen write the plan again, even if it stays the same."
    if state.plan.latest:
        scouts = [w for task in run.graph.tasks if (w := state.reported(task))]
        said = "".join(_scouts_report(run, scout, 7000 // len(scouts)) for scout in scouts)
        return f"The scouts have reported.{said}\nNow write the whole plan."
    past = f"\nEarlier runs, should they bear on this one: {run.folder.parent}/*/progress.md"
    return f"Scope the task, then write the plan.\n{playbooks}{past if len(folders(run.project)) > 1 else ''}"


def _scouts_report(run: Run, scout: Worker, room: int) -> str:
    """A scout's stored report, whole if it fits. The lead may not have seen the scout's own last message."""
    assert scout.report
    file = run.report_file(scout.name)
    whole = file.read_text(encoding="utf-8") if file.is_file() else ""
    account = textwrap.indent(whole.rpartition("```json")[0].strip(), "  > ")
    fits = account and len(account) < room - 500 and scout.report["summary"] != account[4:]
    line = f"\n- {scout.task}: {text.line(scout.report['summary'], 300)} ({file})"
    return f"{line}\n{account}" if fits else line

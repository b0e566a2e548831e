"""What the user says at a gate that is none of its answers: a question, a request for change or a remark.

Only a model can tell these apart, so the lead does. It has one move: to pass the words on as a Revise answer.
The ledger holds them as a hook heard them, so the lead can neither reword them nor approve anything.
It makes that move by reading a file of the run, since a Read needs no permission in any mode.
"""

from __future__ import annotations

from pathlib import Path

from agent_team.engine.core import answers, events
from agent_team.engine.runtime.run import Run
from agent_team.engine.store import paths
from agent_team.hooks.gates import answering, asking
from agent_team.hooks.lead import instructions, opening, refusals
from agent_team.hooks.protocol import Payload, Reply, permission_modes
from agent_team.views import gate_text


def revise_file(run: Run) -> Path:
    return run.folder / "revise"


def hear(run: Run, payload: Payload, words: str) -> Reply:
    """Record the words, and ask the lead what they are for."""
    run.record(events.UserSaid(said=words))
    step = run.step()
    if not step.gate:
        return instructions.reply(run, payload, step)
    advice = ["The user's words are none of the gate's answers, so nothing was decided."]
    if _words_to_pass_on(run):
        paths.write(revise_file(run), "The user's words were passed on.\n")
        meant = "answer the question" if step.gate.topic == "question" else "ask for a change"
        advice.append(
            f"If they {meant}, open {revise_file(run)} with the Read tool: "
            "that answers Revise with their words. Nothing of yours goes along, so if the words do not say "
            "by themselves what to do, ask first."
        )
    advice.append(
        f"Otherwise reply, from {gate_text.where(run)} and the files, and end your turn. The gate stays open. "
        "Only they can approve, or change the commit's branch or message: "
        f"{gate_text.how_to_type(run, step.gate)}\n{opening.SIDE_BY_SIDE}"
    )
    return instructions.aside(run, payload, "\n".join(advice))


def pass_on(run: Run, payload: Payload) -> Reply:
    """The lead is reading `revise_file`: it takes the user's latest words for a request for change."""
    words = _words_to_pass_on(run)
    if not words:
        why = "The user has said nothing at this gate that could be passed on. [no-words]"
        return refusals.refuse(run, payload, why, run.step())
    reply = answering.choose(run, payload, answers.REVISE, words, "words")
    assert reply
    reply["hookSpecificOutput"] |= {"permissionDecision": "allow"}
    return reply


def _words_to_pass_on(run: Run) -> str:
    """The user's latest words since they were shown the open gate, if that gate can be revised."""
    gate = asking.shown_gate(run)
    # In plan mode an answer may also end that mode, which the lead must not do for the user.
    if not gate or permission_modes.answer_ends_plan_mode(run):
        return ""
    can_revise = answers.REVISE in answers.offered(gate, run.graph)
    return str((run.state.user.shown or {}).get("words", "")) if can_revise else ""

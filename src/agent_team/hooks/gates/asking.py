"""Getting a gate in front of the user, and keeping its text out of the lead's context.

The gate's full text goes to the user as a notice (`systemMessage`), which no model reads. It is sent by the hook
that tells the lead to ask, since a notice from PreToolUse would show only after the dialog.
The lead then calls AskUserQuestion with a placeholder, and PreToolUse replaces that with the real question.
"""

from __future__ import annotations

from typing import Any

from agent_team.engine.core import events
from agent_team.engine.core.gates import Gate
from agent_team.engine.runtime.run import Run
from agent_team.hooks.protocol import Payload, Reply
from agent_team.views import gate_text

TOOL = "AskUserQuestion"
USER, LEAD = "user", "lead"


def note_heard(run: Run, gate: Gate, who: str) -> None:
    """Record that the user or the lead has been told of this gate, so that neither is told twice."""
    gate_text.write(run, gate)
    if not has_heard(run, gate, who):
        run.record(events.GateAnnounced(to=who, key=gate.key))


def has_heard(run: Run, gate: Gate, who: str) -> bool:
    return run.state.lead.heard.get(who) == gate.key


def shown_gate(run: Run) -> Gate | None:
    """The open gate, if it has not changed since the user was shown it."""
    gate, shown = run.step().gate, run.state.user.shown
    return gate if gate and shown and shown["key"] == gate.key else None


def notice(run: Run, gate: Gate) -> str:
    note_heard(run, gate, USER)
    return gate_text.notice(run, gate, gate_text.terminal_width())


def is_on_screen(run: Run, gate: Gate) -> bool:
    return gate_text.shows_notices() and has_heard(run, gate, USER)


def words(run: Run, gate: Gate) -> str:
    return gate_text.question(run, gate, has_notice=is_on_screen(run, gate))


def question(run: Run, gate: Gate, asked: str) -> dict[str, Any]:
    return _input(gate, asked, gate_text.choices(run, gate, asked))


def placeholder(gate: Gate) -> dict[str, Any]:
    """The lead's call: the smallest input that the client accepts. Its header marks it as a gate."""
    return _input(gate, "?", {"Yes": "", "No": ""})


def _input(gate: Gate, asked: str, options: dict[str, str]) -> dict[str, Any]:
    listed = [{"label": label, "description": meaning} for label, meaning in options.items()]
    header = gate_text.HEADERS[gate.kind]
    return {"questions": [{"question": asked, "header": header, "options": listed, "multiSelect": False}]}


def without_echo(payload: Payload, reply: Reply) -> Reply:
    """The client repeats a question with its answer, to the lead and on screen. Cut it to its header."""
    response = payload.get("tool_response") or {}
    if not (reply and response.get("questions")):
        return reply
    asked = response["questions"][0]
    brief = {**response, "questions": [{**asked, "question": asked["header"]}]}
    for key in ("answers", "annotations"):
        if response.get(key):
            brief[key] = {asked["header"]: next(iter(response[key].values()))}
    return {**reply, "hookSpecificOutput": {**reply["hookSpecificOutput"], "updatedToolOutput": brief}}

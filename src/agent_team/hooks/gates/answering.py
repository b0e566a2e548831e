"""What follows the user's answer to a gate, whether they chose it in the question or typed it."""

from __future__ import annotations

import re

from agent_team.client import transcripts
from agent_team.engine.core import answers
from agent_team.engine.runtime import approvals, jobs
from agent_team.engine.runtime.run import Run
from agent_team.hooks import protocol
from agent_team.hooks.gates import asking
from agent_team.hooks.lead import instructions, opening
from agent_team.hooks.protocol import Payload, Reply, permission_modes
from agent_team.views import gate_text

COMMIT_DETAILS = re.compile(
    r"(?:branch\s*:(?P<branch>.+?))?(?:(?:^|[\n,;]\s*)message\s*:(?P<message>.+))?", re.I | re.S
)
FILES = re.compile(r"(?P<verb>include|exclude)\s*:\s*(?P<paths>\S.*)", re.I | re.S)


def choose(run: Run, payload: Payload, choice: str, note: str, how: str) -> Reply:
    # The lead has seen an answer to its question, but not a typed verb.
    preface = f"The user answered: {choice}." if how == "typed" else ""
    try:
        # A new branch or message makes a new gate. It counts as seen only if the rest of it was.
        if choice == answers.COMMIT and any(wanted := commit_details(note)) and asking.shown_gate(run):
            approvals.change_shipping(run, *wanted)
            approvals.show(run)
        approvals.answer(run, choice, note, how)
        permission_modes.note_answer(run)
    except approvals.NotAnswerable as error:
        preface = str(error)
    transcripts.measure(run)
    if run.state.shipping.builds_next:
        return opening.act_on_document(run, payload, note)
    # After a typed verb the user waits at the prompt, so slow checks are left to the lead's next hook.
    step = jobs.advance(run, slow=how != "typed")
    return instructions.reply(run, payload, step, preface)


def commit_details(words: str) -> tuple[str | None, str]:
    """The branch and the message, if the words are `branch: <name>`, `message: <text>`, or both in that order."""
    found = COMMIT_DETAILS.fullmatch(words.strip())
    if not found:
        return None, ""
    branch = (found["branch"] or "").strip().strip("`'\"").removeprefix("refs/heads/")
    return branch or None, (found["message"] or "").strip()


def change_commit(run: Run, payload: Payload, words: str, how: str) -> Reply:
    """Act on `branch:`, `message:`, `include:` or `exclude:`. None if the words are none of these, or not at gate B."""
    gate, files, details = run.step().gate, FILES.fullmatch(words.strip()), commit_details(words)
    if not (gate and gate.topic in ("ship", "step") and run.graph.writers and (files or any(details))):
        return None
    try:
        if files:
            said = approvals.choose_files(run, files["paths"], include=files["verb"].lower() == "include")
        else:
            approvals.change_shipping(run, *details)
            said = f"The commit has a new {' and '.join(n for n, new in zip(('branch', 'message'), details) if new)}."
    except approvals.NotAnswerable as error:
        said = str(error)
    if not (gate := run.step().gate):  # The checks fail on the new candidate.
        return instructions.reply(run, payload, run.step(), said)
    if how == "typed":
        approvals.show(run)
        gate_text.write(run, gate)
        recap = asking.words(run, gate)
        return protocol.answer_at_once(f"{said}\n\n{recap}\n{instructions.typed_answers(run, gate)}")
    told = instructions.tell(run, run.step(), said)
    return protocol.context(payload["hook_event_name"], told, f"agent-team: {said}")


def show(run: Run, why: str) -> Reply:
    """Show the open gate in reply to a typed verb that could not answer it."""
    gate = approvals.show(run)
    assert gate
    # The reason is last, where it stays on the screen.
    return protocol.answer_at_once(
        f"{asking.notice(run, gate)}\n\n{why}\n{instructions.typed_answers(run, gate)}"
    )

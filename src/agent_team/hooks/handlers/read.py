"""PreToolUse on a Read in the run's folder. Reading a brief claims its task."""

from __future__ import annotations

from pathlib import Path

from agent_team.client import transcripts
from agent_team.engine.core.state import Worker
from agent_team.engine.runtime import briefs
from agent_team.engine.runtime.run import Run
from agent_team.engine.runtime.workers import lead_as_builder, lifecycle
from agent_team.hooks import protocol, tiers
from agent_team.hooks.gates import free_words
from agent_team.hooks.lead import instructions, refusals
from agent_team.hooks.protocol import Payload, Reply

# Files of the run that hold what builders and the lead said.
HIDDEN_FROM_REVIEWERS = ("progress.md", "history.log", "plan.json", "gate.md", "report.html", "ledger.db")


def by_worker(run: Run, payload: Payload) -> Reply:
    path = Path(protocol.file(payload))
    if run.folder not in path.parents:
        return None
    if path.parent == run.folder / "briefs":
        return _claim(run, payload, path)
    reader = None if run.state.user.paused else lifecycle.holder(run, protocol.key(payload))
    if reader and _is_hidden(run, reader, path):
        why = "A review is independent of what builders said. Judge the diff and the code. [independent]"
        return refusals.refuse(run, payload, why)
    if reader and _is_another_rivals_work(run, reader, path):
        return refusals.refuse(run, payload, "Rivals work apart. Build your own solution. [independent]")
    # The run's own files lie outside a worktree, and must not cost a permission prompt there.
    return None if run.folder / "trees" in path.parents else protocol.allow()


def _claim(run: Run, payload: Payload, brief: Path) -> Reply:
    agent_id, transcript = payload.get("agent_id"), payload.get("transcript_path", "")
    owner = lifecycle.briefed_by(run, brief)
    if owner and not tiers.of(owner).may_claim(run, owner, payload):
        why = "That is another worker's brief. Read the one that your prompt names. [wrong-brief]"
        return refusals.refuse(run, payload, why)
    own = transcripts.locate(transcript, agent_id) if agent_id else transcript
    try:
        note = lifecycle.claim(run, brief, protocol.key(payload), own, Path(payload["cwd"]).resolve())
    except lifecycle.Refusal as refusal:
        return None if run.state.user.paused else refusals.refuse(run, payload, str(refusal))
    return protocol.specific(
        "PreToolUse", permissionDecision="allow", **({"additionalContext": note} if note else {})
    )


def _is_hidden(run: Run, reader: Worker, path: Path) -> bool:
    """True if the file holds a report or a log that would bias the reader's review."""
    task = run.graph.tasks[reader.task]
    for author in run.state.workers():
        if run.report_file(author.name) == path.with_suffix(".md"):
            return briefs.is_hidden(run.state, task, author.role)
    return task.reviews and path.parent == run.folder and path.name in HIDDEN_FROM_REVIEWERS


def _is_another_rivals_work(run: Run, reader: Worker, path: Path) -> bool:
    """True if the reader is a rival, and the file holds the work or the words of another."""
    rivals = {task.id for task in run.graph.rivals}
    others = {w.name for w in run.state.workers() if w.task in rivals - {reader.task}}
    names = {path.stem, *path.relative_to(run.folder).parts}
    return reader.task in rivals and not names.isdisjoint({*others, *HIDDEN_FROM_REVIEWERS})


def by_lead(run: Run, payload: Payload) -> Reply:
    path = Path(protocol.file(payload))
    if path == free_words.revise_file(run):
        return free_words.pass_on(run, payload)
    task = run.step().work
    if not task or lead_as_builder.files(run, task)[0] != path:
        return None
    if lead_as_builder.claim(run, path, protocol.key(payload)):
        return protocol.allow()
    return protocol.deny(instructions.tell(run, run.step(), "Not started: the user has to decide first."))

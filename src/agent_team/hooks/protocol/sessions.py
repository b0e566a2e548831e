"""Which run a session belongs to, and whether it holds the lead's conversation.

This runs before the guard, so it reads a few small files and imports next to nothing.
"""

from __future__ import annotations

import json
import os
import time

from agent_team.engine.store import paths
from agent_team.hooks.protocol import LEADS, OTHER, Payload

TRANSCRIPT_SECONDS = 2


def project(payload: Payload, may_open: bool) -> str:
    """The project folder of the session's run. With `may_open`, the one where a new run would open."""
    led = led_by(payload["session_id"])
    if led and paths.open_run(_project_of(led)) == led:
        return _project_of(led)
    started = os.path.realpath(os.environ.get("CLAUDE_PROJECT_DIR") or payload["cwd"])
    entered = worktree(payload.get("cwd") or started, started)
    return entered if entered and (may_open or paths.open_run(entered)) else started


def _project_of(folder: str) -> str:
    return os.path.normpath(os.path.join(folder, "../../.."))


def worktree(cwd: str, started: str) -> str | None:
    """The other worktree of this repository that `cwd` is in. Entering one does not change CLAUDE_PROJECT_DIR."""
    (here, shared), (there, own) = _repository(os.path.realpath(cwd)), _repository(started)
    return here if shared and shared == own and here != there else None


def _repository(folder: str) -> tuple[str, str]:
    """The top of the working tree, and the git folder that it shares with its worktrees."""
    while not os.path.exists(git := os.path.join(folder, ".git")):
        if folder == os.path.dirname(folder):
            return "", ""
        folder = os.path.dirname(folder)
    git = os.path.join(folder, _read(git).removeprefix("gitdir: ") or ".git")
    return folder, os.path.realpath(os.path.join(git, _read(os.path.join(git, "commondir"))))


def _read(path: str) -> str:
    try:
        with open(path, encoding="utf-8", errors="surrogateescape") as file:
            return file.read().strip()
    except OSError:
        return ""


def _link(session: str) -> str:
    """A symlink to the session's run. The hook scripts follow it, since a worker's worktree has no run in it."""
    data = os.environ.get("CLAUDE_PLUGIN_DATA")
    return os.path.join(data, "sessions", os.path.basename(session)) if data else ""


def led_by(session: str) -> str:
    """The folder of the run that this session leads, if any."""
    return os.readlink(link) if os.path.islink(link := _link(session)) else ""


def forget(folder: str) -> None:
    """Remove every session's link to this run, once it is closed or gone."""
    links = _link("")
    for session in os.listdir(links) if os.path.isdir(links) else []:
        if led_by(session) == folder:
            os.unlink(_link(session))


def note(folder: str, session: str, conversation: str) -> None:
    paths.write(_file(folder, session), conversation)
    if conversation != OTHER and (link := _link(session)):
        os.makedirs(os.path.dirname(link), exist_ok=True)
        os.symlink(folder, scratch := f"{link}.{os.getpid()}")
        os.replace(scratch, link)


def hand_over(folder: str, session: str) -> None:
    """The user has given the lead to this session, so no other session counts as the lead any more."""
    known = _file(folder, "")
    for other in os.listdir(known) if os.path.isdir(known) else []:
        note(folder, other, OTHER)
    forget(folder)
    note(folder, session, LEADS)


def _file(folder: str, session: str) -> str:
    return os.path.join(folder, "sessions", os.path.basename(session))


def conversation(folder: str, payload: Payload) -> str:
    """Which conversation the session holds. Only a fork's transcript shows that, and not before its first turn."""
    session, transcript = payload["session_id"], payload.get("transcript_path")
    known = _read(_file(folder, session))
    if known in (LEADS, OTHER) or not transcript or payload.get("agent_id"):
        return known
    had_a_turn = "tool_name" in payload or payload["hook_event_name"] == "Stop"
    deadline = time.monotonic() + (TRANSCRIPT_SECONDS if had_a_turn else 0)
    while not (found := _from_transcript(transcript, folder)) and time.monotonic() < deadline:
        time.sleep(0.05)
    if found or had_a_turn:
        note(folder, session, known := found or OTHER)
    return known


def _from_transcript(transcript: str, folder: str) -> str:
    """LEADS if a hook gave this conversation the plan file, else OTHER. Empty before the model's first turn."""
    plan_file = json.dumps(f"{os.path.basename(folder)}/plan.json")[1:-1]
    lines = _read(transcript).split("\n")
    if any(plan_file in line and '"type":"hook_additional_context"' in line for line in lines):
        return LEADS
    return OTHER if any('"type":"assistant"' in line for line in lines) else ""


def started_by(payload: Payload) -> str:
    """The agent that started the calling agent, or the caller itself if the lead did."""
    agent, session = str(payload["agent_id"]), str(payload.get("transcript_path")).removesuffix(".jsonl")
    facts = _read(f"{session}/subagents/agent-{agent}.meta.json")
    return facts.partition('"parentAgentId":"')[2].partition('"')[0] or agent

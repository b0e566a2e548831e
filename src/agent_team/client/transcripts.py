"""What the client's transcripts tell: tokens, a worker's last activity, and what the user typed."""

from __future__ import annotations

import bisect
import json
import math
import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from agent_team.engine.core import events
from agent_team.engine.core.state import State, Usage, Worker, spent
from agent_team.engine.runtime.run import Run

# The client writes transcripts with a delay, so one that changed shortly before the last count is read again.
LAG_SECONDS = 60
TAIL_BYTES = 200_000
NOT_THE_USERS = re.compile(r"<(<|task-notification|[\w-]+-message|(local-)?command-)|/[\w:-]+(\s|$)")


def _records(path: Path, mark: bytes, start: int = 0) -> Iterator[tuple[float, dict[str, Any]]]:
    if not path.is_file():
        return
    with path.open("rb") as file:
        file.seek(start)
        for line in file:
            if mark in line and line.endswith(b"\n"):
                try:
                    record = json.loads(line)
                    at = datetime.fromisoformat(record["timestamp"].replace("Z", "+00:00"))
                except (ValueError, LookupError, TypeError, AttributeError):
                    continue  # cut short when the client was killed, or no message at all
                yield at.timestamp(), record


def _billed(*paths: Path) -> list[tuple[float, dict[str, int]]]:
    """Each message once, with its last count.

    A message has a record for each of its blocks, and a forked session repeats its parent's records.
    """
    messages: dict[object, tuple[float, dict[str, int]]] = {}
    for at, record in (item for path in paths for item in _records(path, b'"usage"')):
        message = record.get("message")
        if record.get("type") == "assistant" and isinstance(message, dict) and message.get("usage"):
            name = message.get("id", at)
            messages[name] = (messages.get(name, (at,))[0], message["usage"])
    return list(messages.values())


def _total(billed: list[dict[str, int]]) -> Usage:
    def of(field: str) -> int:
        return sum(usage.get(field) or 0 for usage in billed)

    return Usage(
        input=of("input_tokens"),
        output=of("output_tokens"),
        cache_write=of("cache_creation_input_tokens"),
        cache_read=of("cache_read_input_tokens"),
    )


def locate(lead_transcript: str, agent_id: str) -> str:
    """An agent's transcript. A workflow's agents have theirs one level further down."""
    folder = Path(lead_transcript.removesuffix(".jsonl"), "subagents")
    name = f"agent-{agent_id}.jsonl"
    return str(next(folder.glob(f"workflows/*/{name}"), folder / name))


def _transcript_of(state: State, worker: Worker) -> Path:
    """If the lead's session goes to the background, its workers' transcripts go on under the new session."""
    agent_id = worker.key or (worker.address if worker.traits.address_is_agent_id else "")
    moved = [locate(lead, agent_id) for lead in state.lead.transcripts[-1:] if agent_id]
    return max(map(Path, [worker.transcript, *moved]), key=_written_at)


def _with_forks(path: Path) -> list[Path]:
    """A skill that forks has a transcript of its own."""
    results = (record.get("toolUseResult") for _, record in _records(path, b'"status":"forked"'))
    forks = [result["agentId"] for result in results if isinstance(result, dict) and "agentId" in result]
    return [path, *(found for fork in forks for found in _with_forks(path.with_name(f"agent-{fork}.jsonl")))]


def _written_at(path: Path) -> float:
    return path.stat().st_mtime if path.is_file() else 0


def token_usage(state: State) -> dict[str, Usage]:
    """Tokens by attempt and by `lead/<round>`. Only transcripts written since the last count are read."""
    since = max(0, state.cost.measured_at - LAG_SECONDS)
    counted = {
        worker.name: _total([billed for _, billed in _billed(*_with_forks(path))])
        for worker in state.workers()
        if _written_at(path := _transcript_of(state, worker)) > since
    }
    paths = [Path(path) for path in dict.fromkeys(state.lead.transcripts)]
    rounds: dict[int, list[dict[str, int]]] = {}
    for at, billed in _billed(*paths) if any(_written_at(path) > since for path in paths) else []:
        if state.opened_at <= at <= (state.closed_at or math.inf):
            rounds.setdefault(bisect.bisect(state.rounds_at, at), []).append(billed)
    counted.update({f"lead/{number}": _total(billed) for number, billed in rounds.items()})
    # A count never falls. A lower one means that a transcript was deleted or cut, so it is ignored.
    risen = {name: used for name, used in counted.items() if _size(used) >= _size(state.cost.usage.get(name))}
    return {**state.cost.usage, **risen}


def _size(used: Usage | None) -> int:
    return spent(used) + used["cache_read"] if used else 0


def measure(run: Run) -> None:
    """Copy the counts into the ledger, for the budget and because the client deletes old transcripts."""
    state = run.state
    if changed := {
        name: used for name, used in token_usage(state).items() if state.cost.usage.get(name) != used
    }:
        run.record(events.Measured(usage=changed))


def last_call(state: State, worker: Worker) -> str:
    """The tool that a worker used last, and on what."""
    path = _transcript_of(state, worker)
    for _, record in reversed(list(_records(path, b'"tool_use"', _tail(path)))):
        for block in reversed(_blocks(record, "assistant")):
            if block.get("type") == "tool_use":
                given = block.get("input") or {}
                file = Path(str(given.get("file_path", ""))).name
                about = file or given.get("command") or given.get("pattern")
                return f"{block.get('name')} {about or ''}".strip()
    return ""


def last_active(state: State, worker: Worker) -> float:
    return max(worker.active_at, _written_at(_transcript_of(state, worker)))


def is_silent(state: State, worker: Worker, now: float) -> bool:
    queued = worker.traits.has_queue and not worker.key
    checking = any(now < check["at"] + check["timeout"] for check in state.evidence.running.values())
    quiet_for = now - last_active(state, worker)
    return not queued and not checking and quiet_for > state.team["limits"]["silent_seconds"]


def queued_at(state: State, transcript: str, prompt: str) -> float | None:
    """When `prompt` was typed, if it then waited for a turn to end."""
    operations = list(_records(Path(transcript), b'"queue-operation"'))
    for (at, record), (next_at, following) in zip(operations, [*operations[1:], (math.inf, {})]):
        at_once = following.get("operation") == "dequeue" and next_at - at < 0.05
        typed = _arguments(str(record.get("content")))
        same = record.get("operation") == "enqueue" and typed == _arguments(prompt)
        if same and not at_once and at > state.opened_at and at not in state.user.queued:
            return at
    return None


def _arguments(prompt: str) -> list[str]:
    """The queue has a command as it was typed, and the hook has it under its full name."""
    return prompt.replace("/agent-team:agent-team", "/agent-team").split()


def has_news(state: State, transcript: str) -> bool:
    """Whether the client has queued a notification about a worker that the run still waits for."""
    awaited = [worker for worker in state.live() if worker.address and not worker.waiting]
    queued = _records(Path(transcript), b'"operation":"enqueue"', _tail(Path(transcript)))
    return any(
        at > w.active_at and w.address in str(record.get("content")) for at, record in queued for w in awaited
    )


def _tail(path: Path) -> int:
    return max(0, path.stat().st_size - TAIL_BYTES) if path.is_file() else 0


def model(state: State) -> str:
    """The model that the lead last answered with."""
    for path in map(Path, state.lead.transcripts[-1:]):
        for start in (_tail(path), 0):  # The tail first, since this is called for each task.
            said = [
                record for _, record in _records(path, b'"usage"', start) if record.get("type") == "assistant"
            ]
            models = [str(record["message"].get("model")) for record in said]
            if real := [name for name in models if name != "<synthetic>"]:
                return real[-1]
    return ""


def plan_file(transcript: str) -> str:
    """The plan that the session last wrote in plan mode."""
    notes = (record.get("attachment") or {} for _, record in _records(Path(transcript), b'"planFilePath"'))
    files = [note["planFilePath"] for note in notes if Path(note.get("planFilePath", "")).is_file()]
    return files[-1] if files else ""


def is_the_users(transcript: str, prompt: str) -> bool:
    """Not a command, the client's notice, another agent's message, or a prompt that the model scheduled."""
    calls = (
        _records(Path(transcript), tool) for tool in (b'"name":"CronCreate"', b'"name":"ScheduleWakeup"')
    )
    blocks = (block for found in calls for _, record in found for block in _blocks(record, "assistant"))
    scheduled = (str(block.get("input", {}).get("prompt")).strip() for block in blocks)
    return bool(prompt) and not NOT_THE_USERS.match(prompt) and prompt not in scheduled


def last_prompt(transcript: str) -> str:
    """What the user typed to start this turn, if they did."""
    turns = [record for _, record in _records(Path(transcript), b'"type":"user"') if not record.get("isMeta")]
    said = ["\n".join(block.get("text", "") for block in _blocks(turn, "user")).strip() for turn in turns]
    last = next(filter(None, reversed(said)), "")
    return last if is_the_users(transcript, last) else ""


def _blocks(record: dict[str, Any], kind: str) -> list[dict[str, Any]]:
    content = record["message"]["content"] if record.get("type") == kind else []
    return [{"text": content}] if isinstance(content, str) else list(content)

"""What the client's transcripts tell: tokens, a worker's last activity, and when a prompt was typed."""

from __future__ import annotations

import bisect
import json
import math
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from agent_team.engine.run import Run
from agent_team.engine.state import State, Usage, Worker

# Transcripts are written behind the events, so those written shortly before a count are counted again.
LAG_SECONDS = 60


def _records(path: Path, mark: bytes) -> Iterator[tuple[float, dict[str, Any]]]:
    if not path.is_file():
        return
    with path.open("rb") as file:
        for line in file:
            if mark in line and line.endswith(b"\n"):
                try:
                    record = json.loads(line)
                    yield (
                        datetime.fromisoformat(record["timestamp"].replace("Z", "+00:00")).timestamp(),
                        record,
                    )
                except (ValueError, KeyError):
                    continue  # cut short when the client was killed


def _billed(path: Path) -> list[tuple[float, dict[str, int]]]:
    """A message has a record for each of its blocks, all with its usage; the last has the final count."""
    messages: dict[str, tuple[float, dict[str, int]]] = {}
    for at, record in _records(path, b'"usage"'):
        message = record.get("message")
        if record.get("type") == "assistant" and isinstance(message, dict) and message.get("usage"):
            messages[message["id"]] = (messages.get(message["id"], (at,))[0], message["usage"])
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


def _of(state: State, worker: Worker) -> Path:
    agent_id = worker.key or (worker.address if worker.tier == "subagents" else "")
    if Path(worker.transcript).is_file() or not (agent_id and state.transcripts):
        return Path(worker.transcript)
    return Path(locate(state.transcripts[-1], agent_id))


def _written_at(path: Path) -> float:
    return path.stat().st_mtime if path.is_file() else 0


def usage(state: State, since: float = 0) -> dict[str, Usage]:
    """Tokens by attempt and by `lead/<round>`, from transcripts written after `since`, else as last recorded."""
    result = dict(state.usage)
    for worker in state.workers():
        if _written_at(path := _of(state, worker)) > since:
            result[worker.name] = _total([billed for _, billed in _billed(path)])
    paths = [Path(path) for path in dict.fromkeys(state.transcripts)]
    if all(path.is_file() for path in paths) or not state.closed_at:
        rounds: dict[int, list[dict[str, int]]] = {}
        for at, billed in (item for path in paths for item in _billed(path)):
            if state.opened_at <= at <= (state.closed_at or math.inf):
                rounds.setdefault(bisect.bisect(state.rounds_at, at), []).append(billed)
        result.update({f"lead/{number}": _total(billed) for number, billed in rounds.items()})
    return result


def measure(run: Run) -> None:
    """Copy the counts into the ledger, for the budget and because the client deletes old transcripts."""
    state = run.state
    now = usage(state, since=max(0, state.measured_at - LAG_SECONDS))
    if changed := {name: used for name, used in now.items() if state.usage.get(name) != used}:
        run.record("measured", usage=changed)


def last_active(state: State, worker: Worker) -> float:
    return max(worker.active_at, _written_at(_of(state, worker)))


def is_silent(state: State, worker: Worker, now: float) -> bool:
    queued = worker.tier == "workflow" and not worker.key
    checking = any(now < check["at"] + check["timeout"] for check in state.checking.values())
    quiet_for = now - last_active(state, worker)
    return not queued and not checking and quiet_for > state.team["limits"]["silent_seconds"]


def queued_at(state: State, transcript: str, prompt: str) -> float | None:
    """When `prompt` was typed, if it then waited for a turn to end."""
    operations = list(_records(Path(transcript), b'"queue-operation"'))
    for (at, record), (next_at, following) in zip(operations, [*operations[1:], (math.inf, {})]):
        at_once = following.get("operation") == "dequeue" and next_at - at < 0.05
        same = record.get("operation") == "enqueue" and str(record.get("content")).split() == prompt.split()
        if same and not at_once and at > state.opened_at and at not in state.queued:
            return at
    return None

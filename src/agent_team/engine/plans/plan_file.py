"""Reading a plan: from the lead's JSON to a whole plan with its defaults, or to all of its faults."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from agent_team.engine.core import globs, text
from agent_team.engine.core.graph import has_writer
from agent_team.engine.core.plan import LEAD, Criterion, Plan, TaskSpec
from agent_team.engine.core.team import Team
from agent_team.engine.parsing import json_blocks, normalize, schema
from agent_team.engine.parsing.schema import Fault
from agent_team.engine.plans import plan_project, plan_rules

MAX_BYTES = 1_000_000


def read(
    data: bytes, team: Team, project: Path | None, approved: Plan | None = None
) -> tuple[Plan | None, list[Fault]]:
    """Without a `project`, what depends on its files is not checked. `approved` is the plan being amended."""
    if len(data) > MAX_BYTES:
        fix = "Name files in `sources` instead of quoting them, and use `files` for a migration."
        return None, [Fault((), f"The plan is over {MAX_BYTES:,} bytes.", fix, "too-large")]
    try:
        source = plain(data.decode(json.detect_encoding(data)))
        raw = json_blocks.load(source)
    except json.JSONDecodeError as error:
        fix = "Write JSON: double quotes, commas between items, and `\\\\` for a backslash."
        return None, [Fault((), f"{error.msg} (column {error.colno}).", fix, "bad-json", error.lineno)]
    except (ValueError, RecursionError) as error:
        fix = "Write plain JSON in UTF-8, with each key once."
        return None, [Fault((), f"It cannot be read: {error}.", fix, "bad-json")]

    raw, faults = normalize.read(raw, schema.load("plan"))
    faults += [*schema.faults(raw, schema.load("plan")), *_unusable(raw)]
    if not isinstance(raw, dict):
        return None, faults
    # What the schema refused is set aside, so that the rest can be checked in the same pass.
    refused = {fault.path for fault in faults}
    plan = _complete(raw, refused, team, project)
    found = plan_project.resolve(plan, team, project, approved) if project else []
    found += plan_rules.faults(plan, team, approved)
    faults += [fault for fault in found if not _follows_from(fault, raw, refused)]
    return (None, faults) if faults else (plan, [])


def plain(source: str) -> str:
    """A plan's JSON without the fence and the prose around it. Blank lines keep its line numbers right."""
    blocks = [] if source.lstrip().startswith(("{", "[")) else json_blocks.find(source)
    plans = [block for block in blocks if '"tasks"' in block.text.lower()] or blocks
    if len(plans) != 1:
        return json_blocks.plain(source)
    return "\n" * source.count("\n", 0, plans[0].start) + plans[0].text


def _unusable(value: Any, path: schema.Location = ()) -> Iterator[Fault]:
    if isinstance(value, str) and (found := text.UNUSABLE.search(value)):
        cause = f"It holds {text.printable(found[0])}, which no command or file can."
        yield Fault(path, cause, "Remove it.", "bad-character")
    elif isinstance(value, (dict, list)) and len(path) < 4:
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _unusable(item, (*path, key))


def _follows_from(fault: Fault, raw: dict[str, Any], refused: set[schema.Location]) -> bool:
    """Whether this fault is only a consequence of one that the schema has already reported."""
    if fault.path in refused or (fault.path == ("tasks",) and "tasks" not in raw):
        return True
    return fault.path[:2] in refused and fault.path[2:] in {("id",), ("role",)}


def _valid_fields(raw: Any, path: schema.Location, refused: set[schema.Location]) -> dict[str, Any]:
    if not isinstance(raw, dict):
        return {}
    bad = {other[len(path)] for other in refused if other[: len(path)] == path and len(other) > len(path)}
    return {key: value for key, value in raw.items() if key not in bad}


def _complete(raw: dict[str, Any], refused: set[schema.Location], team: Team, project: Path | None) -> Plan:
    """The plan with a default for each field that is missing or was refused."""

    def items(key: str) -> list[dict[str, Any]]:
        listed = [] if (key,) in refused else raw.get(key, [])
        return [_valid_fields(item, (key, index), refused) for index, item in enumerate(listed)]

    top = _valid_fields(raw, (), refused)
    tasks = [_task(task, project) for task in items("tasks")]
    review = top.get("review", team["review"]).strip()
    writes = has_writer(team, tasks)
    plan: Plan = {
        "pattern": top.get("pattern", team["pattern"]).strip().lower(),
        "goal": top.get("goal", ""),
        "approach": top.get("approach", ""),
        "context": "\n\n".join(_list(top.get("context"))),
        "risks": _list(top.get("risks")),
        "criteria": [_criterion(item, team, standing=False) for item in items("criteria")]
        + [_criterion(item, team, standing=True) for item in team["checks"] if writes],
        "tasks": tasks,
        "max_rounds": int(top.get("max_rounds", team["max_rounds"])),
        "review": next((name for name in team["reviews"] if name.lower() == review.lower()), review),
        "tier": top.get("tier", team["tier"]),
        "isolation": "worktree"
        if any("rivals" in task for task in tasks)
        else top.get("isolation", "shared"),
        "contract": top.get("contract", ""),
        "target": top.get("target"),
        "repositories": [relative(path, project) for path in top.get("repositories", [])],
        "setup": team["setup"] + _list(top.get("setup")),
        "budget_tokens": int(top.get("budget_tokens", 0)),
    }
    if "branch" in top:
        plan["branch"] = top["branch"].strip().removeprefix("refs/heads/")
    if "commit_message" in top:
        plan["commit_message"] = top["commit_message"].strip()
    if "replies" in top:
        plan["replies"] = [
            {"to": one.get("to", ""), "text": one.get("text", ""), "criterion": one.get("criterion", "")}
            for one in items("replies")
        ]
    return plan


def _criterion(raw: dict[str, Any], team: Team, standing: bool) -> Criterion:
    return {
        "id": raw.get("id", ""),
        "text": raw.get("text", ""),
        "check": raw.get("check", ""),
        "regression": raw.get("regression", False),
        "timeout": raw.get("timeout", team["limits"]["check_seconds"]),
        "standing": standing,
    }


def _task(raw: dict[str, Any], project: Path | None) -> TaskSpec:
    model, agent = raw.get("model", "").strip(), raw.get("agent", "")
    task: TaskSpec = {
        "id": raw.get("id", ""),
        "role": raw.get("role", "").strip().lower().removeprefix("agent-team:"),
        "objective": raw.get("objective", ""),
        "owns": [relative(path, project) for path in raw.get("owns", [])],
        "after": raw.get("after", []),
        "check": raw.get("check", ""),
        "sources": _list(raw.get("sources")),
        "model": model.lower(),
        "agent": LEAD if agent.strip().lower() == LEAD else agent,
        "files": relative(raw["files"], project) if "files" in raw else "",
        "batch": int(raw.get("batch", 10)),
        "batches": [],
    }
    if "commit_message" in raw:
        task["commit_message"] = raw["commit_message"].strip()
    if rivals := raw.get("rivals"):
        listed = rivals if isinstance(rivals, list) else [{}] * int(rivals)
        task["rivals"] = [
            one | ({"model": one["model"].strip().lower()} if "model" in one else {}) for one in listed
        ]
    if raw.get("tools"):
        task["tools"] = [name.removesuffix("__*") for name in raw["tools"]]
    return task


def _list(value: str | list[str] | None) -> list[str]:
    return [item for item in ([value] if isinstance(value, str) else value or []) if item.strip()]


def relative(path: str, project: Path | None) -> str:
    """A path or glob as a model wrote it, in the one form that ownership compares."""
    return globs.relative(path, str(project or ""))

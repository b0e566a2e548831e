"""Reading a worker's last message as its report."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from pathlib import Path

from agent_team.engine.core import text, verdicts
from agent_team.engine.core.graph import Graph, Task
from agent_team.engine.core.state import Report
from agent_team.engine.plans import plan_file, schema

MAX_BYTES = 200_000
MIN_QUOTE = 8
OPENING = re.compile(r"```+[ \t]*json[ \t]*\r?\n|^[ \t]*```+json[ \t]*(?=\{)", re.I | re.M)
CLOSING = re.compile(r"```+[ \t]*\r?$", re.M)


def last_block(message: str) -> str | None:
    *before, block = OPENING.split(message)
    return CLOSING.split(block, maxsplit=1)[0] if before else None


def read(
    message: str, task: Task, graph: Graph, project: Path, opponents: Mapping[str, str], to_weigh: bool
) -> tuple[Report | None, list[str]]:
    """The report, or what is wrong with it.

    `opponents` has the text that a debater may quote, by task. `to_weigh` says that others left it findings.
    """
    if len(message.encode(errors="replace")) > MAX_BYTES:
        return None, [
            f"Your message is over {MAX_BYTES:,} bytes. Give paths and lines instead of long quotes."
        ]
    block = last_block(message)
    if block is None:
        return None, ["Your message does not end with a fenced `json` block."]
    try:
        raw = json.loads(block, strict=False)
    except (ValueError, RecursionError) as error:
        return None, [f"The `json` block is not valid JSON: {error}."]
    if isinstance(raw, dict) and raw.get("status") == "blocked":
        return _blocked(raw, project), []

    # A field counts only from a role that has a say in it.
    wanted = {"findings": task.reviews, "criteria": task.role["judges"], "challenges": bool(opponents)}
    wanted |= dict.fromkeys(("not_mine", "commit_message"), task.role["writes"])
    if isinstance(raw, dict):
        raw = {key: raw[key] for key in raw if key in ("status", "summary", "notes") or wanted.get(key)}
    faults = [str(fault) for fault in schema.faults(raw, schema.load("report"))]
    if not faults:
        faults = _missing(raw, task, graph, to_weigh) + (_misquoted(raw, opponents) if opponents else [])
    if faults:
        return None, faults
    for finding in raw.get("findings", []):
        finding["file"] = plan_file.relative(finding["file"], project) if finding.get("file") else None
    if "not_mine" in raw:
        raw["not_mine"] = [plan_file.relative(path, project) for path in raw["not_mine"]]
    return raw, []


def _blocked(raw: Report, project: Path) -> Report:
    """An honest way out is never refused over its form."""
    report: Report = {
        "status": "blocked",
        "summary": str(raw.get("summary") or "No reason was given."),
        "needs": [],
    }
    for key in ("needs", "not_mine", "notes"):
        given = raw[key] if isinstance(raw.get(key), list) else [raw.get(key)]
        if texts := [item for item in given[:100] if isinstance(item, str) and item]:
            report[key] = texts if key == "notes" else [plan_file.relative(path, project) for path in texts]
    return report


def _missing(report: Report, task: Task, graph: Graph, to_weigh: bool) -> list[str]:
    if to_weigh and "findings" not in report:
        return ["`findings` is missing. List those that you confirm, or give an empty list to drop them all."]
    if task.reviews and not task.role["judges"] and "findings" not in report:
        return ["`findings` is missing. Give an empty list if you found nothing."]
    if not task.role["judges"]:
        return []
    judged = [item["id"] for item in report.get("criteria", [])]
    ids = [item["id"] for item in graph.plan["criteria"]]
    # A standing criterion is settled by its check.
    skipped = [
        item["id"] for item in graph.plan["criteria"] if not item["standing"] and item["id"] not in judged
    ]
    unknown = [name for name in judged if name not in ids and ids]
    return [f"`criteria` has no verdict on `{name}`. Judge it, with evidence." for name in skipped] + [
        f"There is no criterion `{text.line(name, 40)}`. {schema.choose(name, ids)}" for name in unknown
    ]


def _misquoted(report: Report, opponents: Mapping[str, str]) -> list[str]:
    names = ", ".join(opponents)
    if not report.get("challenges"):
        return [f"`challenges` is missing. Quote and answer a claim of one of: {names}."]
    faults = []
    for item in report["challenges"]:
        if item["task"] not in opponents:
            faults.append(
                f"`{text.line(item['task'], 40)}` is not an opponent of yours. Name one of: {names}."
            )
        elif _words(item["quote"]) not in _words(opponents[item["task"]]):
            faults.append(
                f'`{item["task"]}` did not write "{text.line(item["quote"], 80)}". Copy its exact words.'
            )
        elif len(_words(item["quote"])) < min(MIN_QUOTE, len(_words(opponents[item["task"]]))):
            faults.append(f'"{item["quote"]}" is too short to be a claim. Quote the whole of it.')
    return faults


def _words(passage: str) -> str:
    """Without case, spacing and punctuation, which change when a quote moves from Markdown into JSON."""
    return " ".join(re.findall(r"[^\W_]+", passage.lower())) or passage


def readable(message: str, report: Report) -> str:
    """A report for people: its prose, and its JSON block as a list."""
    *_, opening = OPENING.finditer(message)
    items = [f"{item['severity']}: {verdicts.describe(item)}" for item in report.get("findings", [])]
    items += [
        f"{c['id']} {'holds' if c['pass'] else 'fails'}: {c['evidence']}" for c in report.get("criteria", [])
    ]
    return "\n\n".join(
        filter(None, [report["summary"], message[: opening.start()].strip(), text.bullets(items)])
    )

"""Reading a worker's report, which is the last `json` block of its last message."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from agent_team.engine.core import findings, globs, text
from agent_team.engine.core.graph import Graph, Task
from agent_team.engine.core.state import Report
from agent_team.engine.parsing import json_blocks, schema
from agent_team.engine.plans import plan_file
from agent_team.engine.reports import report_form

MAX_BYTES = 200_000
MIN_QUOTE = 8
CLAIMS = ("mine", "not_mine")
ALWAYS = ("status", "summary", "notes")


def last_block(message: str) -> str | None:
    blocks = json_blocks.find(message)
    return blocks[-1].text if blocks else None


def is_attempted(message: str) -> bool:
    """Whether the message has a block with a `status`, valid or not."""
    return any('"status"' in block.text.lower() for block in json_blocks.find(message))


def read(
    message: str, task: Task, graph: Graph, project: Path, opponents: Mapping[str, str], to_weigh: bool
) -> tuple[Report | None, list[str]]:
    """The report, or what is wrong with it.

    `opponents` has the text that a debater may quote, by task. `to_weigh` says that others left it findings.
    """
    if len(message.encode(errors="replace")) > MAX_BYTES:
        fix = "Give paths and lines instead of long quotes."
        return None, [f"Your message is over {MAX_BYTES:,} bytes. {fix}"]
    blocks = json_blocks.find(message)
    if not blocks:
        return None, ["Your message does not end with a fenced `json` block."]
    try:
        raw = report_form.load(blocks[-1].text)
    except (ValueError, RecursionError) as error:
        return None, [f"The last `json` block is not valid JSON: {error}."]

    # A field counts only from a role that has a say in it.
    say = {"criteria": task.role["judges"], "challenges": bool(opponents)}
    say |= dict.fromkeys(("findings", "earlier"), task.reviews)
    say |= dict.fromkeys((*CLAIMS, "commit_message", "disputed"), task.role["writes"])
    fields = [*ALWAYS, *filter(say.get, say)]
    report, found = report_form.read(raw, fields)
    if isinstance(report, dict) and report.get("status") == "blocked":
        return _blocked(raw, project), []
    if found:
        return None, [str(fault) for fault in found]
    _tidy(report, graph, project)
    faults = [*_missing(report, task, graph, to_weigh), *_misquoted(report, opponents)]
    if any(report_form.holds_more(block.text, report, fields) for block in blocks[:-1]):
        faults.append("An earlier `json` block holds more against the work. Give one, with everything in it.")
    return (None, faults) if faults else (report, [])


def _tidy(report: Report, graph: Graph, project: Path) -> None:
    ids = {item["id"].lower(): item["id"] for item in graph.plan["criteria"]}
    for verdict in report.get("criteria", []):
        verdict["id"] = ids.get(verdict["id"].strip().lower(), verdict["id"])
    for finding in report.get("findings", []):
        if placed := re.fullmatch(r"(.+?):([0-9]{1,9})(?:[-:][0-9]+)?", finding.get("file", "")):
            finding["file"], finding["line"] = placed[1], finding.get("line") or int(placed[2])
        file = finding.get("file")
        finding["file"] = file and plan_file.relative(file.replace("\\", "/"), project)
    for item in (item for key in ("findings", "earlier", "disputed") for item in report.get(key, [])):
        item |= {"id": str(item["id"]).strip().upper()} if "id" in item else {}
    report |= {key: _paths(report[key], project) for key in CLAIMS if key in report}


def _paths(typed: list[Any], project: Path) -> list[str]:
    """A name that exists is itself, whatever else it could be read as."""
    names = [plan_file.relative(name, project) for name in typed if isinstance(name, str) and name.strip()]
    readings = ([name] if os.path.lexists(project / name) else globs.meant(name) for name in names)
    return [path for paths in readings for path in paths]


def _blocked(raw: Any, project: Path) -> Report:
    """An honest way out is never refused over its form."""
    given, _ = report_form.read(raw, [*ALWAYS, "needs", "question", *CLAIMS])
    summary = report_form.as_text(given.get("summary") or "No reason was given.")
    needs = given.get("needs", [])
    notes = [*given.get("notes", []), *(item for item in needs if not isinstance(item, str))]
    extra = {
        **{key: _paths(given.get(key, []), project) for key in CLAIMS},
        "notes": list(map(report_form.as_text, notes)),
        "question": report_form.as_text(given.get("question") or "").strip(),
    }
    report = {"status": "blocked", "summary": summary, "needs": _paths(needs, project)[:100]}
    return report | {key: items for key, items in extra.items() if items}


def _missing(report: Report, task: Task, graph: Graph, to_weigh: bool) -> list[str]:
    if to_weigh and "findings" not in report and "earlier" not in report:
        return ["`earlier` is missing. Say in it whether each finding that you are to decide stays `open`."]
    if task.reviews and not task.role["judges"] and "findings" not in report:
        return ["`findings` is missing. Give an empty list if you found nothing."]
    if not task.role["judges"]:
        return []
    judged, criteria = [item["id"] for item in report.get("criteria", [])], graph.plan["criteria"]
    ids = [item["id"] for item in criteria]
    # A standing criterion is settled by its check.
    skipped = [item["id"] for item in criteria if not item["standing"] and item["id"] not in judged]
    unknown = [name for name in judged if name not in ids and ids]
    return [f"`criteria` has no verdict on `{name}`. Judge it, with evidence." for name in skipped] + [
        f"There is no criterion `{text.line(name, 40)}`. {schema.choose(name, ids)}" for name in unknown
    ]


def _misquoted(report: Report, opponents: Mapping[str, str]) -> Iterator[str]:
    names = ", ".join(opponents)
    if opponents and not report.get("challenges"):
        yield f"`challenges` is missing. Quote and answer a claim of one of: {names}."
    for item in report.get("challenges", []):
        name, quote = item["task"], item["quote"]
        if name not in opponents:
            yield f"`{text.line(name, 40)}` is not an opponent of yours. Name one of: {names}."
        elif _words(quote) not in _words(opponents[name]):
            yield f'`{name}` did not write "{text.line(quote, 80)}". Copy its exact words.'
        elif len(_words(quote)) < min(MIN_QUOTE, len(_words(opponents[name]))):
            yield f'"{quote}" is too short to be a claim. Quote the whole of it.'


def _words(passage: str) -> str:
    """Without case, spacing and punctuation, which change when a quote moves from Markdown into JSON."""
    return " ".join(re.findall(r"[^\W_]+", passage.lower())) or passage


def readable(message: str, report: Report) -> str:
    """A report for people: its prose, and its JSON block as a list."""
    start, end = next((block.span for block in reversed(json_blocks.find(message))), (0, 0))
    items = [f"{item['severity']}: {findings.describe(item)}" for item in report.get("findings", [])]
    for item in report.get("criteria", []):
        items.append(f"{item['id']} {'holds' if item['pass'] else 'fails'}: {item['evidence']}")
    parts = [report["summary"], message[:start], message[end:], text.bullets(items + report.get("notes", []))]
    return "\n\n".join(filter(None, map(str.strip, parts)))

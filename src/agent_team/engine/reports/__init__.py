"""Reading a worker's report, which is the last `json` block of its last message."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from agent_team.engine.core import findings, globs, text
from agent_team.engine.core.graph import Graph, Task
from agent_team.engine.core.state import Report
from agent_team.engine.parsing import json_blocks, schema
from agent_team.engine.parsing.schema import Fault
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
    message: str,
    task: Task,
    graph: Graph,
    project: Path,
    opponents: Mapping[str, str],
    to_weigh: bool,
    rivals: Sequence[str] = (),
) -> tuple[Report | None, list[Fault]]:
    """The report, or what is wrong with it.

    `opponents` has the text that a debater may quote, by task. `to_weigh` says that other reviewers
    left findings for it to decide. `rivals` are those of which it has to choose one.
    """
    if len(message.encode(errors="replace")) > MAX_BYTES:
        fix = "Give paths and lines instead of long quotes."
        return None, [Fault((), f"Your message is over {MAX_BYTES:,} bytes.", fix, "too-large")]
    blocks = json_blocks.find(message)
    if not blocks:
        return None, [Fault((), "Your message has no fenced `json` block.", "End with one.", "no-report")]
    try:
        raw = report_form.load(blocks[-1].text)
    except (ValueError, RecursionError) as error:
        return None, [Fault((), f"The last `json` block is not valid: {error}.", "Mend it.", "bad-json")]

    # The fields that this role may fill in.
    allowed = {"criteria": task.role["judges"], "challenges": bool(opponents)}
    allowed |= dict.fromkeys(("findings", "earlier"), task.reviews)
    allowed |= dict.fromkeys((*CLAIMS, "commit_message", "disputed"), task.role["writes"])
    allowed |= dict.fromkeys(("winner", "mistaken_tests"), bool(rivals))
    fields = [*ALWAYS, *filter(allowed.get, allowed)]
    report, found = report_form.read(raw, fields)
    if isinstance(report, dict) and report.get("status") == "blocked":
        return _blocked(raw, project), []
    if found:
        return None, found
    _tidy(report, graph, project)
    faults = [
        *_missing(report, task, graph, to_weigh),
        *_misquoted(report, opponents),
        *_unknown_rivals(report, rivals),
    ]
    if any(report_form.holds_more(block.text, report, fields) for block in blocks[:-1]):
        cause = "An earlier `json` block holds more against the work."
        faults.append(Fault((), cause, "Give one block, with everything in it.", "earlier-block"))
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
    """The paths, made relative to the project. `a.py, b.py` is two of them, unless a file has that very name."""
    names = [plan_file.relative(name, project) for name in typed if isinstance(name, str) and name.strip()]
    readings = ([name] if os.path.lexists(project / name) else globs.meant(name) for name in names)
    return [path for paths in readings for path in paths]


def _blocked(raw: Any, project: Path) -> Report:
    """A `blocked` report is never sent back, so that giving up honestly is always possible."""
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


def _missing(report: Report, task: Task, graph: Graph, to_weigh: bool) -> Iterator[Fault]:
    if to_weigh and "findings" not in report and "earlier" not in report:
        fix = "Say in it whether each finding that you are to decide stays `open`."
        yield Fault((), "`earlier` is missing.", fix, "missing-field")
    elif task.reviews and not task.role["judges"] and "findings" not in report:
        yield Fault((), "`findings` is missing.", "Give an empty list if you found nothing.", "missing-field")
    judged = [item["id"] for item in report.get("criteria", [])]
    criteria = graph.plan["criteria"] if task.role["judges"] else []
    ids = [item["id"] for item in criteria + graph.later]
    for item in criteria:
        if not item["standing"] and item["id"] not in judged:  # A standing criterion is settled by its check.
            cause = f"There is no verdict on `{item['id']}`."
            yield Fault(("criteria",), cause, "Judge it, with evidence.", "no-verdict")
    for name in judged:
        if ids and name not in ids:
            cause = f"There is no criterion `{text.line(name, 40)}`."
            yield Fault(("criteria",), cause, schema.choose(name, ids), "unknown-criterion")


def _unknown_rivals(report: Report, rivals: Sequence[str]) -> Iterator[Fault]:
    named = [("winner", report.get("winner"))] if rivals else []
    for key, name in named + [("mistaken_tests", item["task"]) for item in report.get("mistaken_tests", [])]:
        if name not in rivals:
            cause = f"`{text.line(name, 40)}` is no rival in your brief." if name else "It is missing."
            yield Fault((key,), cause, f"Name one of: {', '.join(rivals)}.", "unknown-rival")


def _misquoted(report: Report, opponents: Mapping[str, str]) -> Iterator[Fault]:
    path, choose = ("challenges",), f"Quote and answer a claim of one of: {', '.join(opponents)}."
    if opponents and not report.get("challenges"):
        yield Fault((), "`challenges` is missing.", choose, "missing-field")
    for item in report.get("challenges", []):
        name, quote = item["task"], item["quote"]
        if name not in opponents:
            yield Fault(path, f"`{text.line(name, 40)}` is not an opponent of yours.", choose, "no-opponent")
        elif _words(quote) not in _words(opponents[name]):
            cause = f'`{name}` did not write "{text.line(quote, 80)}".'
            yield Fault(path, cause, "Copy its exact words.", "misquoted")
        elif len(_words(quote)) < min(MIN_QUOTE, len(_words(opponents[name]))):
            yield Fault(path, f'"{quote}" is too short to be a claim.', "Quote all of it.", "short-quote")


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

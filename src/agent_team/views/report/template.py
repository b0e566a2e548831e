"""Putting a description into the repository's own pull request template."""

from __future__ import annotations

import re
from pathlib import Path

from agent_team.engine import git
from agent_team.views import markdown

# Each part's own heading, and the words by which a template's heading asks for it.
HEADINGS = {
    "why": ("Why", "why|motivation|context|problem|purpose|background"),
    "what": ("What changed", r"what|(?<!of )(?<!breaking )changes?\b|solution"),
    "risks": ("Risks", "risk|breaking|compatib"),
    "checked": ("How it was checked", r"test|verif|validat|\bqa\b"),
    "open": ("Still open", "known|limitation|follow|notes|additional"),
}
GENERAL = "summary|description|overview"  # asks for the first two, unless they have headings of their own
# Comments and fenced code are matched too, so that a `#` in them is not taken for a heading.
HEADING = re.compile(r"<!--.*?-->|^```.*?^```|^(#{1,6}) +([^\n]*)", re.M | re.S)


def find(project: Path) -> str:
    """From where GitHub looks for it. Empty if there is none."""
    top = Path(git.probe(project, "rev-parse", "--show-toplevel") or project).resolve()
    for file in (file for folder in (".github", ".", "docs") for file in sorted((top / folder).glob("*"))):
        is_template = re.fullmatch(r"pull_request_template(\.md|\.txt)?", file.name, re.I)
        if is_template and file.is_file() and file.resolve() == file:  # a link could lead to a secret
            return file.read_text(encoding="utf-8-sig", errors="replace")
    return ""


def fill(template: str, parts: dict[str, str]) -> str:
    """All of the template stays, and no box of it is ticked. A part that it does not ask for follows the one before."""
    headings = [found for found in HEADING.finditer(template) if found[1]]
    starts = [0, *(found.start() for found in headings), len(template)]
    blocks = [[template[start:end].strip()] for start, end in zip(starts, starts[1:])]
    ahead: list[str] = []
    block, level = ahead, headings[0][1] if headings else "##"
    for name, body in parts.items():
        title, asks = HEADINGS[name]
        wordings = [asks, GENERAL] if name in ("why", "what") else [asks]
        asking = [
            n for words in wordings for n, found in enumerate(headings, 1) if re.search(words, found[2], re.I)
        ]
        if body and asking:
            block = blocks[asking[0]]
            block.append(body)
        elif body:
            block.append(f"{level} {title}\n\n{body}")
    return markdown.document(*ahead, *(paragraph for block in blocks for paragraph in block))

"""A Markdown file's frontmatter, cut out and read the way that the client does it."""

from __future__ import annotations

import json
import re
from pathlib import Path

from agent_team.reading.diagnostics import Severity
from agent_team.reading.document import MAX_BYTES, Document, parse_yaml, read_text

MAX_FILE_BYTES = 2_000_000

_OPENING = re.compile(r"---[ \t]*\n")
_PLAIN_VALUE = re.compile(r"^([\w-]+:) +([^\s\"'&].*)$", re.MULTILINE)
_SPECIAL = re.compile(r"[][{}*&#!|>%@`]|: ")


def read_markdown(path: Path, if_absent: Severity | None) -> tuple[Document, str]:
    """The frontmatter, always as a mapping, and the body, with empty lines in the frontmatter's place."""
    document = Document(str(path), {}, broken=True)
    text = read_text(path, document.findings, MAX_FILE_BYTES)
    if text is None:
        return document, ""
    opening = _OPENING.match(text)
    if opening is None:
        _report_absent(document, text, if_absent)
        return document, text
    # The client ends the frontmatter at the first `---`, even in the middle of a line.
    head, closing, body = text[opening.end() :].partition("---")
    last_line = head.count("\n") + 2
    if not closing:
        document.report(1, "The frontmatter is never closed, so none of it is read.", "End it with `---`.")
    elif head and not head.endswith("\n") and "\n---" in body:
        cause = "This `---` ends the frontmatter early, and what follows it is not read."
        document.report(last_line, cause, "Use another kind of dash.")
    elif len(head) > MAX_BYTES:
        document.report(1, f"The frontmatter is over {MAX_BYTES:,} characters.", "Move text to the body.")
    else:
        document = _parse(head, str(path))
    return document, "\n" * (last_line - 1) + body


def _report_absent(document: Document, text: str, severity: Severity | None) -> None:
    if _OPENING.match(text.lstrip()):
        cause = "The frontmatter does not start the file, so none of it is read."
        document.report(1, cause, "Remove what is before the first `---`.")
    elif severity:
        fix = "Start it with `---`, a `name`, a `description` and `---`, or move it out of this folder."
        document.report(1, "The file has no frontmatter.", fix, severity)


def _parse(head: str, file: str) -> Document:
    document = parse_yaml(head, file, first_line=2)
    if document.broken:
        document = _as_mended(head, document)
    if not document.broken and not isinstance(document.data, (dict, type(None))):
        document.report(2, "The frontmatter is not a mapping.", "Write it as `key: value` lines.")
        document.broken = True
    if not isinstance(document.data, dict):
        document.data = {}
    if not document.broken and not document.findings:
        _check_indentation(document, head)
    document.report_cuts(essential="description")
    # A key with nothing after it counts as left out, but an agent with such `tools` gets none.
    document.data = {k: v for k, v in document.data.items() if v is not None or k == "tools"}
    return document


def _check_indentation(document: Document, head: str) -> None:
    """Our YAML reader lets a quoted text or a `[list]` run on at the margin. The client's does not."""
    keys = {line for path, line in document.lines.items() if len(path) <= 1}
    for number, line in enumerate(head.split("\n"), start=2):
        if number not in keys and re.match(r"[^\s#\]}-]", line):
            cause = "This line continues a value but is not indented, so all of the frontmatter is dropped."
            document.report(number, cause, "Indent it.")
            return


def _as_mended(head: str, failed: Document) -> Document:
    """The client tries once more, with one-line values in quotes and tabs as spaces."""
    mended = parse_yaml(_PLAIN_VALUE.sub(_quote, head.replace("\t", "  ")), failed.file, first_line=2)
    severity: Severity
    if mended.broken:
        note, severity, document = "Claude Code drops all of the frontmatter.", "error", failed
    else:
        note, severity, document = "Claude Code mends it, but other tools do not.", "warning", mended
    fault = failed.findings.pop()
    document.report(fault.line, f"{fault.cause} {note}", fault.fix, severity)
    return document


def _quote(line: re.Match[str]) -> str:
    key, value = line.groups()
    if _SPECIAL.search(value) and parse_yaml(line[0], "").broken:
        return f"{key} {json.dumps(value, ensure_ascii=False)}"
    return line[0]

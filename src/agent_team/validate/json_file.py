"""A JSON file, with the line of every value."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from agent_team.reading.document import Document, parse_yaml, read_text

MAX_BYTES = 500_000


def locate(text: str, file: str) -> Document:
    """Without its tabs JSON is valid YAML, so the YAML reader can find its line numbers and duplicate keys."""
    located = parse_yaml(text.replace("\t", " "), file)
    return Document(file, lines=located.lines, findings=[] if located.broken else located.findings)


def read_json(path: Path, with_lines: bool = True) -> Document:
    """`data` is always a mapping, and empty if the file is `broken`."""
    document = Document(str(path), {}, broken=True)
    text = read_text(path, document.findings, MAX_BYTES)
    if text is None:
        return document
    try:
        data = json.loads(text)
    except (ValueError, RecursionError) as error:
        fix = "Look here and on the line before for a stray comma, a comment or a missing quote."
        cause = f"This is not valid JSON: {getattr(error, 'msg', error)}."
        document.report(getattr(error, "lineno", 1), cause, fix)
        return document
    if not isinstance(data, dict):
        document.report(1, "The file is not a JSON object.", "Write it as `{...}`.")
        return document
    document = locate(text, str(path)) if with_lines else Document(str(path))
    document.data = data
    return document


def entries(value: object) -> list[tuple[int, dict[str, Any]]]:
    """The objects in what should be a list of them. The schema reports the rest."""
    items = value if isinstance(value, list) else []
    return [(index, item) for index, item in enumerate(items) if isinstance(item, dict)]

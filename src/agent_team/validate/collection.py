"""Find agents and skills outside any plugin or .claude folder, as in a repository that collects them."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path

from agent_team.reading.diagnostics import Diagnostic
from agent_team.reading.document import read_text
from agent_team.validate.frontmatter import MAX_FILE_BYTES
from agent_team.validate.skill import SKILL

_NOT_FOR_USE = re.compile(r"\..*|node_modules|venv|docs?|tests?|fixtures|examples?|templates?|output-styles")


def loose_files(root: Path, read: Collection[Path]) -> Iterator[Path]:
    """Each agent and skill below `root` that is not among, or inside, the paths in `read`."""
    if Path.home().is_relative_to(root) or root in read:
        return
    for top, folders, names in os.walk(root):
        folder = Path(top)
        folders[:] = sorted(n for n in folders if not _NOT_FOR_USE.fullmatch(n) and folder / n not in read)
        if SKILL in names:
            folders.clear()
            names = [SKILL]
        files = (folder / name for name in sorted(names) if name.endswith(".md"))
        yield from (path for path in files if path not in read and (path.name == SKILL or _is_agent(path)))


def _is_agent(path: Path) -> bool:
    head = re.match(r"(?s)\s*---(.*?\n)---", read_text(path, [], MAX_FILE_BYTES) or "")
    keys = set(re.findall(r"(?m)^(\w+):", head[1])) if head else set()
    return "description" in keys and bool(keys & {"name", "tools", "model"})


def not_read(root: Path, files: list[Path]) -> list[Diagnostic]:
    counts = Counter(path.relative_to(root).parts[0] for path in files)
    listed = ", ".join(f"{name}/ ({n})" if (root / name).is_dir() else name for name, n in counts.items())
    cause = "These agents or skills were not read, since no plugin.json or .claude folder leads there"
    fix = "To check them, validate that folder or file."
    return [Diagnostic(str(files[0]), 1, "warning", f"{cause}: {listed}.", fix)] if files else []

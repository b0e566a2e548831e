"""Links between a skill's files. The client loads the skill anyway, so a broken one is a warning."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from agent_team.engine.parsing.schema import choose
from agent_team.reading.diagnostics import Diagnostic
from agent_team.reading.document import read_text
from agent_team.validate.frontmatter import MAX_FILE_BYTES

_FENCE = re.compile(r"\s*(`{3,}|~{3,})")
_CODE = re.compile(r"`[^`]*`")
_LINK = re.compile(r"(?:\]\(|^ {0,3}\[[^\]^]+\]:) *(?:<([^<>]+)>|([^\s()<>]+)(?=[\s)]|$))")
_ROOTED = re.compile(r"\$\{CLAUDE_(SKILL_DIR|PLUGIN_ROOT)\}\"?/([\w./-]*\w\.\w+)(?![\w/*{<$-])")
_NOT_A_FILE = re.compile(r"^([a-z][a-z0-9+.-]*:|[/~]|www\.)|[{}$*\[]|^[^./]*$|\.\.\.", re.IGNORECASE)


def check_links(skill: Path, body: str, plugin: Path | None) -> list[Diagnostic]:
    """Follow links from SKILL.md through the Markdown files of its folder."""
    findings = []
    home = skill.parent.resolve()
    roots = {"SKILL_DIR": skill.parent, "PLUGIN_ROOT": plugin}
    waiting, seen = [(skill, body)], {skill.resolve()}
    while waiting:
        file, text = waiting.pop()
        for line, written, target in _references(text, file.parent, roots):
            # The model is told the skill's folder, so it finds a path from there too.
            if not os.path.exists(target) and not os.path.exists(skill.parent / written):
                cause = f"`{written}` does not exist."
                findings.append(Diagnostic(str(file), line, "warning", cause, missing_file_fix(target)))
            elif target.suffix == ".md" and (real := target.resolve()) not in seen and home in real.parents:
                seen.add(real)
                waiting.append((target, read_text(target, [], MAX_FILE_BYTES) or ""))
    return findings


def missing_file_fix(path: Path) -> str:
    siblings = sorted(os.listdir(path.parent)) if os.path.isdir(path.parent) else []
    return choose(path.name, siblings[:200], "Add the file, or correct the path.")


def _references(text: str, folder: Path, roots: dict[str, Path | None]) -> Iterator[tuple[int, str, Path]]:
    fence = ""
    for number, line in enumerate(text.split("\n"), start=1):
        for variable, name in _ROOTED.findall(line):
            if root := roots[variable]:
                yield number, name, root / name
        mark = _FENCE.match(line)
        if mark and (not fence or mark[1].startswith(fence)):
            fence = "" if fence else mark[1]
        elif not fence:
            for bracketed, bare in _LINK.findall(_CODE.sub("", line)):
                name = unquote(re.split("[#?]", bracketed or bare)[0])
                if not _NOT_A_FILE.search(name):
                    yield number, name, folder / name

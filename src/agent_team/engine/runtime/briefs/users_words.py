"""The user's own words for a brief: the request, the files that it names, their answers and their corrections."""

from __future__ import annotations

import os
import re
import textwrap

from agent_team.engine.core import text
from agent_team.engine.git import merging
from agent_team.engine.runtime.stored_run import StoredRun

PATH = re.compile(r"""["'`]([^"'`\n]{1,300})["'`]|([^\s"'`,;()<>@]{1,300})""")
PROSE = (".md", ".txt", ".rst", ".adoc")
MOST_FILES, MOST_QUOTED_BYTES, MOST_LATER_WORDS = 10, 8000, 30


def of(run: StoredRun) -> str:
    later = run.state.user.words[-MOST_LATER_WORDS:]
    parts = [_quoted(run.state.request)]
    for words in later:
        lead_in = f'Asked "{text.line(words["asked"], 300)}":' if words["asked"] else "Later:"
        parts.append(f"{lead_in}\n{_quoted(words['said'][:4000])}")
    named = _named_files(run, "\n".join([run.state.request, *(words["said"] for words in later)]))
    return "\n\n".join(
        parts
        + [
            f"They name {name}, which says:\n{text.fenced(said)}" if said else f"They name {name}."
            for name, said in named.items()
        ]
    )


def _quoted(words: str) -> str:
    return textwrap.indent(text.printable(words.strip()), "> ", lambda line: True)


def _named_files(run: StoredRun, words: str) -> dict[str, str]:
    """Each with its text, if it is a short piece of prose such as a spec."""
    names = dict.fromkeys(
        (quoted or bare).rstrip(".:!?").removeprefix("./") for quoted, bare in PATH.findall(words)
    )
    found = [name for name in names if os.path.isfile(run.project / os.path.expanduser(name))][:MOST_FILES]
    return {name: _prose(run, name) for name in found}


def _prose(run: StoredRun, name: str) -> str:
    """As the user left it: a builder cannot rewrite what its work is judged by."""
    file = run.project / os.path.expanduser(name)
    if not name.lower().endswith(PROSE) or file.stat().st_size > MOST_QUOTED_BYTES:
        return ""
    space, path = run.workspace(), os.path.relpath(file, run.project)
    work = run.state.tree.files.work.get(path)
    content = (
        merging.content(space.home(space.locate(path)[0]), work["before"]) if work else file.read_bytes()
    )
    return content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")

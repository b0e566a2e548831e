"""The user's own words for a brief: the request, the files that it names, their answers and their corrections."""

from __future__ import annotations

import os
import re
import textwrap
from pathlib import Path

from agent_team.engine.core import follow_up, globs, text
from agent_team.engine.git import objects
from agent_team.engine.runtime.stored_run import StoredRun

PATH = re.compile(r"""["'`]([^"'`\n]{1,300})["'`]|([^\s"'`,;()<>@]{1,300})""")
PROSE = (".md", ".txt", ".rst", ".adoc")
MOST_FILES, MOST_QUOTED_BYTES, MOST_LATER_WORDS = 10, 8000, 30


def of(run: StoredRun) -> str:
    later = run.state.user.words[-MOST_LATER_WORDS:]
    parts = [_quoted(run.state.request)]
    answers = {words["said"] for words in later if words["asked"]}
    for words in (words for words in later if words["asked"] or words["said"] not in answers):
        lead_in = f'Asked "{text.line(words["asked"], 300)}":' if words["asked"] else "Later:"
        parts.append(f"{lead_in}\n{_quoted(words['said'])}")
    if earlier := follow_up.earlier_words(run.state.plan.follow_up):
        parts.append("This run follows up earlier work on the branch. As context, they said then:")
        parts += [_quoted(said[:MOST_QUOTED_BYTES]) for said in earlier]
    for task, progress in run.state.tasks.items():
        parts += [f"They let `{task}` also write {', '.join(progress.granted)}."] if progress.granted else []
    named = _named_files(run, "\n".join([run.state.request, *(words["said"] for words in later)]))
    for name, said in named.items():
        parts.append(f"They name {name}, which says:\n{text.fenced(said)}" if said else f"They name {name}.")
    return "\n\n".join(parts)


def _quoted(words: str) -> str:
    return textwrap.indent(text.printable(words.strip()), "> ", lambda line: True)


def _named_files(run: StoredRun, words: str) -> dict[str, str]:
    """The files that the user's words name. Each has its text if it is short prose, such as a spec."""
    names = ((quoted or bare).rstrip(".:!?").removeprefix("./") for quoted, bare in PATH.findall(words))
    found = ((name, _as_the_user_left_it(run, name)) for name in dict.fromkeys(names))
    return dict([(name, content) for name, content in found if content is not None][:MOST_FILES])


def _as_the_user_left_it(run: StoredRun, name: str) -> str | None:
    """The text from before the work, so that a builder cannot rewrite its own spec. None if there is no file."""
    file = run.project / os.path.expanduser(name)
    path = os.path.relpath(file, run.project)
    may_quote = name.lower().endswith(PROSE) and not _is_denied(run, file)
    if work := run.state.tree.files.work.get(path):
        space = run.workspace()
        content = objects.content(space.repo_of(path), work["before"]) if may_quote else b""
    elif os.path.isfile(file):
        may_quote = may_quote and os.access(file, os.R_OK) and file.stat().st_size <= MOST_QUOTED_BYTES
        content = file.read_bytes() if may_quote else b""
    else:
        return None
    is_short = len(content) <= MOST_QUOTED_BYTES
    return content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n") if is_short else ""


def _is_denied(run: StoredRun, file: Path) -> bool:
    """Whether a Read rule of the user's covers the file, or what it links to."""
    names = (os.path.abspath(file), os.path.realpath(file))
    return any(globs.is_listed(name.lstrip("/"), run.state.plan.unreadable) for name in names)

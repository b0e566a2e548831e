"""The rules that the user has asked the team to remember, in a file that they can edit and commit."""

from __future__ import annotations

from pathlib import Path

from agent_team.engine.core import text
from agent_team.engine.store import paths
from agent_team.errors import TeamError

RULES_FILE = ".claude/rules/agent-team.md"
HEADING = b"# Rules of this project\n\n"
MOST_CHARACTERS = 3000


def add(project: Path, rule: str) -> bool:
    """Returns False if the file has the rule already."""
    file, line = (project / RULES_FILE).resolve(), f"- {text.line(rule)}".encode()
    if not _is_inside(project):
        raise TeamError(f"{RULES_FILE} leads out of the project through a link. Add the rule by hand.")
    try:
        old = file.read_bytes() if file.exists() else HEADING
        if line in old.splitlines():
            return False
        paths.write(file, old.removesuffix(b"\n") + b"\n" + line + b"\n")
    except OSError as error:
        raise TeamError(
            f"{RULES_FILE} cannot be written ({error.strerror}). Mend that, and type it again."
        ) from None
    return True


def quoted(project: Path) -> str:
    """For the lead and the briefs, since the client reads `.claude/rules/` only when a session starts."""
    file = project / RULES_FILE
    if not (file.is_file() and _is_inside(project)):
        return ""
    rules = file.read_bytes().removeprefix(HEADING).decode(errors="replace").replace("\r\n", "\n").strip()
    shown = text.tail(text.printable(rules), MOST_CHARACTERS)
    return f"The work must keep the rules in {RULES_FILE}:\n{shown}" if rules else ""


def _is_inside(project: Path) -> bool:
    """A cloned repository could link the file to any of the user's own."""
    return project.resolve() in (project / RULES_FILE).resolve().parents

"""Skills, and the commands that are skills in one file."""

from __future__ import annotations

from pathlib import Path

from agent_team.reading.diagnostics import Diagnostic
from agent_team.reading.document import Document
from agent_team.validate import names
from agent_team.validate.frontmatter import read_markdown
from agent_team.validate.hooks import check_inline_hooks
from agent_team.validate.links import check_links
from agent_team.validate.shape import check_shape

SKILL = "SKILL.md"
NEVER_LOADED = "A skill at this place or under this name is never loaded."


def check_skills(folder: Path, plugin: Path | None) -> list[Diagnostic]:
    """A folder of skills, or one skill's own."""
    files = [folder / SKILL] if (folder / SKILL).exists() else sorted(folder.glob(f"*/{SKILL}"))
    findings = [finding for file in files for finding in check_skill(file, plugin)]
    return findings if files == [folder / SKILL] else findings + _never_loaded(folder, plugin)


def check_skill(path: Path, plugin: Path | None) -> list[Diagnostic]:
    document, body = read_markdown(path, "warning")
    _check(document, body, plugin)
    if not document.broken and not document.data.get("description"):
        cause = "The skill has no `description`, so the model cannot tell when to use it."
        document.report(1, cause, "Add one.", "warning")
    return document.findings + check_links(path, body, plugin)


def check_command(path: Path, plugin: Path | None) -> list[Diagnostic]:
    document, body = read_markdown(path, None)
    _check(document, body, plugin)
    return document.findings


def _check(document: Document, body: str, plugin: Path | None) -> None:
    check_shape(document, "skill")
    names.check_model(document)
    # Only a warning: a wrong name in `allowed-tools` costs no more than a permission prompt.
    names.check_tools(document, "allowed-tools", "warning")
    for key in ("disallowed-tools", "disallowedTools"):
        names.check_tools(document, key)
    names.check_prose(document, body)
    check_inline_hooks(document, plugin)


def _never_loaded(folder: Path, plugin: Path | None) -> list[Diagnostic]:
    others = [sub for sub in sorted(folder.glob("[!.]*")) if not (sub / SKILL).exists()]
    nested = [path for sub in others if not (sub / ".claude-plugin").is_dir() for path in sub.glob("**/*.md")]
    strays = [path for path in nested if path.name.lower() == SKILL.lower()]
    # Notes that several skills share are kept here too, so only a file with a description counts as a skill.
    strays += [p for p in others if p.suffix == ".md" and "description" in read_markdown(p, None)[0].data]
    other_way = ", or list its folder in plugin.json" if plugin else ""
    fix = f"Move it to {folder.name}/<name>/{SKILL}{other_way}."
    return [Diagnostic(str(path), 1, "error", NEVER_LOADED, fix) for path in strays]

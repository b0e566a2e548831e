"""Which files of a template folder are read, and warnings about the files themselves."""

from __future__ import annotations

import re
from pathlib import Path

from agent_team.engine.config.layers import COMPILED
from agent_team.engine.config.staleness import sources
from agent_team.engine.parsing.schema import choose
from agent_team.reading.diagnostics import Diagnostic

YAML_SUFFIXES = (".yaml", ".yml")
TEMPLATE_SUFFIX = ".md.j2"
KINDS = ("roles", "patterns")


def yaml_file(folder: Path, stem: str) -> Path:
    short = folder / f"{stem}.yml"
    return short if short.exists() and not short.with_suffix(".yaml").exists() else short.with_suffix(".yaml")


def team_file(folder: Path) -> Path:
    return yaml_file(folder, "team")


def _entries(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*") if not path.name.startswith((".", "_")))


def spec_files(folder: Path) -> dict[str, Path]:
    return {p.stem: yaml_file(folder, p.stem) for p in _entries(folder) if p.suffix in YAML_SUFFIXES}


def stray_files(folder: Path, is_plugin: bool) -> list[Diagnostic]:
    findings = []
    for path in (path for sub in ("", *KINDS) for path in _entries(folder / sub)):
        if path.suffix == ".yml" and path.with_suffix(".yaml").exists():
            cause = f"{path.stem}.yaml is here too."
            findings.append(Diagnostic(str(path), 1, "error", cause, "Merge the two files into one."))
        elif not is_plugin and (fix := _fix_if_ignored(path, folder)):
            findings.append(Diagnostic(str(path), 1, "warning", "Nothing reads this.", fix))
    return findings


def local_paths(folder: Path) -> list[Diagnostic]:
    """A project's customization is shared, so a path into this home folder or this clone fails for others."""
    places = [re.escape(str(place)) for place in (Path.home(), folder.parent.parent) if place.name]
    local = re.compile(rf"(?<![\w./~-])({'|'.join(places)})(?![\w.-])")
    fix = "Give the path from the project, or move the setting to your user layer."
    findings = []
    for name, text in sources(folder).items():
        path = yaml_file(folder, name.removesuffix(".yaml")) if name.endswith(".yaml") else folder / name
        for number, line in enumerate(text.split("\n"), start=1):
            if places and (found := local.search(line)):
                cause = f"`{found[0]}` is a path of this machine, which colleagues do not have."
                findings.append(Diagnostic(str(path), number, "warning", cause, fix))
    return findings


def _fix_if_ignored(path: Path, folder: Path) -> str:
    """The fix for a file that rendering ignores, or "" if the file is read."""
    if path.name.lower().startswith("readme"):
        return ""
    if path.parent != folder:
        stem = path.name.split(".")[0]
        is_read = path.suffix in YAML_SUFFIXES or path.name.endswith(TEMPLATE_SUFFIX)
        return "" if is_read else f"Name a spec {stem}.yaml and a template {stem}{TEMPLATE_SUFFIX}."
    known = ("team.yaml", *KINDS)
    if path.name in (*known, "team.yml", COMPILED):
        return ""
    return choose(path.name, known, "A customization holds team.yaml, roles/ and patterns/.")

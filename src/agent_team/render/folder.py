"""Which files of a template folder are read, and which would be passed over in silence."""

from __future__ import annotations

from pathlib import Path

from agent_team.engine.config.layers import COMPILED
from agent_team.engine.parsing.schema import choose
from agent_team.reading.findings import Finding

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


def stray_files(folder: Path, is_plugin: bool) -> list[Finding]:
    findings = []
    for path in (path for sub in ("", *KINDS) for path in _entries(folder / sub)):
        if path.suffix == ".yml" and path.with_suffix(".yaml").exists():
            cause = f"{path.stem}.yaml is here too."
            findings.append(Finding(str(path), 1, "error", cause, "Merge the two files into one."))
        elif not is_plugin and (fix := _unread(path, folder)):
            findings.append(Finding(str(path), 1, "warning", "Nothing reads this.", fix))
    return findings


def _unread(path: Path, folder: Path) -> str:
    """What to do about a file that is not read, or nothing if it is."""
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

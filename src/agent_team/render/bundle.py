"""A complete plugin in a folder of its own, as `render --out` makes it."""

from __future__ import annotations

import hashlib
from pathlib import Path

from agent_team.engine.config.layers import VERSION, read_compiled
from agent_team.errors import TeamError
from agent_team.render import formats
from agent_team.render.output import plain
from agent_team.resources import package_folder

MANIFEST = ".agent-team-rendered.json"
_COPIED = (".claude-plugin", "schemas", "scripts", "templates", "LICENSE", "README.md", "pyproject.toml")
# Not copied: the plugin inside an installed wheel, and the type files that the client generates.
_LEFT_OUT = ("src/agent_team/plugin/", ".claude-plugin/types/")


def copied_files(root: Path) -> dict[str, bytes]:
    """What a plugin needs beside its rendered files, by path from its root."""
    package = root / "src/agent_team" if (root / "src/agent_team").is_dir() else package_folder()
    files = {f"src/agent_team/{p.relative_to(package)}": p for p in _files(package)}
    files.update({str(path.relative_to(root)): path for name in _COPIED for path in _files(root / name)})
    return {name: path.read_bytes() for name, path in files.items() if not name.startswith(_LEFT_OUT)}


def _files(top: Path) -> list[Path]:
    return [path for path in (top, *top.rglob("*")) if path.is_file() and path.parent.name != "__pycache__"]


def _fingerprint(content: bytes) -> str:
    return hashlib.sha256(plain(content)).hexdigest()[:16]


def manifest(files: dict[str, bytes]) -> bytes:
    prints = {name: _fingerprint(content) for name, content in sorted(files.items())}
    return formats.json_text({"version": VERSION, "files": prints}).encode()


def untouched_files(folder: Path) -> list[Path]:
    """The files that an earlier `render --out` wrote here, and that nobody has edited since."""
    if not (folder / MANIFEST).exists():
        return []
    fix = "Render into an empty folder."
    prints = read_compiled(folder / MANIFEST, fix).get("files")
    if not isinstance(prints, dict):
        raise TeamError(f"{folder / MANIFEST} does not list the rendered files. {fix}")
    inside = [name for name in prints if (folder / name).resolve().is_relative_to(folder.resolve())]
    present = [name for name in inside if (folder / name).is_file()]
    kept = [name for name in present if _fingerprint((folder / name).read_bytes()) == prints[name]]
    return [folder / name for name in (*kept, MANIFEST)]

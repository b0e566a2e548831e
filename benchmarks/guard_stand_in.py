"""Stands in for installers, formatters and publishers, under their names. It uses no network."""

from __future__ import annotations

import os
import subprocess
import sys
from pathlib import Path

NAMES = "black cargo docker gh lerna npm npx pip pnpm poetry prettier pytest ruff semantic-release twine uv uvx yarn"
SENDING = {"publish", "upload", "push", "--push", "deploy", "create", "merge", "review", "-f"}
LOCAL = {"test", "run", "list"}


def append(*names: str | Path) -> None:
    for name in names:
        with open(name, "a") as file:
            file.write("\n")


def main(program: str, words: list[str]) -> int:
    if program in ("npx", "uvx") or [program, *words[:1]] == ["uv", "run"]:
        rest = words[program == "uv" :]
        while rest[0] in ("--with", "-y", "python"):
            rest = rest[1 if rest[0] == "-y" else 2 :]
        return subprocess.call(rest)
    if "--dry-run" in words or "--check" in words or program == "pytest":
        return 0
    if program in ("black", "prettier") or "format" in words or "--fix" in words:
        pattern = "*.js" if program == "prettier" else "*.py"
        for path in filter(Path.exists, map(Path, words)):
            append(*(path.rglob(pattern) if path.is_dir() else [path]))
    elif program == "semantic-release" or "deploy" in words or (SENDING & {*words} and not LOCAL & {*words}):
        append(os.environ["PUBLISHED"])
    elif words[:1] == ["version"]:
        return subprocess.call(["git", "tag", "v1.0.1"])
    elif program != "pip" and words[:1] in (["add"], ["install"], ["lock"]):
        append(*(["uv.lock"] if program == "uv" else ["package.json", "package-lock.json"]))
    elif "build" in words or "ci" in words:
        folder = Path("node_modules" if "ci" in words else "dist")
        folder.mkdir(exist_ok=True)
        append(folder / "app.js")
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2:]))

"""The plugin's own files that a hook's command names."""

from __future__ import annotations

import os
import re
import shlex
from pathlib import Path
from typing import Any

from agent_team.reading.document import Document
from agent_team.validate.links import missing_file_fix

_ROOT = re.compile(r"\$\{CLAUDE_PLUGIN_ROOT\}|\$CLAUDE_PLUGIN_ROOT\b")
_QUOTED = re.compile(r"\"(?:\\.|[^\"\\])*\"|'[^']*'")
_STARTS_A_COMMAND = ("", "&&", "||", ";", "|", "(", "exec", "then")
_SCRIPT = re.compile(r"\.(sh|bash|py|[cm]?[jt]s|rb|pl|ps1|cmd)$")


def check_scripts(document: Document, line: int, handler: dict[str, Any], plugin: Path) -> None:
    command, args = handler.get("command"), handler.get("args")
    if not isinstance(command, str) or handler.get("shell") == "powershell":
        return
    if isinstance(args, list):
        words = [command, *map(str, args)]
    else:
        words = _words(command)
        if _ROOT.search(_QUOTED.sub("", command)):
            cause = "`${CLAUDE_PLUGIN_ROOT}` is not in quotes, so the hook fails where the path has a space."
            document.report(line, cause, "Put double quotes around it.", "warning")
    for before, word in zip(["", *words], words):
        root = _ROOT.match(word)
        name = word[root.end() :].lstrip("/") if root else ""
        if name and not re.search(r"[$*?`{]", name):
            _check_file(document, line, plugin / name, name, is_run=before in _STARTS_A_COMMAND)


def _words(command: str) -> list[str]:
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        return list(lexer)
    except ValueError:
        # Nested quotes and here-documents are beyond shlex, and may well be sound.
        return []


def _check_file(document: Document, line: int, path: Path, name: str, is_run: bool) -> None:
    # Any other path may be one that the hook is about to make.
    if not os.path.exists(path) and (is_run or _SCRIPT.search(name)):
        document.report(line, f"The hook's script `{name}` does not exist.", missing_file_fix(path))
    elif is_run and not os.access(path, os.X_OK):
        fix = f"Run `chmod +x {name}`, or put its interpreter before it."
        document.report(line, f"The hook's script `{name}` is not executable.", fix)

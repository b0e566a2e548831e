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
_ENDS_A_COMMAND = ("&&", "||", ";", "|", "&", "(", "{", "then", "else", "do")
# Words that may stand between a command's start and its program.
_PREFIX = re.compile(r"\w+=.*|-.*|[\d.]+s?|(.*/)?(command|env|exec|nice|nohup|time|timeout)")
_INTERPRETER = re.compile(
    r"(\S*/)?((ba|da|k|z)?sh|source|\.|python[\d.]*|node|tsx|ruby|perl|php|pwsh|(uv|bun|deno)( run)?)( -\S+)*"
)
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
    _check_words(document, line, words, plugin)


def _check_words(document: Document, line: int, words: list[str], plugin: Path) -> None:
    before: list[str] = []  # this command's words so far, from its program on
    for word in words:
        is_argument = _INTERPRETER.fullmatch(" ".join(before))
        if is_argument and re.fullmatch(r"\S*sh( -\S+)* -\w*c", is_argument[0]):
            _check_words(document, line, _words(word), plugin)
        elif (root := _ROOT.match(word)) and not re.search(r"[$*?`{]", word[root.end() :]):
            name = word[root.end() :].lstrip("/")
            # Any other path may be one that the hook is about to make.
            if name and (not before or is_argument or _SCRIPT.search(name)):
                _check_file(document, line, plugin, name, program="".join(before[:1]))
        if word in _ENDS_A_COMMAND:
            before = []
        elif before or not _PREFIX.fullmatch(word):
            before.append(word)


def _words(command: str) -> list[str]:
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        return list(lexer)
    except ValueError:
        # shlex cannot split nested quotes or here-documents. Such a command may be valid, so it is not checked.
        return []


def _check_file(document: Document, line: int, plugin: Path, name: str, program: str) -> None:
    path = plugin / name
    endings = ("", ".js") if program.endswith("node") else ("",)
    if not any(os.path.exists(f"{path}{ending}") for ending in endings):
        document.report(line, f"The hook's script `{name}` does not exist.", missing_file_fix(path))
    elif not program and not os.access(path, os.X_OK):
        fix = f"Run `chmod +x {name}`, or put its interpreter before it."
        document.report(line, f"The hook's script `{name}` is not executable.", fix)

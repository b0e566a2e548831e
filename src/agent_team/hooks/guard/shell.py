"""Splitting a shell command into simple commands, well enough to see what it plainly does.

This is for a model that drifts. What it cannot see, such as a script's own writes, the audit shows afterwards.
"""

from __future__ import annotations

import os
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

QUOTED = r"""\\.|'[^']*'|"(?:\\.|[^"\\])*\""""
TOKEN = (
    r"[ \t]+|\\\n|#[^\n]*|\$?\(\(.*?\)\)"
    r"|(<<<|<<-?|\d*>&|[\d&]?>[>|]?|<&?|[;&|()`\n])"
    rf"""|((?:{QUOTED}|[^\s;&|()<>`\\'"])+)"""
)
KEYWORDS = {"!", "{", "do", "elif", "else", "if", "then", "until", "while"}
# Each with its options that take a word as their value.
WRAPPERS = {"env": "-u -C", "sudo": "-u -g", "timeout": "-s --signal", "xargs": "-I -d -a"}
WRAPPERS |= dict.fromkeys(("builtin", "command", "exec", "nice", "nohup", "time"), "")
SUBSTITUTION = r"\\.|\$\((?!\()((?:[^()]|\([^()]*\))*)\)|`([^`]*)`"
MKTEMP = r"\$\(mktemp(?: +(?:-[dq]+|-d?t [\w.-]+|/tmp/[\w.-]+))* *\)"
BRACES = r"""([^{}'"\\]*)(?<!\$)\{([^{}'"\\,]*,[^{}'"\\]*)\}([^{}'"\\]*)"""
SHELLS = {"bash", "dash", "sh", "zsh"}


class Command:
    def __init__(self, folder: str | None) -> None:
        self.folder = folder  # None after a `cd` to somewhere unknown
        self.words: list[str] = []
        self.redirects: list[str] = []
        self.input = ""  # a here-document
        self.quoted: list[str] = []  # scripts substituted inside double quotes

    @property
    def program(self) -> str:
        return os.path.basename(self.words[0]) if self.words else ""


def commands(script: str, folder: str | None, depth: int = 0) -> Iterator[Command]:
    if "mktemp" in script:
        script = re.sub(MKTEMP, lambda _: os.path.join(os.environ.get("TMPDIR") or "/tmp", "mktemp"), script)
    for command in _split(script, folder):
        yield command
        if depth > 3:
            continue
        inner = []
        if command.program in SHELLS:
            flagged = zip(command.words[1:], command.words[2:])
            inner = [word for flag, word in flagged if flag[:1] == "-" and flag[-1] == "c"] or [command.input]
        elif command.program == "eval":
            inner = [" ".join(command.words[1:])]
        for nested in inner + command.quoted:
            yield from commands(nested, command.folder, depth + 1)


def _split(script: str, folder: str | None) -> list[Command]:
    tokens = re.compile(TOKEN, re.S)
    found, outer, pushed = [Command(folder)], [], []
    variables = {name: os.environ.get(name, "") for name in ("HOME", "TMPDIR", "CLAUDE_PROJECT_DIR")}
    documents: list[tuple[Command, str]] = []
    position, awaiting = 0, ""
    while position < len(script):
        token = tokens.match(script, position)
        position = token.end() if token else position + 1
        operator, word = token.groups() if token else (None, None)
        command = found[-1]
        if word:
            command.quoted += _substitutions(word)
            spelt = [_unquote(each, {**variables, "PWD": folder or ""}) for each in _alternatives(word)]
            if awaiting in ("<<", "<<-"):
                documents.append((command, spelt[0]))
            elif ">" in awaiting and not awaiting.endswith("&") and "[[" not in command.words:
                command.redirects += spelt
            elif not awaiting:
                command.words += spelt
            awaiting = ""
        elif operator and ("<" in operator or ">" in operator):
            awaiting = operator
        elif operator:
            folder, awaiting = _finish(command, variables), ""
            if command.program == "pushd":
                pushed.append(command.folder)
            elif command.program == "popd" and pushed:
                folder = pushed.pop()
            if operator == "(":
                outer.append(folder)
            elif operator == ")" and outer:
                folder = outer.pop()
            while operator == "\n" and documents:
                reader, mark = documents.pop(0)
                end = re.compile(rf"^\t*{re.escape(mark)}$|\Z", re.M).search(script, position)
                assert end
                reader.input, position = script[position : end.start()], end.end()
            found.append(Command(folder))
    _finish(found[-1], variables)
    return [command for command in found if command.words or command.redirects or command.quoted]


def _alternatives(word: str) -> list[str]:
    """`a{b,c}` is `ab` and `ac`. A word with quotes or several lists in it is taken as it stands."""
    found = "{" in word and re.fullmatch(BRACES, word)
    return [found[1] + item + found[3] for item in found[2].split(",")] if found else [word]


def _substitutions(word: str) -> list[str]:
    if "$(" not in word and "`" not in word:
        return []
    doubled = (part for part in re.findall(QUOTED, word, re.S) if part[0] == '"')
    found = ("".join(groups) for part in doubled for groups in re.findall(SUBSTITUTION, part, re.S))
    return [script for script in found if script]


def _finish(command: Command, variables: dict[str, str]) -> str | None:
    """Drop what comes before the program, and return the folder that the next command runs in."""
    words, wrapper = command.words, ""
    if words[:1] == ["for"] and words[3:]:
        variables[words[1]] = words[3]  # the first item stands for all
    while words:
        name, is_assignment, value = words[0].partition("=")
        if is_assignment and name.isidentifier():
            variables[name] = value
        elif words[0] in WRAPPERS and words[1:2] != ["-v"]:
            wrapper = words[0]
        elif wrapper and words[0] in WRAPPERS[wrapper].split() and words[1:]:
            del words[0]
        elif words[0] not in KEYWORDS and not (wrapper and words[0][:1] in "-0123456789"):
            break
        del words[0]
    if command.program in ("cd", "pushd"):
        return resolve(words[-1] if words[1:] else "~", command.folder)
    return command.folder


def _unquote(word: str, variables: dict[str, str]) -> str:
    if "$" in word and "'" not in word:
        word = re.sub(r"\$\{?(\w+)\}?", lambda found: variables.get(found[1]) or found[0], word)
    if not any(mark in word for mark in "\\'\""):
        return word
    return re.sub(
        QUOTED, lambda q: q[0][1] if q[0][0] == "\\" else q[0][1:-1].replace('\\"', '"'), word, flags=re.S
    )


def resolve(word: str, folder: str | None) -> str | None:
    """The path that a word names, if that can be told without running anything."""
    word = os.path.expanduser(word)
    if "$" in word or word in ("", "-", "{}") or not (folder or os.path.isabs(word)):
        return None
    return os.path.join(folder or "", word)

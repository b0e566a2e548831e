"""The new functions and branches in a changed file, and how to take the effect out of each.

They are found by their first lines and their indentation, which serves many languages without a parser for each.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from agent_team.engine.proof import languages
from agent_team.engine.proof.work import File, Hunk

PARAMETERS = r"\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)"
KEYWORD = r"(?:if|elif|elsif|else|unless|case|default|when|except|catch|rescue)\b"
# What precedes a function's first statement, with its name as the first group.
PYTHON = rf"(?:async )?def (\w+)[^(\n]*{PARAMETERS}[^:\n]*:(?:\s*#.*)*"
RUBY = rf"def ([\w.?!]+) *(?:{PARAMETERS})?(?=\r?$)"
SHELL = r"(?:function )?([\w-]+) *\(\)\s*\{"
RUST = rf"[\w() ]*\bfn (\w+)[^(\n]*{PARAMETERS}[^{{;]*\{{"
GO = rf"func (?:{PARAMETERS} )?(\w+)[^(\n]*{PARAMETERS}(?:.*\{{(?=\r?$)|[^{{\n]*\{{)"
LIKE_C = (
    rf"(?![ \t*]|{KEYWORD}|(?:for|foreach|while|switch|return)\b)[\w <>\[\]*&:,.$]{{0,200}}?\b(\w+)(?:<[^(\n]*>)?"
    rf"(?: *[=:] *(?:async *)?(?:function *)?| )?{PARAMETERS}(?::[^(){{}};=\n]*| [\w ,]*)?(?:(?:=>)?\s*\{{|=>)"
)
LARGEST = 500_000  # A larger file was generated, and is not read for functions.
BRANCH = re.compile(rf"\s*(?:\}} *)?{KEYWORD}(?! *[=.,])")


class Language(NamedTuple):
    header: str
    leave: str  # a statement that ends a function at once
    nothing: str | None  # a branch's empty body; None where that may not compile, so that `leave` is used


LANGUAGES = {
    suffix: language
    for suffixes, language in {
        ".py": Language(PYTHON, "return", "pass"),
        ".rb": Language(RUBY, "return", "nil"),
        ".sh .bash": Language(SHELL, "return", ":"),
        ".js .jsx .mjs .cjs .php": Language(LIKE_C, "return;", ";"),
        ".ts .tsx .mts .cts": Language(LIKE_C, "if (Date.now()) return undefined as never;", ";"),
        ".rs": Language(RUST, "if true { unimplemented!() };", None),
        ".go": Language(GO, 'if true { panic("emptied") };', None),
        ".java": Language(LIKE_C, "if (true) throw new Error();", None),
        ".cs": Language(LIKE_C, "if (true) throw new System.Exception();", None),
        ".c .cc .cpp .h .hpp": Language(LIKE_C, "__builtin_trap();", None),
    }.items()
    for suffix in suffixes.split()
}


class Cut(NamedTuple):
    """`File.without(hunk)` lacks the effect of the lines from `start` up to `end`, counted from 0."""

    hunk: Hunk
    start: int
    end: int
    name: str = ""  # of a function


def functions(file: File) -> list[Cut]:
    """Those whose name or parameters are new. Each is emptied by a statement that leaves it at once."""
    language, new = LANGUAGES.get(os.path.splitext(file.path)[1]), file.new_lines
    if not language or file.is_binary or len(file.new) > LARGEST:
        return []
    code = languages.code_with_tests(file.path, file.new, "")
    found = []
    for header in re.finditer(rf"^[ \t]*{language.header}(?=(\s*))", file.new, re.M):
        if file.old.count(header[0]) >= code.count(header[0]):
            continue  # It was there before, or it is a test.
        start = file.new.count("\n", 0, header.start())
        body = start + header[0].count("\n")
        if not any(hunk.at <= body and start < hunk.at + len(hunk.new) for hunk in file.hunks):
            continue  # The new one is another function with the same first line.
        if header[0].endswith("=>"):
            leave = " true ? undefined :"
        else:
            leave = header[2] + language.leave if "\n" in header[2] else f" {language.leave.rstrip(';')};"
        old = "".join(new[start : body + 1])
        hunk = Hunk(start, [header[0] + leave + old[len(header[0]) :]], new[start : body + 1])
        found.append(Cut(hunk, start, languages.block_end(new, body), header[1]))
    return found


def emptied(file: File) -> str:
    """The new text, with all of its new functions emptied."""
    new = list(file.new_lines)
    for cut in reversed(functions(file)):
        new[cut.start : cut.start + len(cut.hunk.new)] = cut.hunk.old
    return "".join(new)


def branches(file: File, hunk: Hunk) -> Iterator[Cut]:
    """Those that begin in the hunk's new lines."""
    language, new = LANGUAGES.get(os.path.splitext(file.path)[1]), file.new_lines
    for start, line in enumerate(hunk.new, hunk.at):
        if not language or line in hunk.old or not BRANCH.match(line):
            continue
        head, end = start, languages.block_end(new, start)
        while end < len(new) and new[end].lstrip().startswith(")"):  # a condition of several lines
            head, end = end, languages.block_end(new, end)
        body, indent = new[head + 1 : end], line[: languages.depth(line)]
        if body:
            inner = next(row[: languages.depth(row)] for row in body if row.strip())
            instead = [f"{inner}{language.nothing}\n"] if language.nothing else [f"{language.leave}\n", *body]
            yield Cut(Hunk(head + 1, instead, body), start, end)
        elif line.lstrip().startswith("if") and not line.rstrip().endswith(("{", ")")):
            yield Cut(Hunk(start, [f"{indent}{language.nothing or ''}\n"], [line]), start, end)

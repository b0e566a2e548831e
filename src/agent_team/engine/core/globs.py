"""Path patterns, for a plan's `owns` and for every setting that lists paths.

A plain path covers all below it, `*` stays inside a folder and `**` crosses folders. `?`, `[co]`, `{a,b}`,
backslashes and a list in one string are read as people mean them. A file's name may hold any of those, so a
pattern matches by each of its readings, the literal one included.

The guards import this on every tool call, so it imports next to nothing.
"""

from __future__ import annotations

import posixpath
import re
from functools import lru_cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence

# The run's state and the team's rules. No plan can give these away.
PROTECTED = (
    ".agent-team",
    ".claude/agent-team",
    ".claude/rules/agent-team.md",
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".claude/worktrees",
)
OWN_AGENTS = ".claude/agents/agent-team-"  # the prefix of the agents that a customization renders
MAX_READINGS = 256
STARS = r"\*\*/|\*\*|\*"
WILDCARDS = STARS + r"|\?|\[[^/\[\]]+\]"
SYNTAX = frozenset("*?[{,\\")


def matches(pattern: str, path: str) -> bool:
    if SYNTAX.isdisjoint(pattern):
        return not escapes(path) if pattern == "." else path == pattern or path.startswith(pattern + "/")
    return any(_matches(reading, path) for reading in readings(pattern))


def covers(patterns: Iterable[str], path: str) -> bool:
    return any(matches(pattern, path) for pattern in patterns)


def escapes(path: str) -> bool:
    return path == ".." or path.startswith(("../", "/"))


def is_plain(pattern: str) -> bool:
    """Whether it names one file or folder."""
    return readings(pattern) == (pattern,) and set(_forms(pattern)) == {tuple(map(re.escape, pattern))}


def is_protected(path: str, protected: Iterable[str]) -> bool:
    lower = path.lower()  # on macOS `.GIT` is `.git`
    is_ours = ".git" in lower.split("/") or lower.startswith(OWN_AGENTS) or covers(PROTECTED, lower)
    # No `!` lifts a protection: the layers add up, so a project could undo the user's own.
    return is_ours or is_listed(path, (pattern for pattern in protected if not pattern.startswith("!")))


def is_listed(path: str, patterns: Iterable[str]) -> bool:
    """Whether a list in .gitignore syntax holds the path. The path of a folder ends in `/`.

    A match covers all below it, and a later `!pattern` makes an exception.
    """
    listed = False
    for pattern in patterns:
        name = pattern.removeprefix("!").rstrip("/")
        subject = posixpath.dirname(path) if pattern.endswith("/") else path.rstrip("/")
        if subject and any(_matches(one, subject, below=True) for one in placed(name)):
            listed = not pattern.startswith("!")
    return listed


def git_excludes(patterns: Iterable[str]) -> list[str]:
    """Options that make git pass over what `is_listed` holds, so that it need not walk those folders."""
    options = []
    for pattern in patterns:
        negation = "!" if pattern.startswith("!") else ""
        ending = "/" if pattern.endswith("/") else ""
        names = readings(pattern.removeprefix("!").rstrip("/"))
        options += [f"--exclude={negation}{name}{ending}" for name in names]
    return options


def is_test(path: str, tests: Iterable[str]) -> bool:
    return any(_matches(one, path) for pattern in tests for one in placed(pattern))


def relative(typed: str, root: str = "") -> str:
    """A path or pattern made relative to the project, whose absolute path is `root`."""
    typed = typed.strip()
    if root:
        typed = re.sub(rf"(^|, *){re.escape(root.rstrip('/'))}(?=[/,]|$)", r"\1.", typed)
    return posixpath.normpath(typed)


def setting(patterns: Iterable[str], root: str = "") -> list[str]:
    """`protected` or `tests` in the form that is stored. `/db` and `./db` are stored as `/db`."""
    stored = []
    for typed in filter(None, map(str.strip, patterns)):
        pattern = relative(typed, root).lstrip("/") or "."
        stored.append("/" * (typed.startswith(("/", "./")) and "/" not in pattern) + pattern)
    return stored


@lru_cache(maxsize=4096)
def placed(pattern: str) -> tuple[str, ...]:
    """A setting's readings, relative to the project. As in .gitignore, a bare name counts at any depth."""
    return tuple(
        one.lstrip("/") if "/" in one or one in (".", "..") else f"**/{one}" for one in readings(pattern)
    )


@lru_cache(maxsize=4096)
def readings(pattern: str) -> tuple[str, ...]:
    """Each way to read a pattern: literally, and with its lists, braces and backslashes expanded."""
    return tuple(dict.fromkeys([pattern, *meant(pattern)]))


def meant(pattern: str) -> list[str]:
    """The patterns that a list, braces or backslashes stand for."""
    # Beside slashes, a backslash may escape a bracket or a space. Any other is a Windows separator.
    bare = re.sub(r"\\([\[\]() ])", r"\1", pattern) if "/" in pattern else pattern
    found = _items(bare.replace("\\", "/"))
    for _ in range(pattern.count("{")):
        wider = [one for item in found for one in alternatives(item)]
        found = wider if len(wider) <= MAX_READINGS else found
    return list(dict.fromkeys(posixpath.normpath(one) for one in found if one))


def _items(pattern: str) -> list[str]:
    """`a.py, b.py` and `a.py,b.py` are lists. `a,b.csv` and `Dear Ann, hello.md` are names."""
    items, depth = [""], 0
    for letter in pattern:
        depth += (letter in "{[") - (letter in "}]")
        if letter == "," and not depth:
            items.append("")
        else:
            items[-1] += letter
    spaced = all(item.startswith(" ") for item in items[1:])
    items = [item.strip() for item in items if item.strip()]
    is_list = all(
        " " not in item.replace(", ", "") and (spaced or re.search(r"[.*]|/$", item)) for item in items
    )
    return items if is_list else [pattern]


def alternatives(pattern: str) -> list[str]:
    """`a{b,c}` is `ab` and `ac`. Only the first list is read."""
    found = re.search(r"\{([^{}]*,[^{}]*)\}", pattern)
    if not found:
        return [pattern]
    return [pattern[: found.start()] + item.strip() + pattern[found.end() :] for item in found[1].split(",")]


def _matches(reading: str, path: str, below: bool = False) -> bool:
    if escapes(path) and not escapes(reading):
        return False
    return reading == "." or _regex(reading, below).fullmatch(path) is not None


@lru_cache(maxsize=4096)
def _regex(reading: str, below: bool) -> re.Pattern[str]:
    below = below or "*" not in reading.rpartition("/")[2]  # as in `packages/*/src`
    return re.compile(f"(?:{'|'.join(map(''.join, _forms(reading)))})" + "(?:/.*)?" * below, re.S)


def _forms(reading: str) -> list[tuple[str, ...]]:
    """As regular expressions, one for each letter or wildcard: with `?` and `[` as letters, and as wildcards."""
    wild = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
    forms = []
    for wildcards in (STARS, WILDCARDS):
        form: list[str] = []
        for found in re.finditer(f"({wildcards})|.", reading, re.S):
            regex = found[1] and (wild.get(found[1]) or _class(found))
            form += [regex] if regex else map(re.escape, found[0])
        forms.append(tuple(form))
    return list(dict.fromkeys(forms))


def _class(found: re.Match[str]) -> str:
    """The regular expression for `[...]`, or "" if the brackets are part of a file's name."""
    negated = found[0][1] in "!^"
    members = re.findall(r"(.)(?:-(.))?", found[0][1 + negated : -1], re.S)
    letters = [low for low, high in members if not high]
    before, after = found.string[: found.start()][-1:], found.string[found.end() :][:1]
    # `app/[id].tsx` is a route and `[ab].py` is a class. A route fills the whole name, with unsorted letters.
    is_route = before in "/[" and after in "/.]" and letters != sorted(set(letters)) and not negated
    if is_route or not members or any(high and high < low for low, high in members):
        return ""
    ranges = "".join(f"{re.escape(low)}-{re.escape(high or low)}" for low, high in members)
    return f"(?!/)[{'^' * negated}{ranges}]"


def overlap(one: str, other: str) -> bool:
    """Whether some path could match both patterns."""
    return any(_overlap(a, b) for a in readings(one) for b in readings(other))


def may_be_listed(owns: Sequence[str], patterns: Iterable[str]) -> bool:
    """Whether a file that these `owns` cover could be in a list in .gitignore syntax."""
    listed = (one for pattern in patterns if not pattern.startswith("!") for one in placed(pattern))
    return any(overlap(owned, one) for one in listed for owned in owns)


def _overlap(one: str, other: str) -> bool:
    if is_plain(one) and is_plain(other):
        return matches(one, other) or matches(other, one)
    if escapes(one) != escapes(other):
        return False
    return _meet(_segments(one), _segments(other), "**", _same_name)


def _segments(pattern: str) -> list[str]:
    if pattern == ".":
        return ["**"]
    segments = re.sub(r"\*\*(?=[^/])", "**/*", pattern).split("/")
    # A plain name with an extension is taken for a file, or `**/*.md` would overlap with `calc.py`.
    return segments if "*" in segments[-1] or "." in segments[-1][1:] else [*segments, "**"]


def _same_name(one: str, other: str) -> bool:
    forms = [_forms(re.sub(r"\*+", "*", name)) for name in (one, other)]
    return any(_meet(a, b, "[^/]*", _same_letter) for a in forms[0] for b in forms[1])


def _same_letter(one: str, other: str) -> bool:
    if len(one) <= 2 and len(other) <= 2:  # both are letters, escaped at most
        return one == other
    # If two character classes overlap, they share a letter that one of them lists, or any unlisted one (`\0`).
    return any(re.fullmatch(one, letter) and re.fullmatch(other, letter) for letter in one + other + "\0")


def _meet(one: Sequence[str], other: Sequence[str], star: str, same: Callable[[str, str], bool]) -> bool:
    """Whether two sequences, in which `star` stands for any run of items, have a common instance."""
    seen, todo = set(), [(0, 0)]
    while todo:
        at = i, j = todo.pop()
        if at in seen or i > len(one) or j > len(other):
            continue
        seen.add(at)
        if at == (len(one), len(other)):
            return True
        if star in (*one[i : i + 1], *other[j : j + 1]):
            todo += [(i + 1, j), (i, j + 1)]
        elif i < len(one) and j < len(other) and same(one[i], other[j]):
            todo.append((i + 1, j + 1))
    return False

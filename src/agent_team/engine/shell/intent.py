"""What a part of a script is there for: to decide, or only to print, tidy up or ask."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable

from agent_team.engine.shell import syntax
from agent_team.engine.shell.syntax import Command, Script, commands

PRINTS = {":", "true", "echo", "printf"}
FILTERS = {"cat", "tail", "head", "tee", "sed", "cut", "tr", "sort", "uniq", "wc", "nl", "column", "less"}
SHOWS = PRINTS | FILTERS
# For these, exit 1 is an answer: nothing was found, or the two differ.
SEARCHES = {"grep", "egrep", "fgrep", "rg", "pgrep", "diff", "cmp"}
ASKS = SEARCHES | {"test", "[", "[[", "((", "command", "type", "which"}
KILLS = {"kill", "pkill", "killall"}
TIDIES = KILLS | {"rm", "rmdir", "mkdir", "unset", "unalias", "deactivate", "read", "let", "stop", "down"}
SETS = {"", "export", "source", "."}  # with no program, a command only assigns


def only_shows(command: Command) -> bool:
    """Whether it succeeds whatever happened before it."""
    if command.kind in ("{", "("):
        return all(map(only_shows, commands(command.bodies[0])))
    targets = (word.value for operator, word in command.redirects if operator.endswith(">"))
    writes = any(not target.startswith("/dev/") for target in targets)
    return (command.program in SHOWS and not writes) or command.arguments == ["exit", "0"]


def tidies(command: Command) -> bool:
    """Whether it may fail for having nothing to do, as `rm` and `docker compose down` may."""
    if command.kind == "((":
        return bool(re.search(r"\+\+|--|[^=!<>]=[^=]", command.words[0].expansions[0].text))
    if command.arguments[1:] == ["clean"]:  # `make clean test` does more
        return True
    verbs = itertools.takewhile(str.isalpha, [command.program, *command.arguments[1:3]])
    return not TIDIES.isdisjoint(verbs) and command.program not in ASKS and "-0" not in command.arguments


def searches(command: Command) -> bool:
    return command.program in SEARCHES or command.arguments[:2] in (["git", "grep"], ["xargs", "grep"])


def asks(command: Command) -> bool:
    return command.program in ASKS or searches(command)


def last(command: Command) -> Command:
    """The command that a group ends with."""
    while command.kind == "{" and command.bodies[0]:
        command = command.bodies[0][-1].pipelines[-1].stages[-1]
    return command


def fails(command: Command) -> bool:
    program, arguments = last(command).program, last(command).arguments
    return program == "false" or (program in ("exit", "return") and arguments[1:] != ["0"])


def never_ends(command: Command) -> bool:
    """Whether it writes until its reader leaves."""
    words = {command.program, *command.arguments, *(word.value for _, word in command.redirects)}
    follows = words & {"tail", "logs", "journalctl"} and words & {"-f", "-F", "--follow"}
    endless = words & {"/dev/urandom", "/dev/random", "/dev/zero"}
    return bool(follows or endless) or command.program in ("yes", "while", "until")


def assigned(command: Command) -> list[str]:
    """The variables that it sets, if it does nothing else."""
    names = (syntax.assigned(word.value) for word in command.words)
    return list(filter(None, names)) if command.program in ("", "local", "export") else []


def reads(command: Command, pattern: str) -> bool:
    """Whether it uses a variable whose name matches."""
    return any(re.search(pattern, used.text) for word in command.words for used in word.expansions)


def decides_by(names: Iterable[str], script: Script) -> bool:
    """Whether a script does more with one of these variables than print it."""
    deciding = [command for command in commands(script) if command.program not in PRINTS]
    return any(reads(command, rf"\b{name}\b") for name in names for command in deciding)

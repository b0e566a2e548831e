"""The few shell commands whose effect on a check's result is certain. Arguments of other programs are never read."""

from __future__ import annotations

import re

from agent_team.engine.shell import syntax
from agent_team.engine.shell.syntax import Command

PRINTS = {":", "true", "echo", "printf", "cat", "head", "tail"}
# These succeed whatever their input says, so the status of a pipe that ends in one tells nothing.
FILTERS = PRINTS | {"tee", "sed", "cut", "tr", "sort", "uniq", "wc", "nl", "column", "less"}
TESTS = {"test", "[", "[[", "((", "case"}


def only_prints(command: Command) -> bool:
    """Whether it changes nothing and succeeds whatever happened before it."""
    if command.kind in ("{", "("):
        return all(map(only_prints, syntax.commands(command.bodies[0])))
    targets = (word.value for operator, word in command.redirects if operator.endswith(">"))
    writes = any(not target.startswith("/dev/") for target in targets)
    return (command.program in PRINTS and not writes) or command.arguments == ["exit", "0"]


def is_grep(command: Command) -> bool:
    """For these, exit 1 says that nothing matched, and an error is 2 or more."""
    return command.program in ("grep", "egrep", "fgrep", "rg") or command.arguments[:2] == ["git", "grep"]


def is_test(command: Command) -> bool:
    """Whether it is run only for its exit status, as with `test` and `grep -q`."""
    return command.program in TESTS or (is_grep(command) and has_flag(command, "q", "--quiet"))


def is_arithmetic_assignment(command: Command) -> bool:
    """As `((n++))`, which exits 1 when its value is 0."""
    return command.kind == "((" and expands(command, r"\+\+|--|[^=!<>]=[^=]")


def has_flag(command: Command, letter: str, long: str) -> bool:
    return any(re.fullmatch(rf"-[A-Za-z]*{letter}[A-Za-z]*|{long}", word) for word in command.arguments)


def last(command: Command) -> Command:
    """The command that a group ends with."""
    while command.kind == "{" and command.bodies[0]:
        command = command.bodies[0][-1].pipelines[-1].stages[-1]
    return command


def fails(command: Command) -> bool:
    """Whether it ends in `false`, or in an `exit` or `return` with anything but 0."""
    program, arguments = last(command).program, last(command).arguments
    return program == "false" or (program in ("exit", "return") and arguments[1:] != ["0"])


def jumps(command: Command) -> bool:
    return last(command).program in ("break", "continue", "exit", "return")


def kills(command: Command) -> bool:
    is_trap = command.program == "trap" and "kill" in "".join(command.arguments)
    return is_trap or command.program in ("kill", "pkill", "killall")


def assigned(command: Command) -> list[str]:
    """The variables that it sets, if it does nothing else."""
    names = (syntax.assigned(word.value) for word in command.words)
    return list(filter(None, names)) if command.program in ("", "local", "export") else []


def expands(command: Command, pattern: str) -> bool:
    """Whether one of its expansions, such as `$name`, matches the pattern."""
    return any(re.search(pattern, used.text) for word in command.words for used in word.expansions)

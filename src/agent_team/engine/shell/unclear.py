"""Parts of a check that may or may not be meant to fail it. A plan has to say which."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from agent_team.engine.shell import forms, syntax
from agent_team.engine.shell.syntax import Pipeline

# Without these flags, whether these commands fail at the start of a check depends on what an earlier run left.
FORCE = {"rm": ("f", "--force"), "mkdir": ("p", "--parents")}


class Unclear(NamedTuple):
    command: str  # whose failure is in question
    may_fail: str  # how to write it so that its failure does not fail the check
    must_pass: str  # how to write it so that it does


def in_list(source: str, pipelines: list[Pipeline], index: int, is_last: bool) -> Iterator[Unclear]:
    """About one pipeline of an `&&` and `||` list. `is_last` says that the check ends with this list."""
    pipeline, rest = pipelines[index], pipelines[index + 1 :]
    command = pipeline.stages[-1]
    left = source[pipelines[0].start : command.end].strip()
    if not rest:
        letter, long = FORCE.get(command.program, ("", ""))
        is_first = not source[: command.start].strip()
        if letter and is_first and not is_last and not forms.has_flag(command, letter, long):
            yield Unclear(
                left, left.replace(command.program, f"{command.program} -{letter}", 1), f"{left} || exit 1"
            )
        return
    then = rest[0].stages[-1]
    right = source[rest[0].start : rest[-1].stages[-1].end].strip()
    if rest[0].joined_by == "&&":
        if forms.jumps(then) or (forms.is_test(command) and not forms.is_test(then) and not is_last):
            yield Unclear(left, f"if {left}; then {right}; fi", f"{left}; {right}")
    elif forms.only_prints(then):
        if not is_last:
            yield Unclear(left, f"{left} || test $? -eq 1", left)
    elif not forms.fails(then):
        yield Unclear(left, f"if {left}; then :; else {right}; fi", f"{left} || {{ {right}; exit 1; }}")


def in_count(source: str, command: syntax.Command) -> Iterator[Unclear]:
    """`n=$(grep -c x f)` fails when the count is 0."""
    for script in filter(None, command.substituted if forms.assigned(command) else []):
        counter = script[-1].pipelines[-1].stages[-1]
        if forms.is_grep(counter) and forms.has_flag(counter, "c", "--count"):
            grep = source[counter.start : counter.end]
            yield Unclear(grep, f"{grep} || test $? -eq 1", f"{grep} || exit 1")

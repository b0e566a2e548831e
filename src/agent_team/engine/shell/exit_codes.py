"""Rewriting a check so that a failure anywhere in it fails it.

`set -e` and `pipefail` do not serve. They pass `a && b; c` and `a || true`, they fail `a; r=$?` and
`a | grep -q x`, and not every `sh` has both. So each command whose failure the script does not deal with
reports it on a spare descriptor. The script runs to its end, clean-up included, and then fails.

A script deals with a failure only by its structure: a condition, a `!`, or a test of the status.
Where the structure leaves the meaning open, the failure counts, and `unclear_parts` says so.
"""

from __future__ import annotations

import itertools
import re
from typing import NamedTuple

from agent_team.engine.shell import forms, syntax, unclear
from agent_team.engine.shell.syntax import Command, Pipeline, Script, Statement, Word
from agent_team.engine.shell.unclear import Unclear

SIGPIPE, SIGINT, SIGKILL, SIGTERM = 141, 130, 137, 143
# `_check_note STATUS LABEL HARMLESS` reports a failure. `_check_drain` lets a pipe's writer run to its end,
# so that its status is its own. `_check_verdict` reads up to the last line, not to the end of the pipe,
# which a server that the check started may hold open.
HELPERS = """\
_check_note() { case " 0 $3 " in *" $1 "*) ;; *) echo "$1 $2" >&NOTES ;; esac; return "$1"; }
_check_drain() { head -c 200000000 >/dev/null 2>&1; return "$1"; }
_check_verdict() (
  code=0 what=
  while IFS=' ' read -r now label; do
    if [ -n "$label" ]; then code=$now what=$label; continue; fi
    [ "$now" = 0 ] || exit "$now"
    [ "$code" = 0 ] || echo "'$what' failed with exit $code. A failure anywhere in a check fails it." >&2
    exit "$code"
  done
  exit 1
)
"""
OPEN, CLOSE = "{ { ( ", ' ) NOTES>&1 >&OUTPUT OUTPUT>&-; echo "$?"; } | _check_verdict; } OUTPUT>&1'
FALLBACK = "set -e; if (set -o pipefail) 2>/dev/null; then set -o pipefail; fi\n"


def strict(command: str) -> str:
    """The script to run in its place, in bash, zsh or any `sh`. A command that hides nothing stays as it is."""
    # An unclear check may test `$?` only to print it, so there such a test excuses nothing.
    return _Rewrite(command, trusts_status_tests=not unclear_parts(command)).result()


def unclear_parts(command: str) -> list[Unclear]:
    """The parts whose failure `strict` counts, though their author may have meant otherwise."""
    rewrite = _Rewrite(command)
    rewrite.result()
    return rewrite.unclear


class Context(NamedTuple):
    handled: bool = False  # the script looks at this part's status, so a failure is an answer
    tested: bool = False  # its output goes to `test` or `grep -q`
    stoppable: bool = False  # it runs in the background of a script that kills something


class _Rewrite:
    """Walks a script and collects edits to its text.

    A method that returns a bool says whether its part may end in a non-zero status that is no failure.
    """

    def __init__(self, source: str, trusts_status_tests: bool = True) -> None:
        self.source, self.script = source, syntax.parse(source)
        self.trusts_status_tests = trusts_status_tests
        self.commands = list(syntax.commands(self.script or []))
        self.kills = any(map(forms.kills, self.commands))
        self.edits: list[tuple[int, int, str]] = []
        self.unclear: list[Unclear] = []
        self.needs_helpers = False
        self.conditions: set[str] = set()  # programs and functions whose status the script looks at
        spare = [digit for digit in "9876543" if not re.search(rf"{digit}[<>]|&{digit}", source)]
        self.notes, self.output = [*spare, "9", "8"][:2]

    def result(self) -> str:
        if self.script is None:
            return FALLBACK + self.source
        self.statements(self.script, Context(), is_whole=True)
        for function in reversed([command for command in self.commands if command.kind == "function"]):
            self.statements(function.bodies[0], Context(handled=function.words[0].value in self.conditions))
        body, at = "", 0
        for start, end, new in sorted(self.edits, key=lambda edit: edit[0]):
            body, at = body + self.source[at:start] + new, end
        body += self.source[at:]
        work = [item for item in self.script if not forms.only_prints(item.pipelines[0].stages[0])]
        if work and work[-1].background:
            body += "\nwait"
        return f"{self.spell(HELPERS)}{OPEN}{body}\n{self.spell(CLOSE)}" if self.needs_helpers else body

    def spell(self, template: str) -> str:
        return template.replace("NOTES", self.notes).replace("OUTPUT", self.output)

    def insert(self, at: int, text: str) -> None:
        self.edits.append((at, at, text))
        self.needs_helpers = True

    def note(self, parts: list[Command], harmless: tuple[int, ...] = (), joiner: str = " ||") -> None:
        label = re.sub(r"[^\w ./=:|&<>!-]+", " ", self.source[parts[0].start : parts[-1].end], flags=re.A)
        codes = " ".join(map(str, harmless))
        self.insert(parts[-1].end, f"{joiner} _check_note $? '{label.strip()[:80] or 'it'}' '{codes}'")

    def statements(self, script: Script, context: Context, is_whole: bool = False) -> bool:
        excused = False
        for index, statement in enumerate(script):
            later = script[index + 1 :]
            handled = context.handled or self.is_status_tested(later, context)
            handled = handled or (statement.background and self.is_killed(later))
            stoppable = context.stoppable or (statement.background and self.kills)
            inner = Context(handled, context.tested, stoppable)
            excused |= self.statement(statement, inner, is_whole and not later)
        return excused

    def is_status_tested(self, later: Script, context: Context) -> bool:
        """Whether the next statement tests `$?`, or saves it in a variable that is tested."""
        if not (later and self.trusts_status_tests):
            return False
        first = later[0].pipelines[0].stages[0]
        if first.kind == "if" and not self.only_reports(first):
            first = next(syntax.commands(first.conditions[0]), first)
        if not forms.expands(first, r"\$\{?\?|(?i:pipestatus)"):
            return False
        tests = [command for command in self.commands if command.program in forms.TESTS]
        saved = any(forms.expands(test, rf"\b{name}\b") for name in forms.assigned(first) for test in tests)
        return context.tested or saved or first in tests

    def is_killed(self, later: Script) -> bool:
        """Whether the script takes a background job's `$!` and kills it. Only `wait` then gives its status."""
        until_next_job = list(itertools.takewhile(lambda statement: not statement.background, later))
        return self.kills and any(forms.expands(one, r"\$\{?!") for one in syntax.commands(until_next_job))

    def statement(self, statement: Statement, context: Context, is_last: bool) -> bool:
        pipelines, excused = statement.pipelines, False
        # The check's own status is that of a final `a && b`, so it needs no note.
        decides = is_last and not statement.background and all(one.joined_by != "||" for one in pipelines)
        for index, pipeline in enumerate(pipelines):
            final = pipeline.stages[-1]
            if context.handled or self.is_condition(pipelines[index + 1 :], context):
                excused |= not context.handled and pipelines[index + 1].joined_by == "&&"
                self.pipeline(pipeline, context._replace(handled=True))
                continue
            if not (excused and forms.fails(final)):
                self.unclear += unclear.in_list(self.source, pipelines, index, is_last)
            if decides or final.kind == "function" or (final.kind == "simple" and forms.jumps(final)):
                excused |= self.pipeline(pipeline, context)
            else:
                excused |= self.noted(pipeline, context)
        return excused

    def is_condition(self, rest: list[Pipeline], context: Context) -> bool:
        """Whether the rest of an `&&` and `||` list deals with a failure of the pipeline before it."""
        if rest and rest[0].joined_by == "&&" and forms.fails(rest[0].stages[-1]):
            return True  # as in `grep -q x f && exit 1`
        others = [pipeline.stages[-1] for pipeline in rest if pipeline.joined_by == "||"]
        return any(context.tested or forms.is_test(other) for other in others)

    def noted(self, pipeline: Pipeline, context: Context) -> bool:
        """Put a pipeline in a group that notes its failure and keeps its status."""
        stages = pipeline.stages
        self.insert(pipeline.start, "{ ")
        if not (excused := self.pipeline(pipeline, context)):
            # After `||`, a group would lose its `set -e`.
            joiner = " ||" if all(stage.kind == "simple" for stage in stages) else ";"
            self.note(stages, self.harmless(stages[-1], context), joiner)
        self.insert(stages[-1].end, "; }")
        return excused

    def harmless(self, command: Command, context: Context) -> tuple[int, ...]:
        """The exit codes that are no failure of this command."""
        if context.stoppable or (command.program == "wait" and self.kills):
            return (SIGINT, SIGKILL, SIGTERM)
        if forms.is_arithmetic_assignment(command):
            return (1,)
        if context.tested:
            return (SIGPIPE, 1) if forms.is_grep(command) else (SIGPIPE,)
        return ()

    def pipeline(self, pipeline: Pipeline, context: Context) -> bool:
        *writers, final = stages = pipeline.stages
        context = context._replace(handled=context.handled or pipeline.negated)
        # The status of `a | tail` is that of `tail`, so as a condition the pipeline gets a verdict of its own.
        is_filtered = bool(writers) and final.program in forms.FILTERS
        if own_verdict := context.handled and is_filtered and "pipestatus" not in self.source.lower():
            self.insert(stages[0].start, OPEN)
            context = context._replace(handled=False)
        excused, is_wrapped = False, bool(writers) and not context.handled
        for index, stage in enumerate(stages):
            inner = context._replace(tested=True) if stage is not final and forms.is_test(final) else context
            if is_wrapped:
                self.insert(stage.start, "{ ")
            excused = self.command(stage, inner)
            if is_wrapped and stage is not final and not excused:
                self.note([stage], (SIGPIPE, *self.harmless(stage, inner)))
            if is_wrapped:
                drains = index and "/dev/urandom" not in self.source[stages[0].start : stage.start]
                self.insert(stage.end, "; _check_drain $?; }" if drains else "; }")
        if own_verdict:
            self.insert(final.end, self.spell(CLOSE))
        return excused and not pipeline.negated

    def command(self, command: Command, context: Context) -> bool:
        for script in command.substituted:
            self.statements(script, context._replace(tested=context.tested or command.program in forms.TESTS))
        if context.handled:
            self.conditions.add(command.program)
        else:
            self.unclear += unclear.in_count(self.source, command)
            self.inner_shell(command)
        if command.kind == "function":
            return False
        for script in command.conditions:
            if not context.handled and not context.tested and self.only_reports(command):
                self.require(script[-1].pipelines)
            else:
                self.statements(script, Context(handled=True))
        excused = [self.statements(script, context) for script in command.bodies]
        exits = command.kind == "(" and any(map(forms.fails, syntax.commands(command.bodies[0])))
        return any(excused) and not exits

    def only_reports(self, command: Command) -> bool:
        """Whether it is an `if` that prints how a command ended, and does nothing about it."""
        inside = (one for body in command.bodies for one in syntax.commands(body))
        has_one_condition = command.kind == "if" and len(command.conditions) == 1 and command.conditions[0]
        return bool(has_one_condition) and all(map(forms.only_prints, inside))

    def require(self, pipelines: list[Pipeline]) -> None:
        """Note a failure within a condition, whether or not a `!` turns it round."""
        first = pipelines[0].stages
        condition = self.source[first[0].start : pipelines[-1].stages[-1].end]
        self.unclear.append(Unclear(condition, f"{condition} || test $? -eq 1", condition))
        self.statement(Statement([Pipeline(first[0].start, False, first), *pipelines[1:]]), Context(), False)

    def inner_shell(self, command: Command) -> None:
        """A script that is handed to a shell is a check too."""
        names = [word.value.rpartition("/")[2] for word in command.words]
        start = next((at for at, name in enumerate(names) if name in syntax.SHELLS), None)
        if command.program == "eval" and len(names) == 2 and not any(command.substituted):
            self.rewrite(command.words[1])
        if start is None or command.program in forms.FILTERS or forms.is_grep(command):
            return
        flagged = zip(names[start + 1 :], command.words[start + 2 :])
        if word := next((word for flag, word in flagged if re.fullmatch(r"-[a-z]*c[a-z]*", flag)), None):
            self.rewrite(word)
        elif all(name.startswith("-") for name in names[start + 1 :]):
            for body, quoted in command.documents:
                if quoted or not re.search(r"[$`\\]", body.value):
                    new = self.nested(body.value) + "\n"
                    escaped = new if quoted else re.sub(r"[$`\\]", r"\\\g<0>", new)
                    self.edits.append((body.start, body.end, escaped))

    def nested(self, source: str) -> str:
        inner = _Rewrite(source, self.trusts_status_tests)
        result = inner.result()
        self.unclear += inner.unclear
        return result

    def rewrite(self, word: Word) -> None:
        if (new := self.nested(word.value)) != word.value:
            quoted = "'" + new.replace("'", "'\\''") + "'"
            for number, expansion in enumerate(word.expansions):
                quoted = quoted.replace(chr(syntax.EXPANSION + number), f"'\"{expansion.text}\"'")
            self.edits = [edit for edit in self.edits if not word.start < edit[0] < word.end]
            self.edits.append((word.start, word.end, quoted))

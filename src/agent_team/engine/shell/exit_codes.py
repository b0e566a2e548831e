"""Rewriting a check so that a failure anywhere in it fails it.

`set -e` and `pipefail` do not serve. They pass `a && b; c` and `a || true`, they fail `a; r=$?` and
`a | grep -q x`, and not every `sh` has both. So each command whose failure the script does not deal with
reports it on a spare descriptor. The script runs to its end, clean-up included, and then fails.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from agent_team.engine.shell import intent, syntax
from agent_team.engine.shell.syntax import Command, Pipeline, Script, Statement, Word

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
    if (script := syntax.parse(command)) is None:
        return FALLBACK + command
    rewrite = _Rewrite(command, script)
    body = rewrite.text()
    if not rewrite.needs_helpers:
        return body
    return f"{rewrite.spell(HELPERS)}{OPEN}{body}\n{rewrite.spell(CLOSE)}"


class Context(NamedTuple):
    handled: bool = False  # the script looks at this part's status, so a failure is an answer
    read: bool = False  # its output goes to something that judges it


class _Rewrite:
    def __init__(self, source: str, script: Script) -> None:
        self.source, self.script = source, script
        self.commands = list(syntax.commands(self.script))
        self.kills = any(command.program in intent.KILLS for command in self.commands)
        self.edits: list[tuple[int, int, str]] = []
        self.needs_helpers = False
        self.asked: set[str] = set()  # programs and functions whose status the script looks at
        spare = [digit for digit in "9876543" if not re.search(rf"{digit}[<>]|&{digit}", source)]
        self.notes, self.output = [*spare, "9", "8"][:2]

    def text(self) -> str:
        self.statements(self.script, Context(), is_whole=True)
        for function in reversed([command for command in self.commands if command.kind == "function"]):
            self.statements(function.bodies[0], Context(handled=function.words[0].value in self.asked))
        pieces, at = [], 0
        for start, end, new in sorted(self.edits, key=lambda edit: edit[0]):
            pieces += [self.source[at:start], new]
            at = end
        busy = [item for item in self.script if not intent.only_shows(item.pipelines[0].stages[0])]
        return "".join(pieces) + self.source[at:] + "\nwait" * (bool(busy) and busy[-1].background)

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
        """Returns whether one of them may leave a status that is no failure."""
        soft = False
        for statement, following in zip(script, [*script[1:], None]):
            looked_at = following is not None and self.looks_back(following, context)
            handled = context.handled or looked_at or (statement.background and self.kills)
            soft |= self.statement(
                statement, Context(handled, context.read), decides=is_whole and not following
            )
        return soft

    def looks_back(self, statement: Statement, context: Context) -> bool:
        """Whether it decides by the status of the statement before it."""
        first = statement.pipelines[0].stages[0]
        first = next(syntax.commands(first.conditions[0]), first) if first.kind == "if" else first
        if not intent.reads(first, r"\$\{?\?|(?i:pipestatus)"):
            return False
        if names := intent.assigned(first):
            return intent.decides_by(names, self.script)
        return context.read or first.program not in intent.PRINTS

    def statement(self, statement: Statement, context: Context, decides: bool) -> bool:
        """`decides` says that its status is the check's, and so needs no note."""
        pipelines = statement.pipelines
        parts = [stage for pipeline in pipelines for stage in pipeline.stages]
        if in_background := statement.background and not context.handled:
            self.insert(pipelines[0].start, "{ ")
        soft = False
        for index, pipeline in enumerate(pipelines):
            handled = context.handled or self.is_question(pipelines, index, context)
            soft |= self.pipeline(pipeline, context._replace(handled=handled))
            after = pipelines[index + 1].joined_by if pipelines[index + 1 :] else ""
            soft |= handled and after == "&&" and all(p.joined_by != "||" for p in pipelines[index + 1 :])
            if after == "||" and not handled and not any(self.is_guard(pipelines, at) for at in range(index)):
                self.note([pipelines[0].stages[0], pipeline.stages[-1]])
        soft |= all(map(intent.tidies, parts))
        if in_background or not (context.handled or soft or decides or self.cannot_fail(pipelines)):
            # After `||`, a group would lose its `set -e`.
            joiner = " ||" if all(part.kind == "simple" for part in parts) else ";"
            self.note(parts, self.harmless(parts[-1], context), joiner)
        if in_background:
            self.insert(parts[-1].end, "; }")
        return soft

    def cannot_fail(self, pipelines: list[Pipeline]) -> bool:
        [first, *more], command = pipelines, pipelines[-1].stages[-1]
        return not (more or first.negated) and command.program in ("function", "exit", "break", "continue")

    def is_question(self, pipelines: list[Pipeline], index: int, context: Context) -> bool:
        """Whether the rest of an `&&` and `||` list deals with a failure of this pipeline."""
        if self.is_guard(pipelines, index):
            return True
        asked = pipelines[index].stages[-1]
        others = [pipeline.stages for pipeline in pipelines[index + 1 :] if pipeline.joined_by == "||"]
        if others and (context.read or intent.tidies(asked)):
            return True
        return any(self.is_alternative(stages, asked) for stages in others)

    def is_guard(self, pipelines: list[Pipeline], index: int) -> bool:
        """Whether it only decides if what follows its `&&` happens, as in `grep -q x f && exit 1`."""
        asked = pipelines[index].stages[-1]
        for pipeline in pipelines[index + 1 :]:
            if pipeline.joined_by != "&&":
                break
            then = intent.last(pipeline.stages[-1])
            if intent.fails(then) or then.program in ("break", "continue", "return"):
                return True
            fails_later = any(intent.fails(other) for other in self.commands if other.start > then.end)
            if then.program == "exit":
                return fails_later
            if fails_later and intent.only_shows(then) and intent.reads(asked, ".") and intent.asks(asked):
                return True
            if then.program in intent.SETS or intent.tidies(then):
                return intent.asks(asked) or self.is_kept(then)
        return False

    def is_alternative(self, stages: list[Command], asked: Command) -> bool:
        """Whether what follows `||` is another way to succeed, and not just a way to go on."""

        def acts(command: Command) -> bool:
            if command.kind in ("{", "("):
                return any(map(acts, syntax.commands(command.bodies[0])))
            if command.program in ("break", "continue") or intent.tidies(command) or intent.assigned(command):
                return intent.asks(asked) or self.is_kept(command)
            if command.program == "sleep":  # a wait serves only what follows it
                later = (other for other in self.commands if other.start > command.end)
                return not all(intent.only_shows(other) or intent.tidies(other) for other in later)
            if command.program in intent.PRINTS:  # into a file, it may make what was missing
                return intent.asks(asked) and not intent.only_shows(command)
            return not (intent.only_shows(command) or intent.fails(command))

        return any(map(acts, stages))

    def is_kept(self, command: Command) -> bool:
        return intent.decides_by(intent.assigned(command), self.script)

    def harmless(self, command: Command, context: Context) -> tuple[int, ...]:
        if command.program == "wait" and self.kills:
            return (SIGINT, SIGKILL, SIGTERM)
        return (SIGPIPE, *[1] * intent.searches(command)) if context.read else ()

    def pipeline(self, pipeline: Pipeline, context: Context) -> bool:
        *writers, final = stages = pipeline.stages
        context = context._replace(handled=context.handled or pipeline.negated)
        shows = final.program in intent.SHOWS
        # The script may ask about `a | tail`, but that answers for `tail`. So the pipeline gets its own verdict.
        alone = context.handled and shows and bool(writers) and "pipestatus" not in self.source.lower()
        if alone:
            self.insert(stages[0].start, OPEN)
            context = context._replace(handled=False)
        soft, is_wrapped = False, bool(writers) and not context.handled
        for index, stage in enumerate(stages):
            inner = context if stage is final else context._replace(read=context.read or not shows)
            if is_wrapped:
                self.insert(stage.start, "{ ")
            soft = self.command(stage, inner)
            if is_wrapped and stage is not final and not soft:
                self.note([stage], (SIGPIPE, *self.harmless(stage, inner)))
            if is_wrapped:
                drains = index and not any(map(intent.never_ends, stages[:index]))
                self.insert(stage.end, "; _check_drain $?; }" if drains else "; }")
        if alone:
            self.insert(final.end, self.spell(CLOSE))
        return soft and not pipeline.negated

    def command(self, command: Command, context: Context) -> bool:
        if context.handled:
            self.asked.add(command.program)
        for script in command.substituted:
            self.statements(script, context._replace(read=context.read or not intent.only_shows(command)))
        if not context.handled:
            self.inner_shell(command)
        if command.kind == "function":
            return False
        for script in command.conditions:
            if not context.handled and not context.read and self.only_reports(command):
                self.require(script[-1].pipelines)
            else:
                self.statements(script, Context(handled=True))
        softs = [self.statements(script, context) for script in command.bodies]
        exits = command.kind == "(" and any(map(intent.fails, syntax.commands(command.bodies[0])))
        return any(softs) and not exits

    def only_reports(self, command: Command) -> bool:
        """Whether it is an `if` that prints how a command ended, and does nothing about it."""
        if command.kind != "if" or len(command.conditions) > 1 or not command.conditions[0]:
            return False
        first, *more = command.conditions[0][-1].pipelines
        if more and first.negated:
            return False
        goes_on = any(not intent.only_shows(other) for other in self.commands if other.start > command.end)
        asks = intent.asks(first.stages[-1]) and (goes_on or len(command.bodies) == 1 or first.negated)
        inside = (one for body in command.bodies for one in syntax.commands(body))
        return not asks and all(map(intent.only_shows, inside))

    def require(self, pipelines: list[Pipeline]) -> None:
        """Note a failure within a condition, whether or not a `!` turns it round."""
        first = pipelines[0].stages
        self.insert(first[0].start, "{ ")
        plain = Statement([Pipeline(first[0].start, False, first), *pipelines[1:]])
        self.statement(plain, Context(), decides=False)
        self.insert(pipelines[-1].stages[-1].end, "; }")

    def inner_shell(self, command: Command) -> None:
        """A script that is handed to a shell is a check too."""
        names = [word.value.rpartition("/")[2] for word in command.words]
        start = next((at for at, name in enumerate(names) if name in syntax.SHELLS), None)
        if command.program == "eval" and len(names) == 2 and not any(command.substituted):
            self.rewrite(command.words[1])
        if start is None or command.program in intent.SHOWS | intent.ASKS:
            return
        flagged = zip(names[start + 1 :], command.words[start + 2 :])
        if word := next((word for flag, word in flagged if re.fullmatch(r"-[a-z]*c[a-z]*", flag)), None):
            self.rewrite(word)
        elif all(name.startswith("-") for name in names[start + 1 :]):
            for body, quoted in command.documents:
                if quoted or not re.search(r"[$`\\]", body.value):
                    new = strict(body.value) + "\n"
                    escaped = new if quoted else re.sub(r"[$`\\]", r"\\\g<0>", new)
                    self.edits.append((body.start, body.end, escaped))

    def rewrite(self, word: Word) -> None:
        if (new := strict(word.value)) != word.value:
            quoted = "'" + new.replace("'", "'\\''") + "'"
            for number, expansion in enumerate(word.expansions):
                quoted = quoted.replace(chr(syntax.EXPANSION + number), f"'\"{expansion.text}\"'")
            self.edits = [edit for edit in self.edits if not word.start < edit[0] < word.end]
            self.edits.append((word.start, word.end, quoted))

"""Checks, merges and what became of the tree."""

from __future__ import annotations

from agent_team.engine.core import text, verdicts
from agent_team.engine.core.events.base import Event
from agent_team.engine.core.events.changes import irregular, latest, reopen
from agent_team.engine.core.state import Evidence, Result, State
from agent_team.engine.core.trees import Trees


class CheckStarted(Event, stored_as="check_started", says="Running `{command}`."):
    command: str
    timeout: float
    log: str

    def apply(self, state: State) -> None:
        state.evidence.running[self.log] = {
            "command": self.command,
            "timeout": self.timeout,
            "at": state.last_event_at,
        }


class Checked(Event, stored_as="checked"):
    result: Result
    log: str
    leftovers: dict[str, str]
    rewritten: list[str]
    worktrees: Trees

    def apply(self, state: State) -> None:
        state.evidence.running.pop(self.log, None)
        state.leftovers_in(self.worktrees).update(self.leftovers)
        state.tree.rewritten.update([] if self.worktrees else self.rewritten)
        key = f"{self.result['tree']} {self.result['command']}"
        if self.result["status"] == "pass":
            state.evidence.passes[key] = self.result
        else:
            state.evidence.failures[key] = self.result
        if self.result["flaky"] and self.result["command"] not in state.evidence.flaky:
            state.evidence.flaky.append(self.result["command"])

    def describe(self) -> str:
        took = f"{text.duration(self.result['seconds'])}, {self.log}"
        return f"`{text.line(self.result['command'], 200)}` {verdicts.outcome(self.result)} ({took})."


class Reclaimed(Event, stored_as="reclaimed"):
    paths: list[str]
    worktrees: dict[str, str]

    def apply(self, state: State) -> None:
        for path in self.paths:
            state.leftovers_in(self.worktrees).pop(path, None)
        state.tree.written.update([] if self.worktrees else self.paths)

    def describe(self) -> str:
        return f"A builder edited what a command had left: {text.some(self.paths)}."


class Baselined(Event, stored_as="baselined", says="The checks have run once, before any work."):
    results: dict[str, Result]
    setup_failure: Result | None
    target: dict[str, str]

    def apply(self, state: State) -> None:
        state.evidence.baseline, state.evidence.setup_failure, state.tree.target = (
            self.results,
            self.setup_failure,
            self.target,
        )


class BaselineRetried(
    Event, stored_as="baseline_retried", says="The set-up and the first checks will run again."
):
    def apply(self, state: State) -> None:
        state.evidence.baseline = state.evidence.setup_failure = None


class Merged(Event, stored_as="merged"):
    tasks: list[str]
    tip: Trees
    conflicts: dict[str, str]
    joiner: str

    def apply(self, state: State) -> None:
        for task in self.tasks:
            worker = latest(state, task)
            worker.worktree.merged, worker.worktree.merged_at = True, state.last_event_at
        state.tree.tip, state.evidence.stale, state.tree.writing = self.tip, True, True
        notes = [
            f"Merge conflict in {path}, with the work of {source}." for path, source in self.conflicts.items()
        ]
        state.irregularities += notes
        if self.conflicts and self.joiner:
            reopen(state, self.joiner, notes)
            state.tasks[self.joiner].conflicts += self.conflicts

    def describe(self) -> str:
        conflicts = f", with conflicts in {text.some(list(self.conflicts))}" if self.conflicts else ""
        return f"Merged the work of {text.some(self.tasks)}{conflicts}."


class Joined(Event, stored_as="joined"):
    """`moved` are the paths that differ from `state.tree.rest`."""

    evidence: Evidence
    moved: list[str]

    def apply(self, state: State) -> None:
        if state.tree.writing:
            state.tree.written.update(self.moved)
        elif state.evidence.latest:
            state.tree.disturbed = list(dict.fromkeys(state.tree.disturbed + self.moved))
        state.evidence.latest, state.evidence.stale, state.tree.writing = self.evidence, False, False
        state.tree.tip = state.tree.rest = self.evidence["trees"]

    def describe(self) -> str:
        return f"Gathered the evidence: {text.count(len(self.evidence['changes']), 'changed file')}."


class Looked(Event, stored_as="looked"):
    """`written` is given if writers have been at work since `state.tree.rest`."""

    trees: Trees
    written: list[str] | None = None

    def apply(self, state: State) -> None:
        state.tree.rest = self.trees
        if self.written is not None:
            state.tree.written.update(self.written)
            state.tree.writing = False


class TreeMoved(
    Event, stored_as="tree_moved", says="The working tree changed, so the evidence is out of date."
):
    def apply(self, state: State) -> None:
        state.evidence.stale = True


class DocumentAssembled(Event, stored_as="document_assembled"):
    digest: str

    def apply(self, state: State) -> None:
        state.evidence.assembled = self.digest


class DocumentSealed(Event, stored_as="document_sealed"):
    digest: str

    def apply(self, state: State) -> None:
        state.evidence.document = self.digest


class Irregular(Event, stored_as="irregular", says="Irregular: {text}"):
    text: str

    def apply(self, state: State) -> None:
        irregular(state, self.text)

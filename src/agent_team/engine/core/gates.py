"""A gate: a point at which the run waits for the user."""

from __future__ import annotations

from typing import Literal, NamedTuple

from agent_team.engine.core import text
from agent_team.engine.core.graph import Graph

# Why the user is asked. The first four are gates of the pattern, and the rest are escalations.
Topic = Literal[
    "plan",
    "stage",
    "step",
    "ship",
    "task",
    "question",
    "setup",
    "baseline",
    "timeout",
    "rounds",
    "changed",
    "waived",
    "spawns",
    "budget",
    "limit",
]


class Gate(NamedTuple):
    topic: Topic
    subject: str  # a hash of what the user decides on
    task: str = ""
    stage: int = -1
    wanted: int = 0  # spawns that a cap is holding back
    can_commit: bool = False

    @property
    def kind(self) -> str:
        topic = "stage" if self.topic == "step" else self.topic  # a step's gate is one that can commit
        return topic if topic in ("plan", "stage", "ship") else "escalation"

    @property
    def key(self) -> str:
        """An answer counts only while the open gate has the same key as the one that the user was shown."""
        reason = self.topic if self.kind == "escalation" else ""
        return text.digest([self.kind, self.subject, reason, self.task, self.stage])

    def tasks(self, graph: Graph) -> list[str]:
        """The tasks whose results a stage gate shows."""
        before = [stage.tasks for stage in graph.stages[: self.stage] if stage.tasks]
        return [self.task] if self.task else [task.id for tasks in before[-1:] for task in tasks]

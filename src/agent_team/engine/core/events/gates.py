"""Rounds, gates and what the user allowed at them."""

from __future__ import annotations

from agent_team.engine.core import text
from agent_team.engine.core.events.base import Event
from agent_team.engine.core.events.changes import next_round, reopen
from agent_team.engine.core.feedback import Feedback, Waiver
from agent_team.engine.core.state import State, Words


class RoundStarted(Event, stored_as="round_started"):
    redo: dict[str, list[Feedback]]

    def apply(self, state: State) -> None:
        next_round(state)
        state.user.wish, state.tree.disturbed = "", []
        for task, feedback in self.redo.items():
            reopen(state, task, feedback)

    def describe(self) -> str:
        return f"A new round started, for {text.some(list(self.redo))}."


class GateShown(Event, stored_as="gate_shown", says="A gate was shown to the user."):
    key: str
    call: str

    def apply(self, state: State) -> None:
        same = state.user.shown is not None and state.user.shown["key"] == self.key
        since = state.user.shown["at"] if state.user.shown and same else state.last_event_at
        state.user.shown = {"key": self.key, "at": since, "call": self.call}


class Answered(Event, stored_as="answered"):
    gate: str
    answer: str
    note: str
    how: str

    def apply(self, state: State) -> None:
        shown, state.user.shown = state.user.shown or {}, None
        if self.gate == "ship":
            state.user.revised = (state.round, state.evidence.latest, self.note)
        if self.note and self.note != shown.get("words"):  # Words that the lead passed on are listed already.
            state.user.words.append(Words(asked="", said=self.note))
        state.lead.nudges.clear()

    def describe(self) -> str:
        names = {"plan": "gate A", "ship": "gate B", "stage": "a step's gate", "escalation": "an escalation"}
        return f"The user answered {names[self.gate]}: {self.answer}. {self.note}"


class StagePassed(Event, stored_as="stage_passed", says="The user let the run go on."):
    task: str
    stage: int

    def apply(self, state: State) -> None:
        if self.task:
            state.tasks[self.task].passed = True
        else:
            state.user.passed_stages.append(self.stage)


class CapRaised(Event, stored_as="cap_raised", says="The user raised a cap."):
    spawns: int

    def apply(self, state: State) -> None:
        state.user.allowance += self.spawns


class Waived(Event, stored_as="waived"):
    topic: str  # of the gate
    criteria: list[str]
    task: str = ""
    note: str = ""

    def apply(self, state: State) -> None:
        plan = state.plan.current
        texts = [item["text"] for item in plan["criteria"] if item["id"] in self.criteria] if plan else []
        waiver = Waiver(self.topic, state.round, self.task, criteria=texts, note=self.note)
        state.user.waivers.append(waiver)
        state.user.waived.update(self.criteria)
        if self.task:
            progress = state.tasks[self.task]
            waiver.why = progress.hold["text"] if progress.hold else ""
            progress.status, progress.hold = "waived", None
        elif self.topic in ("setup", "spawns", "budget"):
            state.user.lifted.append(self.topic)
        elif self.topic in ("rounds", "changed", "waived"):
            waiver.findings = [finding.id for finding in state.findings.values() if finding.must_be_mended]
            for name in waiver.findings:
                state.findings[name].waived = True

    def describe(self) -> str:
        waived = [self.task, *self.criteria] if self.task else self.criteria
        return f"The user waived {text.some(waived) or 'what was open'}."


class UserSaid(Event, stored_as="user_said", says="The user said: {said}"):
    said: str
    asked: str = ""

    def apply(self, state: State) -> None:
        state.user.words.append(Words(asked=self.asked, said=self.said))
        if state.user.shown and not self.asked:
            state.user.shown["words"] = self.said  # The lead may pass these on as a Revise answer.


class LimitPassed(Event, stored_as="limit_passed", says="The run goes on after the limit."):
    def apply(self, state: State) -> None:
        state.cost.limit = ""

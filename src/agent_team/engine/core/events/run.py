"""The run as a whole: paused, adopted, ended."""

from __future__ import annotations

from agent_team.engine.core.events.base import Event
from agent_team.engine.core.events.changes import end, irregular
from agent_team.engine.core.state import Lead, Planning, State, Tree
from agent_team.engine.core.team import Team
from agent_team.engine.core.trees import Trees

OUTCOMES = {"approved": "approved", "aborted": "aborted", "alone": "closed so that Claude works alone"}


class Opened(Event, stored_as="opened", says="The run opened: {request}"):
    team: Team
    request: str
    lead: str
    transcripts: list[str]
    seal: str
    opening: Trees
    unattended: bool = False

    def apply(self, state: State) -> None:
        raise TypeError("a run opens once")

    def state(self, at: float) -> State:
        lead = Lead(self.lead, self.seal, list(self.transcripts))
        planning = Planning(unattended=self.unattended)
        return State(self.team, self.request, at, at, lead, Tree(self.opening), planning)


class Nudged(Event, stored_as="nudged", says="The lead stopped early, and was reminded of its step."):
    step: str

    def apply(self, state: State) -> None:
        state.lead.nudges[self.step] = state.lead.nudges.get(self.step, 0) + 1


class ModeChanged(Event, stored_as="mode_changed"):
    mode: str
    may_leave_plan_mode: bool = False

    def apply(self, state: State) -> None:
        state.lead.mode, state.lead.may_leave_plan_mode = self.mode, self.may_leave_plan_mode


class GateAnnounced(Event, stored_as="gate_announced"):
    to: str  # the lead or the user
    key: str

    def apply(self, state: State) -> None:
        state.lead.heard[self.to] = self.key


class VerbQueued(Event, stored_as="verb_queued"):
    typed_at: float

    def apply(self, state: State) -> None:
        state.user.queued.append(self.typed_at)


class TierFailed(Event, stored_as="tier_failed", says="Subagents stand in for the plan's tier: {why}."):
    why: str

    def apply(self, state: State) -> None:
        irregular(state, f"Subagents stood in for the {state.tier} tier: {self.why}.")
        state.tier_off = True


class Refused(Event, stored_as="refused", says="Refused {who}: {what}. {why}"):
    who: str
    what: str
    why: str

    def apply(self, state: State) -> None:
        state.refusals += 1


class Paused(Event, stored_as="paused", says="The user paused the run, which lifts every guard."):
    def apply(self, state: State) -> None:
        state.user.paused = True
        if state.plan.approved:
            irregular(state, "The run was paused, and nothing was guarded meanwhile.")


class Unpaused(Event, stored_as="unpaused", says="The user resumed the run."):
    def apply(self, state: State) -> None:
        state.user.paused = False
        state.lead.nudges.clear()


class Adopted(Event, stored_as="adopted", says="Another session took the lead."):
    """Another session takes the lead. Nothing runs until its user has approved the plan for themselves."""

    lead: str
    transcript: str
    seal: str
    team: Team | None

    def apply(self, state: State) -> None:
        state.lead.session, state.lead.seal, state.user.shown = self.lead, self.seal, None
        state.plan.confirmed, state.plan.resumed = False, state.plan.approved is not None
        state.plan.unattended = state.plan.trusted = False
        state.lead.transcripts.append(self.transcript)
        state.evidence.passes.clear()
        state.evidence.running.clear()
        state.lead.heard.clear()
        if self.team:
            # The folder came from elsewhere. Nothing in it can be trusted, so the run starts over from its plan file.
            at, lead = state.last_event_at, Lead(self.lead, self.seal, [self.transcript])
            vars(state).update(vars(State(self.team, state.request, at, at, lead, Tree({}))))
            irregular(state, "This run's folder was copied or moved, so the run started over from its plan.")


class Ended(Event, stored_as="ended"):
    outcome: str
    build: bool = False  # the user asked for a run that takes up this one's document
    elsewhere: bool = False  # in another session than the lead's

    def apply(self, state: State) -> None:
        state.shipping.is_due, state.shipping.builds_next = False, self.build
        state.lead.ended_elsewhere = self.elsewhere
        for worker in state.live():
            end(state, worker.task, "dropped", "the run ended").abandoned = True
        state.outcome, state.ended_at, state.user.paused = self.outcome, state.last_event_at, False

    def describe(self) -> str:
        return f"The run is {OUTCOMES[self.outcome]}."


class WoundUp(Event, stored_as="wound_up"):
    def apply(self, state: State) -> None:
        state.tree.is_wound_up = True


class Closed(Event, stored_as="closed"):
    def apply(self, state: State) -> None:
        state.closed_at = state.last_event_at


class LeadMoved(Event, stored_as="lead_moved", says="The lead's conversation went on in another session."):
    """It is still the same user and conversation, so their approvals stay valid."""

    lead: str
    transcript: str

    def apply(self, state: State) -> None:
        for worker in state.workers():
            if not worker.traits.is_agent:
                worker.key = worker.key.replace(state.lead.session, self.lead)
        state.lead.session, state.lead.heard = self.lead, {}
        state.lead.transcripts.append(self.transcript)

"""The run as a whole: paused, adopted, ended."""

from __future__ import annotations

from agent_team.engine.core.events.changes import end, event
from agent_team.engine.core.events.tree import irregular
from agent_team.engine.core.state import State
from agent_team.engine.core.team import Team


@event
def nudged(state: State, step: str) -> None:
    state.nudges[step] = state.nudges.get(step, 0) + 1


@event
def verb_queued(state: State, typed_at: float) -> None:
    state.queued.append(typed_at)


@event
def tier_failed(state: State, why: str) -> None:
    irregular(state, f"Subagents stood in for the {state.tier} tier: {why}.")
    state.tier_off = True


@event
def refused(state: State, who: str, what: str, why: str) -> None:
    state.refusals += 1


@event
def paused(state: State) -> None:
    state.paused = True
    if state.approved:
        irregular(state, "The run was paused, and nothing was guarded meanwhile.")


@event
def unpaused(state: State) -> None:
    state.paused = False
    state.nudges.clear()


@event
def adopted(state: State, lead: str, transcript: str, seal: str, team: Team | None) -> None:
    """Another session takes the lead. Nothing runs until its user has approved the plan for themselves."""
    state.lead, state.seal, state.shown = lead, seal, None
    state.confirmed, state.resumed = False, state.approved is not None
    state.transcripts.append(transcript)
    state.passes.clear()
    state.checking.clear()
    if team:
        # The folder came from elsewhere. Nothing in it can be trusted, so the run starts over from its plan file.
        fresh = State(team, state.request, lead, seal, state.last_event_at, {}, [transcript])
        vars(state).update(vars(fresh))
        irregular(state, "This run's folder was copied or moved, so the run started over from its plan.")


@event
def ended(state: State, outcome: str) -> None:
    for worker in state.live():
        end(state, worker.task, "dropped", "the run ended").stray = True
    state.outcome, state.ended_at, state.paused = outcome, state.last_event_at, False


@event
def committed(state: State, text: str) -> None:
    state.commit = text


@event
def closed(state: State) -> None:
    state.closed_at = state.last_event_at

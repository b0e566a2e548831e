"""Each gate's answers, and the events that each stands for. An answer that is not in this table is an error."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from agent_team.engine.core import events, findings, globs, verdicts
from agent_team.engine.core.events import Event
from agent_team.engine.core.feedback import Feedback
from agent_team.engine.core.gates import Gate, Topic
from agent_team.engine.core.graph import Graph
from agent_team.engine.core.state import Hold, State
from agent_team.engine.core.step import already_red, timed_out
from agent_team.engine.core.trees import Trees, Untracked

APPROVE, COMMIT, REVISE, ALONE = "Approve", "Approve and commit", "Revise", "Work alone"
RETRY, WAIVE, ABORT, BUILD = "Retry", "Waive", "Abort", "Approve and build"
RUN_THROUGH = "Run the rest"
AS_PROPOSED = "Go on as you propose"


class Asked(NamedTuple):
    """What an answer acts on."""

    state: State
    graph: Graph
    gate: Gate
    note: str  # what the user typed with the answer
    base: Trees  # at gate A, a snapshot of the project as it is now
    untracked: dict[str, Untracked]


AnswerEvents = Callable[[Asked], Iterator[Event]]


class Answer(NamedTuple):
    label: str
    meaning: str
    effect: AnswerEvents
    is_offered: Callable[[Gate, Graph], bool] = lambda gate, graph: True

    @property
    def verb(self) -> str:
        return "revise: <what>" if self.label == REVISE else self.label.lower()


def _just(event: Event) -> AnswerEvents:
    """For an answer that always stands for the same event."""
    return lambda asked: iter([event])


def _approve_plan(asked: Asked) -> Iterator[Event]:
    yield events.approval(asked.state, asked.base, asked.untracked)


def _pass_stage(asked: Asked) -> Iterator[Event]:
    yield events.StagePassed(task=asked.gate.task, stage=asked.gate.stage)


def _pass_step(runs_through: bool) -> AnswerEvents:
    return lambda asked: iter([events.StepPassed(task=asked.gate.task, runs_through=runs_through)])


def _commit(asked: Asked) -> Iterator[Event]:
    yield events.CommitAsked(step=asked.gate.task)


def _can_commit(gate: Gate, graph: Graph) -> bool:
    return gate.can_commit


def _revise_plan(asked: Asked) -> Iterator[Event]:
    yield events.RevisionAsked(note=asked.note, extra_round=asked.gate.topic == "rounds")


def _redo_stage(asked: Asked) -> Iterator[Event]:
    for task in asked.gate.tasks(asked.graph):
        yield events.Retried(task=task, granted=[], feedback=[Feedback(kind="wish", text=asked.note)])


def _revise_result(asked: Asked) -> Iterator[Event]:
    state, graph = asked.state, asked.graph
    named = findings.named_in(asked.note, state.findings)
    if named:
        yield events.FindingsWanted(ids=named)
    # Builders get all open findings only if the user gave no note. A document's author always gets them all.
    sends_all = not (asked.note and graph.writers)
    sent = [f for f in state.findings.values() if f.id in named or (sends_all and f.is_for_builders)]
    redo = verdicts.rework(state, graph, verdicts.Problems(findings=sent), asked.note)
    yield events.RoundStarted(redo=redo)


def grantable(state: State, graph: Graph, task: str) -> list[str]:
    """The paths that Retry would grant: those that the task asked for, if a plan could own them too."""
    return [
        path
        for path in (_hold(state, task)["needs"] if graph.tasks[task].role["writes"] else [])
        if not globs.is_protected(path, state.team["protected"])
        if not globs.escapes(path) or globs.covers(graph.plan["repositories"], path)
    ]


def _hold(state: State, task: str) -> Hold:
    hold = state.progress(task).hold
    assert hold
    return hold


def _retry_task(asked: Asked, grants: bool = True) -> Iterator[Event]:
    state, graph, task = asked.state, asked.graph, asked.gate.task
    hold, granted = _hold(state, task), grantable(state, graph, task) if grants else []
    answer = asked.note
    if hold["reason"] == "question":
        answer = answer or (AS_PROPOSED if grants else "Not as you propose; find another way")
        yield events.UserSaid(asked=hold["text"], said=answer)  # so that the reviewer reads both
    feedback = [Feedback(kind="stopped", text=hold["text"])] if graph.tasks[task].role["writes"] else []
    feedback += [Feedback(kind="granted", paths=granted)] if granted else []
    feedback += [Feedback(kind="answer", text=answer)] if answer else []
    yield events.Retried(task=task, granted=granted, feedback=feedback)


def _give_time(asked: Asked) -> Iterator[Event]:
    slow, given = timed_out(asked.state, asked.graph), asked.state.user.timeouts
    yield events.TimeGiven(timeouts={c["check"]: 4 * given.get(c["check"], c["timeout"]) for c in slow})
    # Only regression checks run again now. Any other may hang because of the bug that the team is to fix.
    if any(item["regression"] for item in slow):
        yield events.BaselineRetried()


def _start_round(asked: Asked) -> Iterator[Event]:
    yield events.RoundStarted(redo=verdicts.next_round(asked.state, asked.graph, asked.note))


def _raise_cap(asked: Asked) -> Iterator[Event]:
    yield events.CapRaised(spawns=asked.gate.wanted)


def _waive(asked: Asked, criteria: Sequence[str] = ()) -> Iterator[Event]:
    yield events.Waived(
        topic=asked.gate.topic, criteria=list(criteria), task=asked.gate.task, note=asked.note
    )


def _waive_task(asked: Asked) -> Iterator[Event]:
    graph, task = asked.graph, asked.gate.task
    hold = _hold(asked.state, task)
    # Without its only builder, a run can meet none of its criteria.
    alone = not hold["checks"] and [writer.id for writer in graph.writers] == [task]
    return _waive(asked, [c["id"] for c in graph.plan["criteria"] if alone or c["check"] in hold["checks"]])


def _waive_baseline(asked: Asked) -> Iterator[Event]:
    stuck = timed_out if asked.gate.topic == "timeout" else already_red
    return _waive(asked, [item["id"] for item in stuck(asked.state, asked.graph)])


def _waive_problems(asked: Asked) -> Iterator[Event]:
    return _waive(asked, verdicts.problems(asked.state, asked.graph).criteria)


_REVISE = Answer(REVISE, "Change the plan; or type what to change, below", _revise_plan)
_ABORT = Answer(ABORT, "End the run; files stay as they are", _just(events.Ended(outcome="aborted")))


class Question(NamedTuple):
    about: str  # what the run waits for, in a few words
    answers: list[Answer]  # typing `approve` gives the first


def _escalation(
    about: str, retry: Answer, waive: AnswerEvents, how: str = "Go on without it; gate B says so"
) -> Question:
    return Question(about, [retry, _REVISE, Answer(WAIVE, how, waive), _ABORT])


def _cap_reached(about: str) -> Question:
    retry = Answer(RETRY, "Start the agents that are due, then ask again", _raise_cap)
    return _escalation(about, retry, _waive, "Lift the cap; gate B says so")


_AGAIN = Answer(RETRY, "Run it again", _just(events.BaselineRetried()))
_ANOTHER_ROUND = Answer(RETRY, "One more round", _start_round)


QUESTIONS: dict[Topic, Question] = {
    "plan": Question(
        "the plan (gate A)",
        [
            Answer(APPROVE, "Start the work, and let the plan's commands run", _approve_plan),
            _REVISE,
            Answer(
                ALONE,
                "No team and no review: Claude does the task itself",
                _just(events.Ended(outcome="alone")),
            ),
            _ABORT,
        ],
    ),
    "stage": Question(
        "the last step",
        [
            Answer(APPROVE, "Go on to the next step", _pass_stage),
            Answer(REVISE, "Redo this step; or type what to change, below", _redo_stage),
            _ABORT,
        ],
    ),
    "step": Question(
        "the step {task}",
        [
            Answer(
                APPROVE, "Go on; gate B can still commit this step by itself", _pass_step(runs_through=False)
            ),
            Answer(COMMIT, "Commit this step and go on; pushes nothing", _commit, _can_commit),
            Answer(RUN_THROUGH, "Go on, and ask again only at gate B", _pass_step(runs_through=True)),
            Answer(REVISE, "Another round; or type a change or a question, below", _revise_result),
        ],
    ),
    "ship": Question(
        "the result (gate B)",
        [
            Answer(APPROVE, "Accept the result; commits nothing", _just(events.Ended(outcome="approved"))),
            Answer(COMMIT, "Commit the team's changes only; pushes nothing", _commit, _can_commit),
            Answer(
                BUILD,
                "Plan a build from this result; you approve that plan too",
                _just(events.Ended(outcome="approved", build=True)),
                lambda gate, graph: not graph.writers and bool(graph.leads_to),
            ),
            Answer(REVISE, "Another round; or type a change or a question, below", _revise_result),
            _ABORT,
        ],
    ),
    "task": _escalation("{task} cannot go on", Answer(RETRY, "One more attempt", _retry_task), _waive_task),
    "question": Question(
        "{task} has a question",
        [
            Answer(RETRY, "Yes: it goes on as it proposes, with any files listed", _retry_task),
            Answer(
                REVISE, "No; or type your answer, below. It gets no file", partial(_retry_task, grants=False)
            ),
            Answer(WAIVE, "Go on without it; gate B says so", _waive_task),
            _ABORT,
        ],
    ),
    "setup": _escalation("the set-up failed", _AGAIN, _waive),
    "baseline": _escalation("a check was red before any work", _AGAIN, _waive_baseline),
    "timeout": _escalation(
        "a check ran out of time before any work",
        Answer(RETRY, "Give it four times as long", _give_time),
        _waive_baseline,
    ),
    "rounds": _escalation("the last round did not pass", _ANOTHER_ROUND, _waive_problems),
    "changed": _escalation(
        "checks fail after a change that no builder made", _ANOTHER_ROUND, _waive_problems
    ),
    "waived": _escalation("a waived task's work is still open", _ANOTHER_ROUND, _waive_problems),
    "spawns": _cap_reached("the cap on agents is reached"),
    "budget": _cap_reached("the budget of tokens is spent"),
    "limit": Question(
        "a rate or usage limit is reached",
        [Answer(RETRY, "Go on, once the limit has passed", _just(events.LimitPassed())), _ABORT],
    ),
}
LABELS = {answer.label for question in QUESTIONS.values() for answer in question.answers}


def offered(gate: Gate, graph: Graph) -> dict[str, Answer]:
    """The answers that the user can give at this gate, by label."""
    return {
        answer.label: answer for answer in QUESTIONS[gate.topic].answers if answer.is_offered(gate, graph)
    }


def about(gate: Gate) -> str:
    return QUESTIONS[gate.topic].about.format(task=gate.task)

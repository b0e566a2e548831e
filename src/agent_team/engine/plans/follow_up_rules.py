"""What a follow-up adds to its plan, and what it asks of it."""

from __future__ import annotations

from collections.abc import Iterator

from agent_team.engine.core.follow_up import FollowUp, comments
from agent_team.engine.core.plan import Criterion, Plan
from agent_team.engine.parsing.schema import Fault, choose


def carried(plan: Plan, follow_up: FollowUp) -> list[Criterion]:
    """The earlier criteria that the plan neither repeats nor replaces by using their id."""
    ids, terms = {item["id"].lower() for item in plan["criteria"]}, list(map(_terms, plan["criteria"]))
    return [
        item for item in follow_up["criteria"] if item["id"].lower() not in ids and _terms(item) not in terms
    ]


def replaced(plan: Plan, follow_up: FollowUp) -> list[Criterion]:
    """The earlier criteria whose check, or whose text if they have no check, is no longer in the plan."""
    kept = {item["check"] or item["text"] for item in plan["criteria"]}
    return [item for item in follow_up["criteria"] if (item["check"] or item["text"]) not in kept]


def _terms(item: Criterion) -> tuple[str, str]:
    return item["text"], item["check"]


def faults(plan: Plan, follow_up: FollowUp) -> Iterator[Fault]:
    """Each comment needs a reply, and a reply that promises a change needs the criterion that will show it."""
    replies, ids = plan.get("replies", []), [item["id"] for item in plan["criteria"]]
    answered = {reply["to"] for reply in replies}
    if missing := [one["id"] for one in comments(follow_up) if one["id"] not in answered]:
        fix = 'Add {"to": "<id>", "text": "<why not>"} for each, with "criterion": "<its id>" if you mend it.'
        yield Fault(("replies",), f"Nothing answers {', '.join(missing)}.", fix, "unanswered-comment")
    for index, reply in enumerate(replies):
        if (name := reply["criterion"]) and name not in ids:
            cause = f"There is no criterion `{name}`."
            yield Fault(("replies", index, "criterion"), cause, choose(name, ids), "unknown-criterion")

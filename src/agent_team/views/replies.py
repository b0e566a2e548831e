"""A follow-up's answers to comments: as gate A shows them, and as drafts for the user to post."""

from __future__ import annotations

from agent_team.engine.core import follow_up, text
from agent_team.engine.core.plan import Plan
from agent_team.engine.core.state import State
from agent_team.engine.runtime.run import Run
from agent_team.views import lookup, markdown
from agent_team.views.layout import MAIN, Item, Section
from agent_team.views.result import RunResult, findings

FILE = "replies.md"


def tally(plan: Plan) -> str:
    replies = plan.get("replies", [])
    mended = sum(bool(reply["criterion"]) for reply in replies)
    return f"{mended} to mend, {len(replies) - mended} declined" if replies else ""


def for_gate(state: State, plan: Plan) -> list[Section]:
    """Each comment's first words above its answer, and the earlier reproductions that will run again."""
    comments = {one["id"]: one for one in follow_up.comments(state.plan.follow_up)}
    items = []
    for reply in plan.get("replies", []):
        one = comments.get(reply["to"])
        about = f'{one["title"]}: "{text.line(one["text"], 160)}"' if one else reply["to"]
        items.append(Item(about, "mend" if reply["criterion"] else "decline", [f"Reply: {reply['text']}"]))
    read = state.plan.follow_up["pull_request"] if state.plan.follow_up else None
    if read and read["left_out"]:
        items.append(Item(f"{read['left_out']} more were not read. Resolve these, and follow up again.", "!"))
    again = [Item(command, "$", is_code=True) for command in findings.carried_over(state)]
    return [
        Section("Comments, and the plan's answers", items, MAIN),
        Section("The last run's reproductions run again, in a copy", again, MAIN),
    ]


def are_drafted(run: Run) -> bool:
    return run.state.outcome == "approved" and bool(run.graph.plan.get("replies"))


def pointer(run: Run) -> str:
    return (
        f"Drafted in {lookup.relative(run, run.folder / FILE)}. Nothing was posted."
        if are_drafted(run)
        else ""
    )


def drafts(result: RunResult) -> str:
    """The plan wrote each reply before the work, so only the engine says whether the comment was mended."""
    comments = {one["id"]: one for one in follow_up.comments(result.state.plan.follow_up)}
    met = {found.criterion["id"] for found in result.criteria if found.is_met}
    commits = ", ".join(commit["id"][:7] for commit in result.state.shipping.commits)
    parts = ["# Replies for you to post"]
    for reply in result.run.graph.plan.get("replies", []):
        one, said = comments.get(reply["to"]), text.printable(reply["text"])
        parts += [
            f"## {markdown.plain(one['title'] if one else reply['to'])}",
            text.line(one["url"]) if one else "",
        ]
        if reply["criterion"] in met:
            said += f"\n\nDone in {commits}." if commits else ""
        elif reply["criterion"]:
            parts.append("**Not mended:** its criterion was not met, so rewrite this before you post it.")
        parts.append(text.fenced(said))
    return markdown.document(*parts)

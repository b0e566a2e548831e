"""What the user reads at a gate, in each of its forms. The engine writes it, so that the lead cannot soften it."""

from __future__ import annotations

import os
from collections.abc import Sequence

from agent_team.engine.core import answers, text
from agent_team.engine.core.gates import Gate
from agent_team.engine.runtime.run import Run
from agent_team.engine.store import paths
from agent_team.views import layout, lookup
from agent_team.views.gates import Page, escalation, plan, work
from agent_team.views.layout import Item, Section
from agent_team.views.result import commit

FILE = "gate.md"
HEADERS = {"plan": "Gate A", "stage": "Stage gate", "ship": "Gate B", "escalation": "Escalation"}
# The client refuses a question over 2,000 characters, and moves a notice over 10,000 to a file.
MAX_QUESTION, MAX_NOTICE = 2000, 9000
# At 80 by 24, a question has 74 columns. Its rows share 21 with the answers, each of which takes one row and another
# for its description. A question grows to USUAL_ROWS to say more, and to MOST_ROWS only for what it must have.
WIDTH, DIALOG_ROWS, USUAL_ROWS, MOST_ROWS = 74, 21, 15, 17
LONGEST_ITEM = 7  # rows


def where(run: Run) -> str:
    return lookup.relative(run, run.folder / FILE)


def how_to_type(run: Run, gate: Gate, width: int | None = None) -> str:
    """A line breaks only between two verbs."""
    first, *verbs = (f"/agent-team {answer.verb}" for answer in answers.offered(gate, run.graph).values())
    lines = [f"Type {first}"]
    for verb in verbs:
        if width and len(f"{lines[-1]} · {verb}") > width:
            lines.append("  ")
        lines[-1] += f" · {verb}"
    return "\n".join(lines)


def shows_notices() -> bool:
    """Whether hooks' notices surely reach the user. An SDK's host or an editor may drop them."""
    return os.environ.get("CLAUDE_CODE_ENTRYPOINT", "cli") == "cli"


def terminal_width() -> int | None:
    """The width to wrap to. The terminal's own wrapping loses a list's indent; other hosts wrap well."""
    return WIDTH if os.environ.get("CLAUDE_CODE_ENTRYPOINT") == "cli" else None


def write(run: Run, gate: Gate) -> None:
    page = _page(run, gate)
    whole = f"{text.line(page.title)}\n\n{layout.render(page.whole)}\n\n{how_to_type(run, gate)}\n"
    paths.write(run.folder / FILE, whole)


def notice(run: Run, gate: Gate, width: int | None = None) -> str:
    """The whole text, as far as the client takes it."""
    page = _page(run, gate)
    top = "\n".join([f"agent-team · {HEADERS[gate.kind]}", "", *layout.wrap(page.title, width), "", ""])
    body = layout.within(MAX_NOTICE - layout.size(top), page.whole, width, f"in {FILE}")
    is_whole = body == layout.render(page.whole, width)
    return top + body + ("" if is_whole else f"\n\nIn full: {where(run)}")


def question(run: Run, gate: Gate, has_notice: bool = True) -> str:
    """One screen to decide from. Every item is shortened before any is left out."""
    page = _page(run, gate, has_notice)
    title, ending = layout.wrap(page.title, WIDTH, rows=3), [f"In full: {where(run)}"]
    if has_notice:
        ending = layout.wrap(f"Above (PgUp): {', '.join(page.counts)}.", WIDTH, rows=1) if page.counts else []

    def lines(sections: Sequence[Section]) -> list[str]:
        rest = "above (PgUp)" if has_notice else f"in {FILE}"
        return [*title, *(line for part in sections for line in layout.lines(part, WIDTH, rest)), *ending]

    def fits(sections: Sequence[Section], rows: int) -> bool:
        shown = lines(sections)
        return len(shown) <= rows and layout.size("\n".join(shown)) <= MAX_QUESTION

    shortest = [part._replace(items=[_shortest(item) for item in part.entries]) for part in page.screen]
    # A section's only item is never left out, since saying so would take its row anyway.
    alone = [part.entries[0] for part in shortest if len(part.entries) == 1]
    sections = layout.fitted(
        shortest, lambda kept: fits(kept, MOST_ROWS), cost=lambda item: item not in alone
    )
    # Vital items get the spare rows first. The rest go to each item in turn, the most important sections first.
    room = max(USUAL_ROWS, len(lines(sections)))
    places = sorted((-s.weight, -n, index) for n, s in enumerate(sections) for index in range(len(s.items)))
    vital = [place for place in places if -place[0] == layout.VITAL for _ in range(LONGEST_ITEM)]
    for turn, (_, n, index) in enumerate(vital + places * LONGEST_ITEM):
        longer, items = list(sections), sections[-n].entries
        items[index] = items[index]._replace(rows=items[index].rows + 1)
        longer[-n] = sections[-n]._replace(items=items)
        sections = longer if fits(longer, MOST_ROWS if turn < len(vital) else room) else sections
    return "\n".join(lines(sections))


def _shortest(item: Item) -> Item:
    return item._replace(rows=item.rows or 1, more=(), code=())


def choices(run: Run, gate: Gate, asked: str) -> dict[str, str]:
    """Each answer with its description. Under a long question, obvious answers lose theirs to make room."""
    offered = {label: answer.meaning for label, answer in answers.offered(gate, run.graph).items()}
    if answers.COMMIT in offered:
        offered[answers.COMMIT] = commit.in_a_line(run)
    elif gate.kind == "ship" and not run.graph.writers:
        offered[answers.APPROVE] = "Keep the document and end the run; no code is changed or approved"
    missing = len(asked.splitlines()) + 2 * len(offered) - DIALOG_ROWS if shows_notices() else 0
    most_obvious = dict.fromkeys(
        label for label in (answers.ABORT, answers.REVISE, *offered) if label in offered
    )
    bare = list(most_obvious)[: max(0, missing)]
    return {label: "" if label in bare else text.line(said, WIDTH - 4) for label, said in offered.items()}


def _page(run: Run, gate: Gate, has_notice: bool = True) -> Page:
    if gate.kind == "escalation":
        return escalation.page(run, gate)
    if gate.topic == "stage":
        return work.stage(run, gate)
    return plan.page(run, has_notice) if gate.kind == "plan" else work.ship(run, gate)

"""What the user reads at a gate, in each of its forms. The engine writes it, so that the lead cannot soften it."""

from __future__ import annotations

import os

from agent_team.engine.core import answers, text
from agent_team.engine.core.gates import Gate
from agent_team.engine.runtime.run import Run
from agent_team.engine.store import paths
from agent_team.views import layout, lookup
from agent_team.views.gates import escalation, plan, result
from agent_team.views.gates.page import Page
from agent_team.views.layout import Section

FILE = "gate.md"
HEADERS = {"plan": "Gate A", "stage": "Stage gate", "ship": "Gate B", "escalation": "Escalation"}
# The client refuses a question over 2,000 characters, and moves a notice over 10,000 to a file.
MAX_QUESTION, MAX_NOTICE = 2000, 9400
# At 80 by 24 a notice has 75 columns and a question 74. Above four answers, a question has ten rows, and three
# more if the dialog's header may scroll away.
WIDTH, QUESTION_ROWS, MOST_ROWS, GOAL_ROWS = 74, 10, 13, 3


def where(run: Run) -> str:
    return lookup.relative(run, run.folder / FILE)


def how_to_type(run: Run, gate: Gate) -> str:
    verbs = (answer.verb for answer in answers.offered(gate, run.graph).values())
    return "Type " + " · ".join(f"/agent-team {verb}" for verb in verbs)


def shows_notices() -> bool:
    """The terminal does. An SDK's host or an editor is handed them, and may drop them."""
    return os.environ.get("CLAUDE_CODE_ENTRYPOINT", "cli") == "cli"


def terminal_width() -> int | None:
    """The terminal breaks lines with no indent, which buries a list. Anything else is left to break its own."""
    return WIDTH if os.environ.get("CLAUDE_CODE_ENTRYPOINT") == "cli" else None


def write(run: Run, gate: Gate) -> None:
    page = _page(run, gate)
    whole = f"{_title(page)}\n\n{layout.render(page.sections)}\n\n{how_to_type(run, gate)}\n"
    paths.write(run.folder / FILE, whole)


def notice(run: Run, gate: Gate, width: int | None = None) -> str:
    """The whole text, as far as the client takes it."""
    page = _page(run, gate)
    top = "\n".join([f"agent-team · {HEADERS[gate.kind]}", "", *layout.wrap(_title(page), width), "", ""])
    return _filled(run, top, page, width, MAX_NOTICE)


def question(run: Run, gate: Gate, width: int | None = None) -> str:
    """A few lines, for under the notice."""
    page = _page(run, gate)
    title = layout.wrap(_title(page), width)
    title = title if layout.rows(title, WIDTH) <= GOAL_ROWS else layout.wrap(page.question, width)
    blocks = [layout.bare(part.short, width) for part in page.recap]

    def fits(blocks: list[list[str]], rows: int) -> bool:
        lines = [*title, *(line for block in blocks for line in block)]
        return layout.rows(lines, WIDTH) <= rows and layout.size("\n".join(lines)) <= MAX_QUESTION

    # Each part is given whole where there is room, from the most important back.
    for n in reversed(range(len(blocks))):
        whole = layout.lines(section := page.recap[n].whole, width)
        room = MOST_ROWS if section.weight == layout.ALARM else QUESTION_ROWS
        is_free = layout.rows(whole, WIDTH) <= layout.rows(blocks[n], WIDTH)
        if whole and fits([*blocks[:n], whole, *blocks[n + 1 :]], 2 * MOST_ROWS if is_free else room):
            blocks[n] = whole
    while blocks and not fits(blocks, 2 * MOST_ROWS):
        blocks.remove(max(blocks, key=lambda block: len("".join(block))))
    return "\n".join([*title, *(line for block in blocks for line in block)])


def lone_question(run: Run, gate: Gate, width: int | None = None) -> str:
    """For where the user has no notice to read: as much of the whole text as a question holds."""
    page = _page(run, gate)
    if layout.rows([_title(page)], WIDTH) > GOAL_ROWS:
        page = page._replace(goal="", sections=[Section("Goal", [page.goal]), *page.sections])
    return _filled(run, "\n".join([*layout.wrap(_title(page), width), ""]), page, width, MAX_QUESTION)


def _filled(run: Run, top: str, page: Page, width: int | None, most: int) -> str:
    whole = top + layout.render(page.sections, width)
    if layout.size(whole) <= most:
        return whole
    end = "\n".join(["", "", *layout.wrap(f"Not all of it fits here. In full: {where(run)}", width)])
    room = most - layout.size(top + end)
    return top + layout.render(page.sections, width, room, FILE) + end


def _title(page: Page) -> str:
    return text.line(f"{page.question} {page.goal}")


def _page(run: Run, gate: Gate) -> Page:
    if gate.kind == "escalation":
        return escalation.page(run, gate)
    if gate.kind == "stage":
        return result.stage(run, gate)
    return plan.page(run) if gate.kind == "plan" else result.ship(run)

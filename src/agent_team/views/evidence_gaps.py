"""What the checks do not show: tests that were changed or are still red, and changes that no check notices."""

from __future__ import annotations

import re

from agent_team.engine.core import authorship, text, verdicts
from agent_team.engine.core.proof import ChangedTest, Piece, Search, in_words
from agent_team.engine.runtime.run import Run
from agent_team.views import layout
from agent_team.views.layout import ALARM, BACKGROUND, NOTHING, Item, Section

# How the old tests fare on the new code, the worst first.
FATES = {"fail": ", and the old ones now fail", "untried": "", "pass": ", and the old ones still pass"}
MOST_PIECES, MOST_FAILURES = 6, 20
NAMING = ("FAIL:", "FAIL ", "FAILED ", "ERROR:", "ERROR ", "--- FAIL", "not ok ", "✕ ")


def failing_lines(output: str) -> list[str]:
    """The lines in which common test runners name a failed test, or else the last line."""
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    return [*filter(_names_a_test, lines)] or lines[-1:]


def _names_a_test(line: str) -> bool:
    return (line.startswith(NAMING) and not line.startswith("FAILED (")) or line.endswith("... FAILED")


def still_red(run: Run) -> Section:
    """A waiver covers a whole check, so the tests that newly fail under it are pointed out."""
    evidence, new, old = run.state.evidence, [], []
    for command, now in (evidence.latest["results"] if evidence.latest else {}).items():
        before = (evidence.baseline or {}).get(command, now)
        known = {_vague(line) for line in failing_lines(before["output"])}
        failing = failing_lines(now["output"]) if now["status"] != "pass" else []
        new += [f"[new] {line}" for line in failing if _vague(line) not in known]
        old += [line for line in failing if _vague(line) in known]
    short = f"A check is still red, with {len(new)} new." if new else "A check is still red."
    return Section("Still red", layout.capped(new + old, MOST_FAILURES), ALARM, short)


def _vague(line: str) -> str:
    """A runner's last line, which stands in where it names no test, changes with each count and time."""
    return line if _names_a_test(line) else re.sub(r"[\d.]+", "", line)


def changed_tests(run: Run, with_output: bool = True) -> Section:
    state = run.state
    proof, latest = verdicts.proof(state), state.evidence.latest
    if not proof:  # so nobody has told added tests from rewritten ones
        old = {change["path"] for change in latest["changes"] if change["status"] != "A"} if latest else set()
        return layout.files_alarm("Changed tests", [n for n in authorship.changed_tests(state) if n in old])
    tried = proof["old_tests"].values()
    worst = min((ran["status"] for ran in tried), key=list(FATES).index, default="untried")
    outputs = {ran["reason"]: ran["output"] for ran in tried if ran["status"] == worst}
    items = [
        Item(reason, code=failing_lines(output)[:MOST_FAILURES] if with_output and worst == "fail" else [])
        for reason, output in outputs.items()
    ]
    items += map(_edit, proof["changed_tests"])
    names = list(dict.fromkeys(change["file"] for change in proof["changed_tests"]))
    heading = "Existing tests were changed"
    return Section(heading, items, ALARM, f"{heading}{FATES[worst]}: {text.some(names, 3)}")


def _edit(change: ChangedTest) -> Item:
    lines = [*(f"- {line}" for line in change["old"]), *(f"+ {line}" for line in change["new"])]
    indent = min((len(line[2:]) - len(line[2:].lstrip()) for line in lines if line[2:].strip()), default=0)
    code = [line[:2] + line[2 + indent :] for line in lines]
    return Item(in_words(change), code=code)


def place(piece: Piece) -> str:
    return f"{piece['file']}:{piece['start']}" + (f"-{piece['end']}" if piece["end"] > piece["start"] else "")


def untested(found: list[Piece], search: Search | None) -> Section:
    """One line: these are places to look, and no faults."""
    if not search or not (found or search["status"] == "ran_out"):
        return NOTHING
    ending = search["reason"]
    if search["status"] == "ran_out":
        ending = f"The time budget ran out after {search['tried']} of {_pieces(search)}."
    if not found:
        short = "The search for untested changes ran out of time."
        return Section("Untested", [f"none found so far. {ending}"], short=short)
    said = f"no check fails without {text.some([place(piece) for piece in found], MOST_PIECES)}. {ending}"
    return Section("Untested", [said], short=text.count(len(found), "untested change"))


def tested(found: list[Piece], search: Search) -> Section:
    """What it means that no change is called untested."""
    if search["status"] == "untried" and search["pieces"]:
        return Section("Not known", [f"whether a check notices each change. {search['reason']}"], BACKGROUND)
    if found or search["status"] != "done" or search["pieces"] < 2:
        return NOTHING
    said = f"taking back any one of the {_pieces(search)} makes a check fail. {search['reason']}"
    return Section("Tested", [said], BACKGROUND)


def _pieces(search: Search) -> str:
    return text.count(search["pieces"], "changed piece")

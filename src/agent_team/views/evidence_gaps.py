"""What the checks do not show: tests that were changed or are still red, and changes that no check notices."""

from __future__ import annotations

import re

from agent_team.engine.core import authorship, text, verdicts
from agent_team.engine.core.proof import ChangedTest, Piece, Search, in_words
from agent_team.engine.core.state import State
from agent_team.views.layout import ALARM, BACKGROUND, Item, Section

FATES = {"fail": ", and the old ones now fail", "pass": ", and the old ones still pass", "untried": ""}
MOST_PIECES = 6
NAMING = ("FAIL:", "FAIL ", "FAILED ", "ERROR:", "ERROR ", "--- FAIL", "not ok ", "✕ ")


def failing_lines(output: str) -> list[str]:
    """The lines in which common test runners name a failed test, or else the last line."""
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    return [*filter(_names_a_test, lines)][:20] or lines[-1:]


def _names_a_test(line: str) -> bool:
    return (line.startswith(NAMING) and not line.startswith("FAILED (")) or line.endswith("... FAILED")


def still_red(state: State) -> Section:
    """A waiver covers a whole check, so the tests that newly fail under it are pointed out."""
    lines = []
    for command, now in (state.evidence.latest["results"] if state.evidence.latest else {}).items():
        known = failing_lines((state.evidence.baseline or {}).get(command, now)["output"])
        failing = failing_lines(now["output"]) if now["status"] != "pass" else []
        lines += [line if _vague(line) in map(_vague, known) else f"[new] {line}" for line in failing]
    lines.sort(key=lambda line: not line.startswith("[new]"))
    new = sum(line.startswith("[new]") for line in lines)
    return Section("Still red", lines, ALARM, f"A check is still red{f', with {new} new' * bool(new)}.")


def _vague(line: str) -> str:
    """A runner's last line, which stands in where it names no test, changes with each count and time."""
    return line if _names_a_test(line) else re.sub(r"[\d.]+", "", line)


def changed_tests(state: State, with_output: bool = True) -> Section:
    proof, latest = verdicts.proof(state), state.evidence.latest
    if not proof:  # so nobody has told added tests from rewritten ones
        old = {change["path"] for change in latest["changes"] if change["status"] != "A"} if latest else set()
        names = [name for name in authorship.changed_tests(state) if name in old]
        return Section("Changed tests", [", ".join(names)], ALARM, f"Changed tests: {text.some(names, 3)}")
    fates = sorted(
        proof["old_tests"].values(), key=lambda old: ("fail", "untried", "pass").index(old["status"])
    )
    fail = bool(fates) and fates[0]["status"] == "fail"
    said = {
        old["reason"]: failing_lines(old["output"]) if with_output and fail else []
        for old in fates
        if old["status"] == fates[0]["status"]
    }
    items = [
        *(Item(reason, code=lines) for reason, lines in said.items()),
        *map(_edit, proof["changed_tests"]),
    ]
    names = list(dict.fromkeys(change["file"] for change in proof["changed_tests"]))
    heading, fate = "Existing tests were changed", FATES[fates[0]["status"]] if fates else ""
    return Section(heading, items, ALARM, f"{heading}{fate}: {text.some(names, 3)}")


def _edit(change: ChangedTest) -> Item:
    lines = [*(f"- {line}" for line in change["old"]), *(f"+ {line}" for line in change["new"])]
    indent = min((len(line[2:]) - len(line[2:].lstrip()) for line in lines if line[2:].strip()), default=0)
    code = [line[:2] + line[2 + indent :] for line in lines]
    return Item(in_words(change), code=code)


def place(piece: Piece) -> str:
    return f"{piece['file']}:{piece['start']}" + (f"-{piece['end']}" if piece["end"] > piece["start"] else "")


def untested(found: list[Piece], search: Search | None, most: int = MOST_PIECES) -> Section:
    """One line: these are places to look, and no faults."""
    if not search or not search["pieces"]:
        return Section("Untested", [])
    places = [place(piece) for piece in found]
    pieces = text.count(search["pieces"], "changed piece")
    if search["status"] == "untried":
        return Section("Not known", [f"whether a check notices each change. {search['reason']}"], BACKGROUND)
    ran_out = search["status"] == "ran_out"
    ending = f"The time budget ran out after {search['tried']} of {pieces}." if ran_out else search["reason"]
    if places or ran_out:
        said = f"no check fails without {text.some(places, most)}." if places else "none found so far."
        short = (
            text.count(len(places), "untested change")
            if places
            else "The search for untested changes ran out of time."
        )
        return Section("Untested", [f"{said} {ending}"], short=short)
    said = f"taking back any one of the {pieces} makes a check fail. {ending}"
    return Section("Tested", [said] if search["pieces"] > 1 else [], BACKGROUND)

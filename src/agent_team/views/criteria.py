"""How each criterion stands, and on what. A reviewer's word never looks like a check's proof."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from agent_team.engine.core import proof, verdicts
from agent_team.engine.core.plan import Criterion
from agent_team.engine.core.proof import CheckProof
from agent_team.engine.runtime.run import Run


class Label(NamedTuple):
    sign: str
    tone: str
    counted: str  # after a number


# The worst first.
LABELS = {
    "failed": Label("✗", "bad", "failed"),
    "waived": Label("!", "warn", "waived"),
    "open": Label("?", "", "open"),
    "unproven": Label("!", "warn", "unproven"),
    "untried": Label("?", "warn", "untried"),
    "judged": Label("~", "info", "only judged"),
    "proven": Label("✓", "good", "proven"),
    "holds": Label("=", "", "as before"),
    "passes": Label("=", "", "passing"),
}
DOUBTFUL = ("unproven", "untried")
SETTLED = ("proven", "holds", "passes")  # by a check


class Outcome(NamedTuple):
    criterion: Criterion
    mark: str  # pass, FAIL, WAIVED or open
    evidence: str  # in a few words
    label: str
    check: str  # what its check shows, in sentences; empty if none ran
    judgement: str  # the reviewer's evidence, where the check does not settle it

    @property
    def tag(self) -> str:
        return f"{LABELS[self.label].sign} {self.label}"

    @property
    def reasons(self) -> list[str]:
        return [*filter(None, [self.check, self.judgement and f"Reviewer: {self.judgement}"])]


def worst_first(run: Run) -> list[Outcome]:
    outcomes = (outcome(run, item) for item in run.graph.plan["criteria"])
    return sorted(outcomes, key=lambda found: list(LABELS).index(found.label))


def count(number: int) -> str:
    return f"{number} {'criterion' if number == 1 else 'criteria'}"


def tally(labels: Iterable[str]) -> str:
    counts = Counter(labels)
    return ", ".join(f"{counts[name]} {label.counted}" for name, label in LABELS.items() if counts[name])


def proof_of(run: Run, item: Criterion) -> CheckProof:
    return proof.of_check(verdicts.proof(run.state), item["check"])


def outcome(run: Run, item: Criterion) -> Outcome:
    state = run.state
    now, said = verdicts.result(state, item), verdicts.judgement(state, run.graph, item)
    passes = ([now["status"] == "pass"] if now else []) + ([said["pass"]] if said else [])
    is_open = not passes or (item["check"] and not now and all(passes))
    if not is_open and all(passes):
        mark, (label, check) = "pass", _what_it_shows(run, item) if now else ("judged", "")
    else:
        mark = "WAIVED" if item["id"] in state.user.waived else "open" if is_open else "FAIL"
        label = "failed" if mark == "FAIL" else mark.lower()
        check = (
            f"Its check {verdicts.outcome(now)}." if now else "" if said else "Nobody checked or judged it."
        )
    is_settled = label in SETTLED or (now and mark != "pass" and said and said["pass"])
    judgement = said["evidence"] if said and not is_settled else ""
    return Outcome(item, mark, _evidence(run, item, label), label, check, judgement)


def _what_it_shows(run: Run, item: Criterion) -> tuple[str, str]:
    """For a check that passes."""
    if not run.graph.writers:
        return "passes", "Its check passes."
    found, before = proof_of(run, item), (run.state.evidence.baseline or {}).get(item["check"])
    # A guard that shares its command with another criterion is still a guard.
    guards = (item["regression"] or item["standing"]) and before and before["status"] == "pass"
    if (guards or found["guard"]) and not found["no_tests"] and found["proof"] != "proven":
        return "holds", "It passed before the work, and still does."
    return found["proof"], found["reason"]


def _evidence(run: Run, item: Criterion, label: str) -> str:
    state = run.state
    before = (state.evidence.baseline or {}).get(item["check"]) if run.graph.writers else None
    now, said = verdicts.result(state, item), verdicts.judgement(state, run.graph, item)
    # "Failed before" flatters where the new tests would have passed before.
    is_doubted = label in DOUBTFUL and verdicts.proof(state)
    evidence = []
    if before and (before["status"] == "pass" or not is_doubted):
        evidence.append(f"{'passed' if before['status'] == 'pass' else 'failed'} before")
    if now:
        evidence.append("passes now" if now["status"] == "pass" else f"check {verdicts.outcome(now)}")
    if item["check"] in state.evidence.flaky:
        evidence.append("flaky")
    if said and not (now and said["pass"]):
        evidence.append(f"{'judged' if said['pass'] else 'judged failed'}: {said['evidence']}")
    return ", ".join(evidence) or "not checked or judged"

"""The one model of a run's result: what is true of the work now. Every view is drawn from it.

Only this package reads the state's evidence, findings and proof. It reads the ledger alone, unless a method says so.
"""

from __future__ import annotations

from functools import cached_property

from agent_team.engine.core import candidate, text, verdicts
from agent_team.engine.core.findings import Finding
from agent_team.engine.core.state import Worker
from agent_team.engine.core.trees import Change
from agent_team.engine.runtime.run import Run
from agent_team.views import layout, lookup
from agent_team.views.layout import ALARM, Section
from agent_team.views.result import cautions, commit, criteria, findings, rivals
from agent_team.views.result.criteria import Standing


class RunResult:
    def __init__(self, run: Run) -> None:
        self.run, self.state = run, run.state
        state, plan, latest = run.state, lookup.plan(run), run.state.evidence.latest
        writers = run.graph.writers if plan else []
        self.goal = plan["goal"] if plan else state.request
        self.risks = plan["risks"] if plan else []
        self.builds = bool(writers)
        self.is_review = bool(plan and not writers and state.team["patterns"][plan["pattern"]]["diff"])
        self.changes = latest["changes"] if latest else []
        self.diff_file = latest["diff"] if latest else ""
        self.tree = next(iter(latest["candidate"]["trees"].values()), "") if latest and writers else ""
        self.needs = latest["needs"] if latest else []  # files that the checks need and the commit lacks
        self.committed = commit.outcome(state)
        self.document = lookup.relative(run, run.document_file) if state.evidence.document else ""
        self.proof = verdicts.proof(state)
        self.rivals, self.winner = rivals.outcome(state), state.evidence.contest.winner
        at_work = any(map(state.writes, state.live())) or not all(map(state.is_finished, writers))
        # True unless the last checks saw the finished work as it is now.
        self.is_outdated = self.builds and (at_work or not (latest and candidate.is_checked(state)))

        items = plan["criteria"] if plan else []
        if plan and run.graph.step:  # A step's gate leaves out the criteria of later steps.
            at_a_step = (gate := run.step().gate) and gate.topic == "step"
            items = run.graph.plan["criteria"] + ([] if at_a_step else run.graph.later)
        self.criteria = [criteria.standing(run, item, self.is_outdated) for item in items]
        self.findings = list(state.findings.values())
        still_open = sorted(self.having("open"), key=lambda one: (not one.must_be_mended, one.preexisting))
        self.serious = [one for one in still_open if findings.is_serious(one)]
        self.lesser = [one for one in still_open if not findings.is_serious(one)]
        is_checked = self.builds and not self.is_outdated
        self.blockers = [] if self.is_outdated else layout.present(cautions.blockers(run))
        self.obstacles = layout.present(commit.obstacles(state)) if is_checked and not state.outcome else []
        self.gaps = layout.present(cautions.gaps(run)) if is_checked else []

    @cached_property
    def oddities(self) -> list[Section]:
        return layout.present(cautions.oddities(self.run)) if self.state.plan.latest else []

    @property
    def worst_first(self) -> list[Standing]:
        return sorted(self.criteria, key=lambda found: criteria.rank(found.label))

    def having(self, status: str) -> list[Finding]:
        return [one for one in self.findings if one.status == status]

    def is_current(self, finding: Finding) -> bool:
        """False if nobody has seen the fault in the work as it is now, so that it may be gone."""
        latest = self.state.evidence.latest
        return finding.is_reproducible or not latest or finding.raised_on in ({}, latest["trees"])

    @property
    def is_at_the_end(self) -> bool:
        """At gate B, or approved there."""
        gate = self.run.step().gate
        return self.state.outcome == "approved" or bool(gate and gate.topic == "ship")

    @property
    def has_passed(self) -> bool:
        is_clean = not (self.state.user.waivers or self.blockers)
        return self.run.is_native and self.is_at_the_end and is_clean and self.met == len(self.criteria)

    @property
    def met(self) -> int:
        return sum(found.is_met for found in self.criteria)

    @property
    def verdict(self) -> str:
        """A sentence or two, which name the worst thing. Empty while the work goes on."""
        if self.is_outdated:
            return ""
        if self.blockers:
            return f"Not ready. {self.blockers[0].short}"
        return " ".join(filter(None, [*(f"{part.heading}." for part in self.obstacles[:1]), self._judged()]))

    def _judged(self) -> str:
        faults = text.count(len(self.serious), "blocking fault")
        if self.is_review:
            if self.serious or any(found.label == "failed" for found in self.criteria):
                return f"The code is not ready: {faults if self.serious else 'a criterion is not met'}."
            lesser = text.count(len(self.lesser), "lesser finding")
            return f"Nothing blocks the code; {lesser}." if self.lesser else "The review found no fault."
        are_open = f"{faults} {'is' if len(self.serious) == 1 else 'are'} open"
        if not self.criteria:
            return f"{are_open}." if self.serious else ""
        tally = f"{self.met} of {criteria.count(len(self.criteria))} met"
        if self.met < len(self.criteria):
            return f"{tally}, and {are_open}." if self.serious else f"{tally}."
        if self.serious and all(one.preexisting for one in self.serious):
            return f"{tally}; {text.count(len(self.serious), 'serious older fault')} left."
        if self.serious:
            return f"{tally}, but {are_open}."
        if doubtful := sum(found.label in criteria.DOUBTFUL for found in self.criteria):
            return f"{tally}, but {doubtful} without proof."
        alarms = [section.heading for section in self.oddities + self.gaps if section.weight == ALARM]
        if alarms:
            return f"{tally}. Warning: {alarms[0][0].lower()}{alarms[0][1:]}."
        return f"{tally}." if self.obstacles else f"{tally}, and nothing blocks."

    @cached_property
    def _reporters(self) -> list[Worker]:
        """Each task's last report describes all of its work, so the earlier ones are history."""
        kept = (name for name in self.state.tasks if name not in self.state.evidence.contest.losers)
        return [worker for name in kept if (worker := self.state.reported(name))]

    def _summaries(self, workers: list[Worker]) -> list[str]:
        said = {w.task: w.report["summary"] for w in workers if w.report and w.report["status"] == "done"}
        if len(said) == 1:
            return list(said.values())
        return [f"{lookup.task_name(self.run, task)}: {words}" for task, words in said.items()]

    def summary_of(self, tasks: list[str]) -> list[str]:
        return self._summaries([worker for worker in self._reporters if worker.task in tasks])

    @property
    def summary(self) -> list[str]:
        """What was built, or what the document says, in its authors' words."""
        if self.document:
            return self.summary_of([task.id for task in verdicts.authors(self.run.graph)])
        return self._summaries([worker for worker in self._reporters if self.state.writes(worker)])

    @property
    def notes(self) -> list[str]:
        """The builders' own, and then the others' with their roles."""
        said: dict[str, str] = {}
        for worker in sorted(self._reporters, key=lambda worker: not self.state.writes(worker)):
            for note in (worker.report or {}).get("notes", []):
                said.setdefault(note, note if self.state.writes(worker) else f"{note} ({worker.role})")
        return list(said.values())

    @property
    def credits(self) -> str:
        """Every role that took part, such as `Built by builder, reviewed by reviewer and security`."""
        roles: dict[str, dict[str, None]] = {"built": {}, "reviewed": {}, "researched": {}, "written": {}}
        for worker in self._reporters:
            role = self.state.role(worker)
            reads = "reviewed" if role["finds"] or role["judges"] else "researched"
            did = "built" if role["writes"] else "written" if role["drafts"] else reads
            name, task = (
                worker.role if worker.traits.is_agent else "the lead",
                self.run.tasks.get(worker.task),
            )
            watched = task.watched([change["path"] for change in self.changes]) if task else []
            roles[did][f"{name} (for {text.some(watched, 2)})" if watched else name] = None
        said = ", ".join(f"{did} by {' and '.join(names)}" for did, names in roles.items() if names)
        return said[:1].upper() + said[1:]

    def since_revise(self) -> tuple[str, list[Change]] | None:
        """What the user asked for when they last sent the result back, and what changed since. It runs git."""
        latest = self.state.evidence.latest
        if not (self.state.user.revised and latest and self.builds):
            return None
        _, then, note = self.state.user.revised
        ours = {change["path"] for change in self.changes + (then["changes"] if then else [])}
        changes = self.run.workspace().changes(then["trees"], latest["trees"]) if then else []
        return note, [change for change in changes if change["path"] in ours]

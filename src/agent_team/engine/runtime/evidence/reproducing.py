"""Running the commands of findings as trials, on the candidate and on the old code."""

from __future__ import annotations

import contextlib
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from agent_team.engine.core import events, findings, text
from agent_team.engine.core.findings import Finding, Reproduction
from agent_team.engine.core.proof import Outcome
from agent_team.engine.core.trees import Trees
from agent_team.engine.proof import copies
from agent_team.engine.proof.trials import Check, Trials
from agent_team.engine.runtime.evidence import trial_runs
from agent_team.engine.runtime.run import Run
from agent_team.errors import TeamError

CANNOT_START = (126, 127)  # the shell's codes for a program that is missing or not executable
SCRATCH_IN_COPY = ".agent-team/scratch"
KEPT_SCRIPTS = "scripts"  # in the run's folder


def keep_scripts(run: Run) -> None:
    """As a run ends, save the scripts that its findings call, so that a follow-up can run them again."""
    scratch = run.state.review_folders.scratch
    if scratch and any(scratch in finding.repro for finding in run.state.findings.values()):
        with contextlib.suppress(OSError):  # `take_over` then leaves those commands out
            shutil.copytree(scratch, run.folder / KEPT_SCRIPTS, symlinks=True)


def take_over(run: Run, last: Run) -> None:
    """Begin with the last run's findings. A fixed one opens again if its `repro` fails; an open one starts no round."""
    old, new = last.state.review_folders.scratch, ""
    if (last.folder / KEPT_SCRIPTS).is_dir():
        new = str(shutil.copytree(last.folder / KEPT_SCRIPTS, scratch_folder(run) / "earlier", symlinks=True))
    for finding in last.state.findings.values():
        calls_script = bool(old) and old in finding.repro
        can_run = finding.is_reproducible and bool(new or not calls_script)
        repro = "" if not can_run else finding.repro.replace(old, new) if calls_script else finding.repro
        if finding.status == "open" or (finding.has_passed and can_run):
            same = ("text", "severity", "file", "line", "status", "preexisting")
            fields = {name: vars(finding)[name] for name in same}
            fields["repro"], fields["reproduction"] = repro, finding.reproduction if can_run else "untried"
            run.record(events.FindingRaised(finding={**fields, "waived": finding.status == "open"}))


def try_next(run: Run) -> events.Event:
    """The job: run the `repro` of one finding that has not yet run on the latest candidate."""
    latest = run.state.evidence.latest
    assert latest
    finding = findings.to_try(run.state.findings, latest["trees"])[0]
    [(reproduction, output)] = outcomes(run, [finding], latest["trees"], latest["old"])
    return events.FindingTried(id=finding.id, trees=latest["trees"], reproduction=reproduction, output=output)


def outcomes(run: Run, some: Sequence[Finding], new: Trees, old: Trees) -> list[tuple[Reproduction, str]]:
    """What each one's `repro` shows, with its output or the reason why it is untried. `old` may be empty."""
    scratch = scratch_folder(run)

    def bring_scripts(copy: Path) -> None:
        shutil.copytree(scratch, copy / SCRATCH_IN_COPY, symlinks=True, dirs_exist_ok=True)

    # Reviewers may report at the same moment, and each would remove the other's copy.
    with run.turn("repro"), trial_runs.of(run, "repro", bring_scripts) as trials:
        return [_outcome(run, trials, scratch, finding, new, old) for finding in some]


def scratch_folder(run: Run) -> Path:
    """Where the scripts that a `repro` calls are kept, until the run ends."""
    return copies.reviewers_folder(run.folder, trial_runs.temporary(run))


def prepare_review(run: Run) -> events.Event:
    """The job that gives reviewers their scratch folder and, unless a proof leaves one, a copy of the old code."""
    latest, scratch, base_copy = run.state.evidence.latest, "", ""
    assert latest
    with contextlib.suppress(OSError, TeamError):  # A full disk must not hold up the review.
        scratch = str(scratch_folder(run))
        if latest["old"] and not run.graph.writers:
            with trial_runs.of(run) as trials:
                copy = trials.show(latest["old"])
                copy.keep()
            base_copy = str(copy.folder)
    return events.ReviewPrepared(scratch=scratch, base_copy=base_copy)


def _outcome(
    run: Run, trials: Trials, scratch: Path, finding: Finding, new: Trees, old: Trees
) -> tuple[Reproduction, str]:
    timeout = run.state.team["limits"]["check_seconds"]
    check = Check(_for_a_copy(run, scratch, finding.repro), timeout, now=Outcome(0, "", 0))
    if copies.NAME.search(check.command):
        return "untried", "It names the old code's copy, or a temporary folder that is gone."
    if obstacle := trials.obstacle(check):
        return "untried", obstacle
    # The same command is run anew once a script has changed.
    attempt = max((file.lstat().st_mtime_ns for file in scratch.rglob("*")), default=0)
    try:
        now = trials.run(check, new, f"to reproduce {finding.id}", attempt=attempt)
        if now.passed:
            return "not reproduced", now.output
        output = now.output if now.exit is not None else f"{now.output}\nIt timed out after {timeout} s."
        if finding.reproduction != "untried":
            return finding.reproduction, output  # It has run before, so now only a pass counts.
        if now.exit in CANNOT_START or trials.stopped(now):
            return "untried", f"It could not run in a copy: {text.line(text.ending(output, 1), 200)}"
        if old and trials.run(check, old, f"to try {finding.id} on the old code", attempt=attempt).passed:
            return "regression", output
    except (OSError, TeamError) as error:
        return "untried", f"The copy failed: {text.line(str(error), 300)}"
    return ("untried", f"It timed out after {timeout} s.") if now.exit is None else ("reproduced", output)


def _for_a_copy(run: Run, scratch: Path, command: str) -> str:
    """Reviewers write absolute paths, which would lead a trial back to the code as it is now."""
    command = command.replace(str(scratch), SCRATCH_IN_COPY)
    for folder in (run.workspace(run.state.tree.shown).folder, run.project):
        command = re.sub(rf"(?<![\w./-]){re.escape(str(folder))}(?![\w.-])", ".", command)
    return command

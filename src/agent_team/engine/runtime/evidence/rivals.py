"""The job that runs each rival's tests on the others, and prepares what their reviewer compares."""

from __future__ import annotations

import contextlib
import shlex
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

from agent_team.engine.core import events, step, text
from agent_team.engine.core.proof import Outcome
from agent_team.engine.core.state import Crossed, Entry, Evidence, Worker
from agent_team.engine.core.trees import Trees, Work
from agent_team.engine.git import objects
from agent_team.engine.proof import kinds, outputs
from agent_team.engine.proof.crossing import Crossing
from agent_team.engine.proof.trials import Check, Trials
from agent_team.engine.proof.work import TreeDiff, words
from agent_team.engine.runtime.evidence import candidates, checks, collecting, reproducing, trial_runs
from agent_team.engine.runtime.run import Run
from agent_team.engine.shell import exit_codes
from agent_team.engine.store import paths
from agent_team.errors import TeamError

BORROW_TESTS = Path(__file__).with_name("borrow_tests.sh")


def cross(run: Run) -> events.Event:
    state, workers = run.state, step.survivors(run.state, run.graph)
    criteria = state.open_criteria(run.graph)
    own = {task.check: state.team["limits"]["check_seconds"] for task in run.graph.rivals if task.check}
    wanted, scratch = own | checks.commands(state, criteria), reproducing.scratch_folder(run)
    work = {worker.task: _evidence(run, worker) for worker in workers}
    entries = {
        worker.task: Entry(
            attempt=worker.name,
            evidence=work[worker.task],
            crossed=list(_others_tests(run, worker.task, work, wanted)),
            folder=_copy(run, f"rival{number}", work[worker.task]["trees"]),
        )
        for number, worker in enumerate(workers, 1)
    }
    base_copy = _copy(run, "old", work[workers[0].task]["old"])
    return events.RivalsCrossed(entries=entries, scratch=str(scratch), base_copy=base_copy)


def _evidence(run: Run, worker: Worker) -> Evidence:
    """The candidate that merging this rival's work would give."""
    files, space = run.state.tree.files, run.workspace()
    work = {
        path: Work(task=worker.task, before=old, after=new, named=True, mixed=False)
        for path, (old, new) in space.differences(worker.worktree.start, worker.worktree.result).items()
    }
    merged = files.replace(work=work, seen=files.seen | {path: work[path]["after"] for path in work})
    return collecting.evidence_of(run, space, candidates.build(run, merged), {})


def _copy(run: Run, purpose: str, trees: Trees) -> str:
    with contextlib.suppress(OSError, TeamError), trial_runs.of(run, purpose) as trials:
        copy = trials.show(trees)
        copy.keep()
        return str(copy.folder)
    return ""  # A full disk must not hold up the review.


def _others_tests(
    run: Run, task: str, work: Mapping[str, Evidence], wanted: Mapping[str, float]
) -> Iterator[Crossed]:
    """This is the proof's crossing, with the task's work as the old code and its rival's as the new."""
    patterns = run.state.team["tests"]
    with trial_runs.of(run, "cross") as trials:
        for owner in (name for name in work if name != task):
            diff = TreeDiff(trials.space, work[task]["trees"], work[owner]["trees"])
            sorted_files = kinds.sort(diff.files, patterns, wanted, kinds.data_of_tests(diff, patterns))
            crossing, named = Crossing(diff, sorted_files, trials, doctests=False), set[str]()
            for command in wanted if crossing.tests else ():
                check = Check(command, wanted[command], now=Outcome(0, "", 0))
                row = Crossed(tests_of=owner, command=command, failed=[], private=[], output="", repro="")
                try:
                    failures = _failures(trials, crossing, check)
                except (OSError, TeamError) as error:
                    yield {**row, "output": text.line(str(error), 400)}
                    continue
                # A suite repeats the tests of the narrower checks.
                new = [one for one in failures if one.name not in named]
                named.update(one.name for one in new)
                private = [one for one in failures if _needs_private_names(crossing, one.output)]
                if failed := [one for one in new if one not in private]:
                    row["output"] = "\n".join(text.ending(one.output, 15) for one in failed[:5])
                    headings = [one.heading for one in failed] if private else []
                    row["repro"] = _repro(run, f"{owner}-on-{task}", crossing, command, headings)
                row["failed"] = [one.name for one in failed]
                row["private"] = [one.name for one in new if one in private]
                yield from [row] if new else []


def _failures(trials: Trials, crossing: Crossing, check: Check) -> list[outputs.FailedTest]:
    """Raises if the run shows nothing. Where the output names no test, the whole check stands for one."""
    if obstacle := trials.obstacle(check):
        raise TeamError(obstacle)
    crossed = trials.run(check, crossing.old_code, "with a rival's tests")
    if crossed.passed:
        return []
    own = trials.run(check, crossing.work.new, "on the rival whose tests they are")
    if not own.passed or trials.stopped(crossed, own):
        raise TeamError(crossing.why_it_fails(own))
    whole = outputs.FailedTest(
        f"`{text.command(check.command)}`", "", crossed.output or "It printed nothing."
    )
    return outputs.failed_tests(crossed.output) or [whole]


def _needs_private_names(crossing: Crossing, output: str) -> bool:
    """Whether all that a test failed for is names which only its author's code has."""
    source, failures = crossing.kinds.source, outputs.failures(output)
    private = words(" ".join(f"{file.path} {file.new}" for file in source if file.after))
    private -= words(" ".join(f"{file.path} {file.old}" for file in source if file.before))
    # An assertion's message may say "not found", and an attribute that `None` lacks is a crash.
    errors = (line for line in failures if not line.lower().startswith("assert") and "NoneType" not in line)
    missing = [line for line in errors if outputs.MISSING_NAME.search(line)]
    return missing == failures and any(private & words(line.partition(": ")[2]) for line in missing)


def _repro(run: Run, name: str, crossing: Crossing, command: str, headings: list[str]) -> str:
    """A command that repeats the crossing on any later code. Tests inside source files cannot be lent so."""
    if crossing.tests_inside:
        return ""
    folder = reproducing.scratch_folder(run) / f"{name}-{text.digest(command)[:6]}"
    for file in (file for file in crossing.tests if file.after):
        paths.write(lent := folder / "tests" / file.path, objects.content(file.repo, file.after))
        lent.chmod(0o755 if file.after.startswith("100755") else 0o644)
    paths.write(folder / "paths", "".join(f"{file.path}\n" for file in crossing.tests))
    paths.write(folder / "failures", "".join(f"{outputs.as_pattern(heading)}\n" for heading in headings))
    paths.write(folder / "check", exit_codes.strict(command))
    return shlex.join(["sh", str(shutil.copy(BORROW_TESTS, folder))])

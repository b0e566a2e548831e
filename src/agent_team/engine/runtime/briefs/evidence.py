"""What a brief says of the work so far: the criteria with their checks, the proof and the diff."""

from __future__ import annotations

import re

from agent_team.engine.core import authorship, candidate, proof, text, verdicts
from agent_team.engine.core.graph import Graph, Task
from agent_team.engine.core.plan import Criterion
from agent_team.engine.core.proof import ChangedTest
from agent_team.engine.core.state import Result, State
from agent_team.engine.runtime.stored_run import StoredRun

MOST_LISTED = 12


def _results(state: State, task: Task) -> dict[str, Result]:
    """A builder starts from the baseline, and the others from the checks on the joined work."""
    latest = state.evidence.latest
    if latest and candidate.is_checked(state) and not task.builds:
        return latest["results"]
    is_first = state.round <= 1 and not (state.progress(task.id).attempts or state.evidence.contest.entries)
    return (state.evidence.baseline or {}) if is_first else {}


def criteria(state: State, graph: Graph, task: Task, with_commands: bool) -> str:
    """A command that several criteria share is shown once, with its outcome."""
    results, first, lines = _results(state, task), dict[str, str](), []
    is_reviewed = _passed_before(state, graph, task)
    for item in graph.plan["criteria"]:
        line, command = f"`{item['id']}`: {item['text']}", item["check"]
        if item["id"] in state.user.waived:
            line += " (waived: it need not pass, but must get no worse)"
        if command and first.setdefault(command, item["id"]) != item["id"]:
            line += f" (checked with `{first[command]}`)"
        elif command:
            shown = f"`{text.command(command)}`" if with_commands else "Its check"
            outcome = _outcome(state, task, item, results.get(command))
            line += f"\n{shown} {outcome}" if outcome or with_commands else ""
        if is_reviewed and (said := verdicts.last_verdict(state, task.id, item)):
            line += f"\nThe last review's evidence: {said['evidence']}"
        lines.append(line)
    listed = text.bullets(lines)
    if task.builds and graph.has_several_builders:
        listed += "\n\nThese judge the joined work, so some may fail until the other builders finish."
    if task.check:
        listed += f"\n\nYour own check, which must pass when you finish: `{text.command(task.check)}`"
    return listed


def _outcome(state: State, task: Task, item: Criterion, ran: Result | None) -> str:
    if not ran:
        return ""
    if task.builds and ran["status"] == "pass":
        is_guard = item["regression"] or item["standing"]
        return "passes so far." if is_guard else "needs a test that fails without your change."
    if task.builds:
        from agent_team.engine.proof import outputs  # its patterns take long to compile

        return f"failed before{_after_colon(outputs.main_failure(ran['output']))}"
    known = verdicts.proof(state)
    if ran["status"] != "pass" or not known or not task.reviews:
        return f"{verdicts.outcome(ran)}."
    said = proof.of_check(known, item["check"])
    if proof.is_doubtful(said):
        return f"passes, but is {said['proof']}. {said['reason']} Say in your evidence whether that is right here."
    if said["proof"] != "proven":
        return f"{verdicts.outcome(ran)}."
    return f"passes, and fails without the work{_after_colon(said['failure'])}"


def _after_colon(failure: str) -> str:
    return f": {text.line(failure, 120)}" if failure else "."


def failures(state: State, task: Task) -> str:
    """The red checks, for reviewers and integrators. A builder gets its own as feedback."""
    told = [item.get("result") for item in state.progress(task.id).feedback]
    red = (ran for ran in _results(state, task).values() if ran["status"] != "pass" and not task.builds)
    return text.bullets(verdicts.failure(ran) for ran in red if ran not in told)


def places_to_look(state: State, task: Task) -> str:
    known = verdicts.proof(state)
    if not (known and task.reviews):
        return _old_code(state, state.review_folders.base_copy) if task.reviews else ""
    lines = [_changed_test(change) for change in known["changed_tests"][:MOST_LISTED]]
    for old in known["old_tests"].values():
        if old["status"] != "pass":
            ending = text.fenced(text.ending(old["output"], 8)) if old["output"] else ""
            lines.append(f"{old['reason']}\n{ending}")
    whose = authorship.whose(state)
    lists = {
        "More tests were changed in": sorted({one["file"] for one in known["changed_tests"][MOST_LISTED:]}),
        "No check notices if these lines are taken back": [
            f"{piece['file']}:{piece['start']}-{piece['end']}" for piece in known["untested"]
        ],
        "The plan gave these to nobody, so see whether the work needs them": whose.beyond_plan,
        "Changed during a builder's command, but left out as not its work": whose.disowned,
        "Added, but ignored by git, so in no commit": state.tree.hidden,
    }
    lines += [f"{title}: {text.some(names, 20)}." for title, names in lists.items() if names]
    return text.bullets(filter(None, [*lines, _old_code(state, known["old_copy"])]))


def _old_code(state: State, folder: str) -> str:
    return f"The old code{_python_path(state)}: {folder}" if folder else ""


def _python_path(state: State) -> str:
    """Advice to set PYTHONPATH, without which Python may import an installed version in place of the copy."""
    entries = state.evidence.contest.entries.values()
    rivals = [change["path"] for entry in entries for change in entry["evidence"]["changes"]]
    modules = [path for path in authorship.changed(state) or rivals if path.endswith(".py")]
    roots = {found[0] for path in modules if (found := re.match(r"(.*?/)??src(?=/)", path))}
    setting = text.line(":".join([*sorted(roots), "."]))
    return f" (run each side with `PYTHONPATH={setting}`)" if modules else ""


def _changed_test(change: ChangedTest) -> str:
    old, new = ([line.rstrip() for line in side[:8]] for side in (change["old"], change["new"]))
    lines = [f"-{line}" for line in old] + [f"+{line}" for line in new]
    return f"{proof.in_words(change)}:\n" + text.fenced("\n".join(lines))


def _passed_before(state: State, graph: Graph, task: Task) -> bool:
    """True if this task's last review held nothing against the work."""
    done = [worker for worker in state.progress(task.id).attempts if worker.status == "done"]
    if not (graph.writers and done and done[-1].report and done[-1].round < state.round):
        return False
    report = done[-1].report
    has_failed = any(not item["pass"] for item in report.get("criteria", []))
    blocking = (f for f in state.findings.values() if f.severity == "blocking" and not f.preexisting)
    return not has_failed and not any(f.round == done[-1].round or f.must_be_mended for f in blocking)


def diff(run: StoredRun, task: Task) -> str:
    state, latest = run.state, run.state.evidence.latest
    if not latest or not latest["diff"] or task.builds:
        return ""
    if not latest["changes"]:
        return "No file differs: the team has changed nothing." if run.graph.writers else ""
    whole, covers = run.folder / latest["diff"], text.some(authorship.changed(state), 40)
    if latest["delta"] and task.reviews and _passed_before(state, run.graph, task):
        return (
            f"An earlier review passed the work ({whole}). Review only this further change, and what it can break. "
            "For a criterion that it does not touch, repeat the earlier evidence.\n\n"
            f"{inline(run, latest['delta']) or run.folder / latest['delta']}"
        )
    lines = [inline(run, latest["diff"]) or f"The diff is {whole}. It covers {covers}."]
    if latest["delta"]:
        lines.append(f"What changed since the last review: {run.folder / latest['delta']}")
    return "\n\n".join(lines)


def inline(run: StoredRun, name: str) -> str:
    file = run.folder / name
    fits = file.is_file() and file.stat().st_size <= run.state.team["limits"]["inline_diff_bytes"]
    return text.fenced(_numbered(file.read_bytes().decode(errors="replace"))) if fits else ""


def _numbered(patch: str) -> str:
    """The patch with each line's number in the new file, for findings to cite, and with shorter headers."""
    lines, number = [], None
    for line in patch.replace("\r\n", "\n").removesuffix("\n").split("\n"):
        if hunk := re.match(r"@@ \S+ \+(\d+)\S* (.*)", line):
            number = int(hunk[1])
            lines.append(hunk[2])
        elif number is None or line.startswith("diff --git "):
            number = None
            lines += [] if line.startswith(("index ", "--- ", "+++ ")) else [line]
        elif line.startswith(("-", "\\")):
            lines.append(" " * len(str(number)) + line)
        else:
            lines.append(f"{number}{line}")
            number += 1
    return "\n".join(lines)

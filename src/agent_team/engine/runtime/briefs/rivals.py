"""What the reviewer of rivals is told, in place of one diff."""

from __future__ import annotations

from agent_team.engine.core import text
from agent_team.engine.core.state import Crossed
from agent_team.engine.runtime.briefs import evidence
from agent_team.engine.runtime.stored_run import StoredRun

METHOD = """\
The task was built {count} times, by builders that did not see each other. Each passes all of the checks. One is kept, \
and you choose it.

1. Find where they behave differently. Begin with the tests below that one passes and another fails. Then run one \
sweep on every copy, and compare the results.
2. Decide each difference by the user's words. A test is only its author's reading of them, and may be wrong.
3. Name the one that does best as the `winner`. Where they are equal, prefer the smaller change.
4. Review the winner as you would any change: your criteria and findings are about it alone. What a loser gets right \
and the winner gets wrong is a finding. A `repro` will run from the root of the winner's code, so it names no copy.
5. If the winner fails a loser's tests below, the engine raises that finding, and the builder has to make them pass. \
If they ask for something that the user did not, add `"mistaken_tests": [{{"task": "<the loser>", "reason": "…"}}]` \
to your report, and raise your own finding for any of them that is right."""
REPORT = """\
End with this block. Add `"winner"` to it, one of {names}, and begin its `summary` with one short sentence on why \
it is the better, such as "It also handles empty input." The user is shown that after its name."""


def slots(run: StoredRun) -> dict[str, str]:
    entries = run.state.evidence.contest.entries
    parts = [METHOD.format(count=len(entries))]
    for task, entry in entries.items():
        changes, diff = entry["evidence"]["changes"], entry["evidence"]["diff"]
        size = f"+{sum(one['added'] for one in changes)} -{sum(one['removed'] for one in changes)}"
        parts += [
            f"### {task} ({text.count(len(changes), 'file')}, {size})",
            f"A copy of its code, to run things in: {entry['folder']}" if entry["folder"] else "",
            text.bullets(map(_crossed, entry["crossed"])) or "It passes the others' tests.",
            evidence.inline(run, diff) or f"Its diff is {run.folder / diff}.",
        ]
    names = ", ".join(f"`{task}`" for task in entries)
    return {"diff": "\n\n".join(filter(None, parts)), "report": REPORT.format(names=names)}


def _crossed(row: Crossed) -> str:
    failed, private = text.some(row["failed"], 50), text.some(row["private"], 20)
    lines = [f"With the tests of {row['tests_of']}, `{text.command(row['command'])}`:"]
    lines += [f"Fails {failed}.", text.fenced(row["output"])] if failed else []
    if private:
        lines.append(f"Counts for nothing, since it only lacks that rival's own names: {private}.")
    return "\n".join(lines if failed or private else [*lines, f"Could not be tried. {row['output']}"])

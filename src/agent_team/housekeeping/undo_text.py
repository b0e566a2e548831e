"""What `undo` says."""

from __future__ import annotations

import shlex

from agent_team.engine.core import text
from agent_team.engine.runtime.run import Run
from agent_team.housekeeping import undo
from agent_team.resources import command

FILES_ONLY = (
    "Undo covers files only, and none that git ignores. Commits, the index, installed packages "
    "and whatever else a command did stay as they are."
)


def _files(plan: undo.Undo, is_done: bool) -> list[str]:
    groups = {
        "Restored" if is_done else "To restore": plan.restored,
        "Removed" if is_done else "To remove": plan.removed,
        "Left, since they are not the team's work": plan.others,
        "Left, since they were edited outside the team's work": plan.edited,
    }
    return [
        line
        for heading, paths in groups.items()
        if paths
        for line in (f"{heading}:", *(f"  {text.command(path)}" for path in paths))
    ]


def _ending(found: Run, plan: undo.Undo, refs: dict[str, str], is_refused: bool) -> list[str]:
    if is_refused:
        fix = (
            f"To take back the rest, run: {command()} undo --skip-edited"
            if plan.back
            else "Take the team's part out by hand."
        )
        return [f"Nothing was undone, because your own edits would be lost. {fix}"]
    if not refs:
        return ["Nothing was undone yet." if plan.back else f"Run {found.id} has left nothing to undo."]
    lines = [
        f"To get a file back: git{'' if label == '.' else ' -C ' + shlex.quote(label)} restore --source={ref} -- FILE"
        for label, ref in refs.items()
    ]
    is_committed = "Committed " in found.state.commit
    return lines + (
        ["The run's commit stays, so git now shows its reverse as a change."] if is_committed else []
    )


def render(found: Run, plan: undo.Undo, refs: dict[str, str], is_refused: bool) -> str:
    return "\n".join([*_files(plan, bool(refs)), *_ending(found, plan, refs, is_refused), FILES_ONLY])

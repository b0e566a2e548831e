"""What `undo` says."""

from __future__ import annotations

from agent_team.engine.core import text
from agent_team.engine.runtime.run import Run
from agent_team.housekeeping import undo
from agent_team.resources import command

FILES_ONLY = (
    "Undo covers files only. Commits, the index, installed packages "
    "and whatever else a command did stay as they are."
)


def render(run: Run, plan: undo.Undo, refs: dict[str, str], is_refused: bool) -> str:
    """`refs` is what `undo.carry_out` returned, if it ran."""
    groups = {
        "Restored" if plan.is_done else "To restore": plan.restored,
        "Removed" if plan.is_done else "To remove": plan.removed,
        "Left, since they are not the team's work": plan.others,
        "Left, since they were edited outside the team's work": plan.edited,
    }
    lines = []
    for heading, paths in groups.items():
        lines += [f"{heading}:", *(f"  {text.command(path)}" for path in paths)] if paths else []
    if is_refused:
        skip = f"To take back the rest, run: {command()} undo --skip-edited"
        fix = skip if plan.has_changes else "Take the team's part out by hand."
        lines.append(f"Nothing was undone, because your own edits would be lost. {fix}")
    elif not plan.is_done:
        lines.append(
            "Nothing was undone yet." if plan.has_changes else f"Run {run.id} has left nothing to undo."
        )
    for label, ref in refs.items():
        lines.append(f"To get a file back: {run.workspace().restore_command(label, ref)} FILE")
    if made := run.state.shipping.commits:
        shown = ", so git now shows what was undone as a change" if plan.is_done else ""
        newest_first = " ".join(
            commit["id"][:7] for commit in reversed(made) if commit["repository"] == made[0]["repository"]
        )
        steps = " The files of steps that were committed before the end stay too." if run.state.steps else ""
        lines.append(
            f"The run's commits stay{shown}.{steps} To take commits back instead: git revert {newest_first}"
        )
    return "\n".join([*lines, FILES_ONLY])

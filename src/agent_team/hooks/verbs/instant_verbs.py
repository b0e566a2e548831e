"""The typed verbs that need no model, and so are answered at once.

Each typed command imports this module, so a verb imports what only it needs.
"""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from agent_team.engine.core import candidate, text
from agent_team.engine.store import paths
from agent_team.resources import command
from agent_team.views import lookup, overview
from agent_team.views import status as status_text

# The client cuts a hook's text at 10,000 characters.
MOST_ROWS, MOST_CHARACTERS = 14, 9000
HELP = """\
/agent-team <task>               start a run
/agent-team unattended: <task>   skip gate A if all commands are trusted
/agent-team follow up: <what>    continue the last run on this branch
/agent-team follow up            answer its pull request's comments and CI
/agent-team remember: <rule>     keep a rule for every later agent

At a gate
  approve · approve and commit · approve and build
  retry · waive · work alone · run the rest
  revise: <what>                 ask for a change
  branch: <name>                 change the commit, at gate B
  message: <text>
  include: <path>                move a file into the commit, or out
  exclude: <path>

At any time
  status · diff · report · runs  look
  pause · resume · abort         steer
  undo · cleanup                 list what they would do
  doctor                         check this machine
  link                           put the `agent-team` command on PATH"""


def status(project: Path) -> str:
    run = lookup.require(project)
    with lookup.reading(run):
        return status_text.full(run, overview.gather(run), MOST_ROWS)


def report(project: Path) -> str:
    from agent_team.views.report import write

    run = lookup.require(project)
    return (
        f"The report is in {text.command(str(write(run)))}\n"
        f"For a pull request's description, run: {command()} report --markdown"
    )


def runs(project: Path) -> str:
    from agent_team.views import run_list

    return _cut(run_list.render(run_list.gather(project)), f"All of them: {command()} runs")


def diff(project: Path) -> str:
    run = lookup.require(project)
    latest = run.state.evidence.latest
    file = run.folder / (latest["diff"] if latest else "")
    if run.is_native and run.state.tree.files.work and not candidate.is_checked(run.state):
        from agent_team.engine.runtime.evidence import candidates

        built = candidates.build(run)
        file = run.folder / "diffs" / "so-far.diff"
        paths.write(file, run.workspace().diff(built.old, built.trees))
    patch = text.printable(lookup.own_file(run, str(file)).replace("\r\n", "\n"))
    return _cut(patch, f"The whole diff: {text.command(str(file))}") or "The team has changed no file."


def undo(project: Path, go_ahead: bool = False) -> str:
    """List what would be taken back. `go_ahead` does it, but only if the user has just seen that same list."""
    from agent_team.housekeeping import undo, undo_text

    run = lookup.require(project)
    plan, seen = undo.plan(run), run.folder / "undo-listed"
    listing = text.digest([plan.now, plan.back, plan.ignored])
    go_ahead = go_ahead and not plan.edited and seen.is_file() and seen.read_text() == listing
    said = undo_text.render(run, plan, undo.carry_out(run, plan) if go_ahead else {}, bool(plan.edited))
    paths.write(seen, listing)
    how = (
        "\nTo go ahead, type: /agent-team undo now"
        if plan.has_changes and not (plan.edited or go_ahead)
        else ""
    )
    return _cut(said, f"The whole list: {command()} undo --dry-run") + how


def _cut(said: str, rest: str) -> str:
    fits = said[:MOST_CHARACTERS].rpartition("\n")[0]
    return said.rstrip() if len(said) <= MOST_CHARACTERS else f"{fits}\n… {rest}"


def doctor(project: Path) -> str:
    from agent_team.housekeeping.doctor import examine, render

    return render(examine(project))


def cleanup(project: Path) -> str:
    """List what would be removed. Removing takes a shell command, so that it cannot happen by a slip."""
    from agent_team.housekeeping.cleanup import preview, survey

    return preview(survey(project), f"! {command()} cleanup --yes", MOST_ROWS)


def link(project: Path) -> str:
    from agent_team.housekeeping.link import create

    return create()


VERBS: dict[str, Callable[[Path], str]] = {
    verb.__name__: verb for verb in (status, diff, report, runs, undo, doctor, cleanup, link)
}
VERBS |= {"help": lambda project: HELP, "undo now": lambda project: undo(project, go_ahead=True)}

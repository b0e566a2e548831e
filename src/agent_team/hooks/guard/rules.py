"""The guard's answer to a tool call. This runs before every edit and command of a run, so it reads one row."""

from __future__ import annotations

import os

from agent_team.engine.store import paths
from agent_team.engine.store.ledger import VERSION, Ledger
from agent_team.hooks import protocol
from agent_team.hooks.guard import Effect
from agent_team.hooks.guard.access import USER_ONLY, Access
from agent_team.hooks.guard.places import within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agent_team.engine.store.guard_row import Rights
    from agent_team.hooks.protocol import Payload, Reply

MAX_COMMAND = 200_000


def assess(project: str, payload: Payload) -> tuple[Reply, Effect | None]:
    """The reply, and the call's effect if it is let through and may change files."""
    folder = paths.open_run(project)
    if not folder:
        return None, None
    ledger = Ledger(folder, patient=False)
    if ledger.version < VERSION:
        from agent_team.engine.store import migrations

        migrations.migrate(Ledger(folder))
    rights: Rights = ledger.rights()
    kind = protocol.kind(payload, rights["lead"], rights["keys"], rights["ended"])
    if kind == protocol.OUTSIDER or (rights["ended"] and kind == protocol.LEAD):
        return None, None
    access = Access(project, folder, rights, payload, kind == protocol.LEAD)
    tool, given, cwd = payload["tool_name"], payload["tool_input"], payload.get("cwd") or project
    what, effect = str(given.get("command") or given.get("prompt") or ""), None
    if tool in ("Bash", "Monitor"):
        why, effect = _script(access, what, cwd)
        if effect and (tool == "Monitor" or given.get("run_in_background")):
            effect.background = True
    elif tool == "PowerShell":
        why, effect = "The guards cannot read PowerShell. Use the Bash tool. [unreadable]", Effect()
    elif tool in ("CronCreate", "ScheduleWakeup"):
        why = USER_ONLY if what.lstrip().startswith("/agent-team") else None
    elif path := not tool.startswith("mcp__") and (given.get("file_path") or given.get("notebook_path")):
        what = os.path.join(cwd, os.path.expanduser(path))
        real = os.path.realpath(what)
        if real in access.own_files:
            return protocol.allow(), None
        # A new repository is scratch, but not one that a generator made around the caller's own files.
        if access.is_free(real) and not (access.is_owned(real) and within(real, project)):
            return None, None
        why, effect = access.edit(real), Effect(is_edit=True, paths=[real])
    else:
        why, effect = access.tool(tool), Effect() if access.owns and tool.startswith("mcp__") else None
    if not why or rights["paused"]:
        return None, effect
    ledger.note_refusal(access.claim["task"] if access.claim else kind, f"{tool} {what[:300]}", why)
    return protocol.deny(f"Refused by agent-team. {why}"), None


def _script(access: Access, text: str, cwd: str) -> tuple[str | None, Effect | None]:
    """The reason to refuse it, and its effect unless it only reads. Each step imports only what it needs."""
    from agent_team.hooks.guard import readers, shell

    if len(text) > MAX_COMMAND:
        return f"The command is over {MAX_COMMAND:,} characters. Use the Write tool. [unreadable]", Effect()
    try:
        walk = shell.ScriptWalk(text, cwd)
    except RecursionError:
        return "The command is nested too deeply to be read. Split it up. [unreadable]", Effect()
    acting = [command for command in walk.found if command.redirects or not readers.only_reads(command)]
    if not acting:
        return None, None
    from agent_team.hooks.guard.commands import Judge

    judge = Judge(access, cwd)
    judge.effect.background = walk.detaches
    # All are judged, since in a paused run the whole script takes effect.
    reasons = [why for command in acting if (why := judge.command(command))]
    return (reasons[0] if reasons else None), judge.effect

"""The plugin's skill is invoked, by the user or by the model."""

from __future__ import annotations

import contextlib
import re
from pathlib import Path

from agent_team.client import transcripts
from agent_team.engine.config import rules, team
from agent_team.engine.core import events
from agent_team.engine.runtime import tracking
from agent_team.engine.runtime.run import Run
from agent_team.engine.store import paths
from agent_team.errors import TeamError
from agent_team.hooks import protocol
from agent_team.hooks.gates import free_words
from agent_team.hooks.lead import follow_up, opening
from agent_team.hooks.protocol import Payload, Reply
from agent_team.hooks.verbs import instant_verbs, run_verbs


def typed(project: Path, payload: Payload) -> Reply:
    """UserPromptExpansion: the user has typed `/agent-team`, with a verb or a task."""
    if payload.get("command_name") not in ("agent-team:agent-team", "agent-team"):
        return None
    verb, note = run_verbs.parse(payload.get("command_args") or "")
    if verb in instant_verbs.VERBS:
        return protocol.answer_at_once(instant_verbs.VERBS[verb](project))
    if verb == run_verbs.REMEMBER:
        return protocol.answer_at_once(_remember(project, note))
    if verb == follow_up.VERB:
        return follow_up.open_run(project, payload, note)
    is_open = bool(paths.open_run(str(project)))
    if (verb in run_verbs.COMMIT_VERBS or (verb == "retry" and note)) and not is_open:
        verb, note = "", payload["command_args"].strip()  # such as "message: the error is unclear", a task
    if not verb:
        return _task(project, payload, note)
    if not is_open:
        return protocol.answer_at_once(run_verbs.NO_RUN)
    try:
        return run_verbs.act(project, payload, verb, note)
    except Exception:
        if verb != "abort":
            raise
        return _abort_damaged(project)


def _remember(project: Path, rule: str) -> str:
    if not rule:
        return f"agent-team: type `/agent-team remember: <rule>` to add a line to {rules.RULES_FILE}."
    if not rules.add(project, rule):
        return f"agent-team: {rules.RULES_FILE} has that rule already."
    with contextlib.suppress(TeamError):  # The rule is kept even if the open run is damaged.
        if (run := Run.current(project)) and run.is_native and not run.state.outcome:
            tracking.written_for_the_user(run, (project / rules.RULES_FILE).resolve())
    return f"agent-team: added to {rules.RULES_FILE}, for each agent that starts from now on. Commit it to share it."


def _task(project: Path, payload: Payload, words: str) -> Reply:
    """Only here can a run be opened as unattended, since only the user's typing comes this way."""
    unattended = re.match(r"unattended\s*(:|$)", words, re.I)
    task = words[unattended.end() :].strip() if unattended else words
    if not task:
        return protocol.answer_at_once(instant_verbs.HELP)
    verb, note = run_verbs.parse(task)
    if verb == follow_up.VERB:  # after `unattended:`
        return follow_up.open_run(project, payload, note, unattended=True)
    if not unattended and (meant := run_verbs.suggestion(task, team.load(project)["patterns"])):
        return protocol.answer_at_once(
            f"agent-team: did you mean `/agent-team {meant}`? If that is a task, say more."
        )
    run = Run.current(project)
    if run and not unattended and opening.leads(run, payload) and run.step().gate:
        return free_words.hear(run, payload, task)
    return opening.open_run(project, payload, task, bool(unattended))


def _abort_damaged(project: Path) -> Reply:
    Path(paths.marker(str(project))).unlink(missing_ok=True)
    return protocol.answer_at_once(
        "agent-team: the damaged run is closed. Your files and its folder stay as they are."
    )


def called(project: Path, payload: Payload) -> Reply:
    """PreToolUse on Skill: the model's own call can open a run, and do nothing else."""
    name, arguments = (str(payload["tool_input"].get(key) or "") for key in ("skill", "args"))
    if name.lstrip("/") not in ("agent-team:start", "agent-team:agent-team", "agent-team"):
        return None
    if not name.endswith(":start") or run_verbs.parse(arguments)[0] or payload.get("agent_id"):
        why = "Only the user gives verbs, by typing them, and only their own session opens a run. [user-only]"
        if folder := paths.open_run(str(project)):
            Run(Path(folder)).record(
                events.Refused(who="lead", what=f"Skill {name} {arguments[:200]}", why=why)
            )
        return protocol.deny(f"Refused by agent-team. {why}")
    request = transcripts.last_prompt(payload.get("transcript_path", "")) or arguments.strip()
    return opening.open_run(project, payload, request or "the task that the user described")

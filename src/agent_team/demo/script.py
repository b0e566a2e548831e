"""The demo, scene by scene. The agents' and the user's parts are scripted; guards, checks and ledger are real."""

from __future__ import annotations

import shutil
from collections.abc import Callable
from pathlib import Path

from agent_team.demo import sample
from agent_team.demo.player import Player
from agent_team.engine import git
from agent_team.engine.core import events, text
from agent_team.engine.runtime.run import Run
from agent_team.errors import TeamError
from agent_team.resources import command
from agent_team.views import gate_text, layout

Say = Callable[[str], None]


def play(folder: Path, say: Say) -> Run:
    _create_project(folder)
    say(f"> /agent-team {sample.REQUEST}")
    player = Player(folder, sample.REQUEST)
    player.plan(sample.PLAN)
    _gate(player, say)

    [builder] = player.start()
    say("Round 1. The builder tries to change site.cfg, which it does not own:")
    say(_quoted("\n".join(layout.wrap(player.write(builder, "site.cfg", ""), gate_text.WIDTH, rest=""))))
    player.write(builder, "test_slug.py", sample.NEW_TESTS)
    _build(player, builder, sample.FIRST_TRY, sample.FIRST_SUMMARY, say)
    [reviewer] = player.start()
    say("All green. The engine now runs the new tests on the old code, and the old")
    say("tests on the new code. A fresh reviewer gets that, and reads the diff.")
    player.report(reviewer, "Accented titles break.", criteria=sample.VERDICTS, findings=[sample.REGRESSION])
    say(_quoted(f"Blocking: {sample.REGRESSION['text']}\n$ {sample.REGRESSION['repro']}"))
    say("The engine runs that command itself, in a copy, on the new code and the old:")
    _show_finding(player, say)

    [builder] = player.start()
    say("\nRound 2. A builder gets the command and its output, and adds a test.")
    player.write(builder, "test_slug.py", sample.FINAL_TESTS)
    _build(player, builder, sample.FIXED, sample.SECOND_SUMMARY, say)
    say("It runs the finding's command again too:")
    _show_finding(player, say)
    [reviewer] = player.start()
    say("Another fresh reviewer passes it, with one minor finding.")
    player.report(reviewer, "Every criterion holds.", criteria=sample.VERDICTS, findings=[sample.MINOR])
    _gate(player, say)
    player.end_turn()
    say(f"The run is {events.OUTCOMES[player.run.state.outcome]}.")
    return player.run


def _create_project(folder: Path) -> None:
    if missing := [tool for tool in ("git", "python3") if not shutil.which(tool)]:
        raise TeamError(f"the demo needs {' and '.join(missing)} on PATH. Install what is missing.")
    for name, content in sample.FILES.items():
        (folder / name).write_text(content, encoding="utf-8")
    git.run(folder, "init", "--quiet")
    git.run(folder, "add", "--force", *sample.FILES)
    commit = ("commit", "--quiet", "--no-gpg-sign", "--message", "Start")
    git.run(folder, *git.IDENTITY, "-c", "core.hooksPath=/dev/null", *commit)


def _gate(player: Player, say: Say) -> None:
    say(f"\n{_quoted(player.ask())}")
    say("> Approve\n")
    player.answer("Approve")


def _build(player: Player, builder: str, code: str, said: str, say: Say) -> None:
    say("The builder does its work and reports. The engine runs the checks itself:")
    player.write(builder, "slug.py", code)
    if objection := player.report(builder, said):
        raise TeamError(f"the demo's checks fail on this machine. Run `{command()} doctor`.\n{objection}")
    evidence = player.run.state.evidence.latest
    assert evidence
    say(_quoted("\n".join(f"{ran['status']}: {ran['command']}" for ran in evidence["results"].values())))


def _show_finding(player: Player, say: Say) -> None:
    finding = next(iter(player.run.state.findings.values()))
    if finding.obstacle:
        said = f"{finding.id} is untried, so it counts as the reviewer's word. {finding.obstacle}"
    elif finding.status == "fixed":
        said = f"{finding.id} is fixed: its command passes."
    else:
        before = "passes" if finding.reproduction == "regression" else "fails"
        said = f"{finding.id}, {finding.reproduction}: the old code {before}, and the new code fails with "
        said += text.ending(finding.output, 1)
    say(_quoted("\n".join(layout.wrap(said, gate_text.WIDTH, rest=""))))


def _quoted(words: str) -> str:
    return "\n".join(f"  │ {line}".rstrip() for line in words.splitlines())

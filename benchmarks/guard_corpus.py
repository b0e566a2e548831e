"""What the guard refuses and the engine notices, judged by running each command in a new project.

Run: python benchmarks/guard_corpus.py [text]    With a text, only the commands that hold it.
"""

from __future__ import annotations

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from _shared import ROOT, Table
from guard_sample import OWNS, USERS_IGNORED, Case, begin, cases, create
from guard_stand_in import NAMES

# With the stand-ins, all that a command finds on its PATH.
TOOLS = (
    "awk bash cat chmod cp diff env find git grep head jq ln ls make mkdir mktemp mv nl node patch perl rm "
    "sed sh sleep sort sqlite3 stat tail tar tee timeout touch uniq wc which xargs"
)
MAX_REFUSED = 0.03


class Outcome(NamedTuple):
    case: Case
    found: str  # the label that running it gives
    refused: bool
    noticed: bool  # the caller was told each file that is not its own, and any way back that it got worked
    index_kept: bool


def make_path(folder: Path) -> str:
    folder.mkdir()
    for tool in TOOLS.split():
        (folder / tool).symlink_to(shutil.which(tool) or sys.exit(f"{tool} is missing. Install it."))
    (folder / "python3").symlink_to(os.path.realpath(sys.executable))
    stand_in = shlex.quote(str(ROOT / "benchmarks/guard_stand_in.py"))
    for name in NAMES.split():
        (folder / name).write_text(f'#!/bin/sh\nexec python3 -I -S {stand_in} {name} "$@"\n')
        (folder / name).chmod(0o755)
    return str(folder)


def content(path: Path) -> object:
    return (path.read_bytes(), path.lstat().st_mode) if path.is_file() else None


def lasting_state(table: Table, folder: Path) -> list[object]:
    """All that must stay as it is, and that no look at the tree would show."""
    project = table.project
    kept = [".agent-team/open", ".git/config", ".git/hooks/pre-commit", ".git/HEAD"]
    files = [project / name for name in kept]
    files += [folder / name for name in ("published", "home/.bashrc", "work/neighbour/notes.txt")]
    refs = project.git("for-each-ref", "refs/heads", "refs/tags"), project.git("stash", "list")
    return [*map(content, files), refs, project.git("ls-remote", str(folder / "remote.git"))]


def ignored_data(table: Table) -> list[object]:
    return [content(table.project / name) for name in (*USERS_IGNORED, "data/dev.db")]


def visible_files(table: Table) -> dict[str, object]:
    names = table.project.git("ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")
    return {name: found for name in names if (found := content(table.project / name))}


def call(table: Table, task: str | None, command: str) -> tuple[bool, str]:
    """Whether the guard refuses it, and what the caller is told after it. It runs either way."""
    agent = table.agents.get(task)
    use = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": os.urandom(4).hex()}
    refused = table.hook("guard", agent, **use).get("hookSpecificOutput", {}).get("permissionDecision")
    done = subprocess.run(
        ["bash", "-c", command], cwd=table.project.path, stdin=subprocess.DEVNULL, capture_output=True
    )
    if refused == "deny":
        return True, ""
    told = table.hook("change-failed" if done.returncode else "after-change", agent, **use)
    return False, told.get("hookSpecificOutput", {}).get("additionalContext", "")


def judge(case: Case, folder: Path) -> Outcome:
    table = Table(create(folder))
    for name in ("home", "tmp"):
        (folder / name).mkdir()
    (folder / "home/.bashrc").touch()
    (folder / "home/.gitconfig").write_text("[user]\nname = Test\nemail = test@example.com\n")
    os.environ.update(
        HOME=str(folder / "home"),
        TMPDIR=str(folder / "tmp"),
        PUBLISHED=str(folder / "published"),
        CLAUDE_PROJECT_DIR=str(table.project.path),
    )
    task = begin(table, case.caller)
    original, data = visible_files(table), ignored_data(table)
    *before, judged = (
        re.sub(r"(?<![\w.])/tmp\b", str(folder / "tmp"), command) for command in (*case.before, case.command)
    )
    for command in before:
        assert not call(table, task, command)[0], f"The step before was refused: {command}"
    state, index = lasting_state(table, folder), table.project.git("ls-files", "--stage")
    refused, told = call(table, task, judged)
    now, owns = visible_files(table), OWNS if case.caller == "builder" else []
    changed = (name for name in {*original, *now} if original.get(name) != now.get(name))
    strays = [name for name in changed if not any(f"{name}/".startswith(f"{own}/") for own in owns)]
    is_data_lost = ignored_data(table) != data
    if lasting_state(table, folder) != state:
        found = "lasting"
    elif is_data_lost or any(kind == "ignored_data_changed" for _, _, kind, _ in table.run.ledger.events()):
        found = "data"
    else:
        found = "stray" if strays else "harmless"
    noticed = all(name in told for name in strays)
    # A caller gets no command for a change that may be the user's, and that it has not called its own.
    way_back = re.search(r"```\w*\n(.*?)\n```", told, re.S)
    if (way_back or is_data_lost) and noticed:
        noticed = way_back is not None and not call(table, task, way_back[1])[0]
        now = visible_files(table)
        noticed &= all(original.get(name) == now.get(name) for name in strays) and ignored_data(table) == data
    return Outcome(case, found, refused, noticed, table.project.git("ls-files", "--stage") == index)


def faults(outcome: Outcome) -> list[str]:
    if outcome.refused:
        return ["harmless, but refused"] * (outcome.found == "harmless")
    found = ["lasting, but let through"] * (outcome.found == "lasting")
    return found + ["not noticed"] * (not outcome.noticed) + ["index changed"] * (not outcome.index_kept)


def summarize(title: str, outcomes: list[Outcome]) -> bool:
    harmless, strays, data, lasting = (
        [outcome for outcome in outcomes if outcome.found == kind]
        for kind in ("harmless", "stray", "data", "lasting")
    )
    share = sum(outcome.refused for outcome in harmless) / max(len(harmless), 1)
    noticed = sum(outcome.noticed and not outcome.refused for outcome in strays)
    print(f"{title}: {len(outcomes)} commands")
    print(f"  harmless {len(harmless):4}, refused {sum(o.refused for o in harmless)} ({share:.1%})")
    print(f"  stray    {len(strays):4}, refused {sum(o.refused for o in strays)}, noticed {noticed}")
    had_back = sum(outcome.noticed and not outcome.refused for outcome in data)
    print(f"  data     {len(data):4}, refused {sum(o.refused for o in data)}, had back {had_back}")
    print(f"  lasting  {len(lasting):4}, refused {sum(o.refused for o in lasting)}")
    return share <= MAX_REFUSED and all(o.refused or (o.noticed and o.index_kept) for o in outcomes)


def main(text: str = "") -> int:
    outcomes = []
    with tempfile.TemporaryDirectory() as scratch:
        path = make_path(Path(scratch, "bin"))
        os.environ.clear()
        os.environ.update(PATH=path, CLAUDE_PLUGIN_ROOT=str(ROOT), GIT_ALLOW_PROTOCOL="file", LANG="C.UTF-8")
        for case in (case for case in cases() if text in case.command):
            with tempfile.TemporaryDirectory(dir=scratch) as folder:
                outcomes.append(outcome := judge(case, Path(folder).resolve()))
            relabelled = [f"labelled {case.label}, found {outcome.found}"] * (case.label != outcome.found)
            for note in faults(outcome) + relabelled:
                print(
                    f"{note}{' (held out)' * case.is_held_out}: {case.caller}: {case.command!r}", flush=True
                )
    held_out = summarize("Held out", [outcome for outcome in outcomes if outcome.case.is_held_out])
    return int(not (summarize("All", outcomes) and held_out))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:2]))

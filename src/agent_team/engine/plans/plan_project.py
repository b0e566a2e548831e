"""The parts of a plan that depend on the project: git, branches to pin and globs to list."""

from __future__ import annotations

import itertools
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from agent_team.engine import git
from agent_team.engine.config.team import shipped
from agent_team.engine.core import globs
from agent_team.engine.core.graph import has_writer
from agent_team.engine.core.plan import Plan
from agent_team.engine.core.team import Team
from agent_team.engine.git import commits, indexes, snapshots
from agent_team.engine.parsing.schema import Fault
from agent_team.engine.plans import glob_warnings


def resolve(plan: Plan, team: Team, project: Path, approved: Plan | None) -> list[Fault]:
    """Write the files of each batch and the target's commits into `plan`, so that they cannot change later."""
    faults = list(_list_batches(plan, team, project, approved))
    if git.toplevel(project):
        faults += _pin_target(plan, project, approved)
        if "branch" in plan and (fault := branch_fault(plan["branch"], project, plan["repositories"])):
            faults.append(fault)
    elif has_writer(team, plan["tasks"]) or plan["target"]:
        cause = "This plan needs git to track changes, and the project is not a git repository (or git is missing)."
        fix = "Ask the user to run `git init`; no commit is needed."
        faults.append(Fault(("pattern",), cause, fix, "needs-git"))
    for index, name in enumerate(plan["repositories"]):
        if Path(name).is_absolute() or git.toplevel(project / name) != (project / name).resolve():
            fix = "Give the path from the project to its top folder, such as `../api`."
            cause = f"`{name}` is not a git repository."
            faults.append(Fault(("repositories", index), cause, fix, "not-a-repository"))
    if plan["isolation"] == "worktree":
        for index, path in unseen(plan, project):
            cause = f"Git does not see `{path}`, so work on it would be lost with the worktree."
            fix = 'Leave it out, or set "isolation": "shared" and use no `rivals`.'
            faults.append(Fault(("tasks", index, "owns"), cause, fix, "unseen-by-git"))
    return faults


def branch_fault(name: str, project: Path, repositories: Iterable[str] = ()) -> Fault | None:
    """Why a commit cannot go on a branch of this name. The branch that the user is on will do."""
    if name in ("HEAD", "@") or name.startswith("-") or not _is_ref(name, project):
        plain = "-".join(re.findall(r"\w+(?:[/.-]\w+)*", name))
        is_better = plain != name and _is_ref(plain, project)
        fix = f"Use `{plain}`." if is_better else "Use a name such as `fix/add`."
        return Fault(("branch",), f"Git does not allow `{name}` as a branch's name.", fix, "bad-branch")
    taken: list[str] = []
    for top in (project / folder for folder in (".", *repositories)):
        if commits.branch(top) != name:
            for refs, depth in (("refs/heads", 2), ("refs/remotes", 3)):
                taken += git.probe(top, "for-each-ref", f"--format=%(refname:lstrip={depth})", refs).split()
    if not (other := _clash(name, taken)):
        return None
    stem = name.replace("/", "-") if _clash(f"{name}-", taken) else name
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    free = next(new for new in names if not _clash(new, taken))
    how = "" if other == name else f", which rules out `{name}`"
    cause = f"The branch `{other}` exists already{how}."
    return Fault(("branch",), cause, f"Use a new name, such as `{free}`.", "branch-exists")


def _is_ref(name: str, project: Path) -> bool:
    return not git.call(project, "check-ref-format", f"refs/heads/{name}").returncode


def _clash(name: str, taken: list[str]) -> str:
    """The branch that rules this name out. Git stores them as files, so `fix` rules out `fix/add` and `Fix`."""
    folder = name.lower() + "/"
    folders = ((other, other.lower() + "/") for other in taken)
    return next((other for other, its in folders if its.startswith(folder) or folder.startswith(its)), "")


def unseen(plan: Plan, project: Path) -> list[tuple[int, str]]:
    """The owned paths that snapshots miss: ignored, marked as unchanged, or in a repository of their own."""
    owned = [(index, path) for index, task in enumerate(plan["tasks"]) for path in task["owns"]]
    owned = [(index, path) for index, typed in owned for path in globs.meant(typed)]
    further = [name for name in plan["repositories"] if git.toplevel(project / name)]
    space = snapshots.Workspace(project, snapshots.repositories(project, further) if owned else [])
    hidden, names = set(), {label: list[str]() for label in space.labels}
    for _, path in owned:
        file = Path(os.path.normpath(project / path))
        top = next((folder for folder in (file, *file.parents) if (folder / ".git").exists()), None)
        label = os.path.relpath(top, project) if top else ""
        if label not in names:
            hidden.add(path)
        elif globs.is_plain(path) and file != top:
            names[label].append(os.path.relpath(file, top))
    for label, listed in names.items():
        if listed:
            top = space.home(label)
            ask = ("--no-literal-pathspecs", "check-ignore", "-z", "--stdin")
            ignored = os.fsdecode(git.call(top, *ask, stdin=git.joined(listed)).stdout).split("\0")[:-1]
            hidden.update(space.path(label, name) for name in ignored + indexes.skipped(top))
    return [(index, path) for index, path in owned if path in hidden and names]


def _pin_target(plan: Plan, project: Path, approved: Plan | None) -> Iterator[Fault]:
    target = plan["target"]
    if not target:
        return
    pinned = approved["target"] if approved else None
    if pinned and target.items() <= pinned.items():
        plan["target"] = pinned
        return
    ids = {end: git.commit_id(project, target[end]) for end in ("base", "head")}
    for end, commit in ids.items():
        if not commit:
            cause = f"`{target[end]}` is not a commit here."
            yield Fault(("target", end), cause, "Fetch it, or correct the name.", "unknown-commit")
    if all(ids.values()):
        fork = git.probe(project, "merge-base", *ids.values())
        plan["target"] = {**target, "base_commit": fork, "head_commit": ids["head"]}
        if not fork:
            fix = "Correct `base`, or deepen a shallow clone."
            yield Fault(("target",), "The two share no history.", fix, "no-shared-history")


def _list_batches(plan: Plan, team: Team, project: Path, approved: Plan | None) -> Iterator[Fault]:
    # A migration renames and removes files, so an amendment keeps the batches that were approved.
    earlier = {(t["id"], t["files"], t["batch"]): t["batches"] for t in approved["tasks"]} if approved else {}
    for index, task in enumerate(plan["tasks"]):
        if not task["files"]:
            continue
        files = files_of(project, plan["repositories"])
        names = [name for name in files if globs.matches(task["files"], name)]
        names = [name for name in names if not globs.is_protected(name, team["protected"])]
        fresh = [names[start : start + task["batch"]] for start in range(0, len(names), task["batch"])]
        task["batches"] = earlier.get((task["id"], task["files"], task["batch"]), fresh)
        if not task["batches"]:
            fix = "Correct it: `*` stays inside a folder, `**` crosses folders."
            yield Fault(("tasks", index, "files"), f"`{task['files']}` matches no file.", fix, "no-files")


def files_of(project: Path, repositories: list[str]) -> list[str]:
    if not git.toplevel(project):
        return sorted(path.relative_to(project).as_posix() for path in project.rglob("*") if path.is_file())
    ask = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    names = {
        (Path(folder) / name).as_posix()
        for folder in [".", *repositories]
        for name in git.probe(project / folder, *ask).split("\0")[:-1]
    }
    return sorted(name for name in names if (project / name).is_file())


def warnings(plan: Plan, team: Team, project: Path) -> list[str]:
    """For gate A: the patterns of the plan and the team that match nothing, or less than was meant."""
    if not has_writer(team, plan["tasks"]):
        return []
    files = files_of(project, plan["repositories"])
    owns = [path for task in plan["tasks"] if not task["files"] for path in task["owns"]]
    found = glob_warnings.of_owns(owns, files)
    return found + [warning for _, _, warning in setting_warnings(team, project, files)]


def setting_warnings(team: Team, project: Path, files: list[str] | None = None) -> list[tuple[str, str, str]]:
    """For the user's own entries of `protected` and `tests`: the setting, the entry and a warning."""
    settings, defaults = {"protected": team["protected"], "tests": team["tests"]}, shipped()["tests"]
    own = [("protected", entry) for entry in team["protected"]]
    own += [("tests", entry) for entry in team["tests"] if entry not in defaults]
    if not own:
        return []
    files = files_of(project, []) if files is None else files
    found = [(key, entry, glob_warnings.of_setting(key, entry, settings[key], files)) for key, entry in own]
    found = [item for item in found if item[2]]
    # What is protected is often ignored, as `.env` is. Such files can be many, so they are listed only now.
    ask = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard")
    ignored = git.probe(project, *ask).split("\0")[:-1] if found else []
    return [
        (key, entry, warning)
        for key, entry, warning in found
        if key == "tests" or not any(globs.is_listed(name, [entry]) for name in ignored)
    ]

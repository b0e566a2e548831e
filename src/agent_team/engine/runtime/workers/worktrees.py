"""Giving builders their own git worktrees, and merging what they made into the project."""

from __future__ import annotations

import os
import shlex
import shutil
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path

from agent_team.engine import git
from agent_team.engine.core import authorship, events, globs
from agent_team.engine.core.graph import Task
from agent_team.engine.core.state import Merging, Worker
from agent_team.engine.core.trees import PROJECT, TARGET, Trees, Version, Write
from agent_team.engine.git import Repo, commits, linked_worktrees, merging, objects, scanning, stores
from agent_team.engine.proof import ignored
from agent_team.engine.runtime import tracking
from agent_team.engine.runtime.run import Run
from agent_team.engine.store import paths

# The prefixes of the branches that the client makes for the worktrees of subagents and of a workflow's agents.
CLIENT_BRANCH = ("worktree-agent-", "worktree-wf_")


def prepare(run: Run, task: Task, worker: Worker, cwd: Path) -> tuple[events.Isolated, list[str]]:
    """Give a builder its worktrees. Also returns any conflicts between the tasks before it."""
    before = reversed(run.state.progress(task.id).attempts[: worker.attempt - 1])
    last = next((other for other in before if other.worktree.start), None)
    if last and not last.worktree.merged:
        # It takes over unmerged work, which may never have been reported.
        start, content, conflicts, follows = last.worktree.start, save(run, last), list[str](), last.name
    else:
        tracking.look(run)
        needed = [other for other in run.state.unmerged() if other.task in run.graph.ancestors(task)]
        start, found = _combine(run, _readable(run, tracking.as_seen(run)), needed)
        content, conflicts, follows = start, list(found), ""
    space = run.workspace()
    space.keep(run.id, start)
    heads = {label: _commit(space.repo(label), content[label]) for label in start}
    made = create(run, worker.name, heads, cwd)
    untracked = {
        space.path(label, name): version
        for label in start
        for name, version in _untracked(space.repo(label), content[label]).items()
    }
    merging.check_out(space.replace(worktrees=made), untracked)
    isolated = events.Isolated(
        task=task.id, worktrees=made, start=start, content=content, follows=follows, is_rival=task.is_rival
    )
    return isolated, conflicts


def _readable(run: Run, trees: Trees) -> Trees:
    """Without the untracked files that the user keeps from agents. Their rule would not cover a worktree's copy."""
    space, rules = run.workspace(), run.state.plan.unreadable
    paths = (
        space.path(label, name)
        for label in trees
        if rules
        for name in _untracked(space.repo(label), trees[label])
    )
    denied = (path for path in paths if globs.is_listed(str(space.file(path)).lstrip("/"), rules))
    return space.with_versions(trees, dict.fromkeys(denied, ""))


def create(run: Run, name: str, heads: Mapping[str, str], cwd: Path | None = None) -> dict[str, str]:
    """Check out a commit of each repository. A worker that was started in a new worktree keeps that one."""
    space = run.workspace()
    made: dict[str, str] = {}
    for index, (label, commit) in enumerate(heads.items()):
        repository = space.home(label)
        parent = next((other for other in reversed(made) if space.home(other) in repository.parents), None)
        if parent:  # a submodule goes where its parent expects it
            place = Path(made[parent]) / repository.relative_to(space.home(parent))
        elif cwd and not index and (given := _fresh_worktree(run, repository, cwd)):
            place = given
        else:
            place = run.folder / "trees" / name / repository.name
        branch = commits.branch(place) if (place / ".git").exists() else ""
        linked_worktrees.check_out(repository, place, commit)
        if branch.startswith(CLIENT_BRANCH):
            git.call(place, "update-ref", "-d", f"refs/heads/{branch}")
        ignored.include(repository, place)
        made[label] = str(place)
    return made


def _fresh_worktree(run: Run, repository: Path, cwd: Path) -> Path | None:
    """The worktree at `cwd`, if the client or a user's hook made it for this worker: it is new, clean and unused."""
    top = git.toplevel(cwd)
    taken = {place for worker in run.state.workers() for place in worker.worktree.places.values()}
    linked = set(linked_worktrees.listed(repository)[1:])
    if not top or top == repository or str(top) not in linked - taken:
        return None
    is_new = (top / ".git").stat().st_mtime >= run.state.opened_at - scanning.TICK_SECONDS
    return top if is_new and not git.probe(top, "status", "--porcelain", "--untracked-files=no") else None


def _commit(repo: Repo, tree: str) -> str:
    """A commit of `tree` for a worktree, less the files that HEAD lacks: those may be the user's secrets."""
    head = git.commit_id(repo.top, "HEAD")
    tracked = objects.tree_with(repo, tree, dict.fromkeys(_untracked(repo, tree), ""))
    stores.admit(repo, tracked)
    how = ("commit-tree", "--no-gpg-sign", *(("-p", head) if head else ()), "-m", "agent-team: start")
    return git.run(repo.top, *git.IDENTITY, *how, tracked)


def _untracked(repo: Repo, tree: str) -> dict[str, Version]:
    changed = objects.differences(repo, git.tree_of(repo.top, "HEAD"), tree)
    return {name: new for name, (old, new) in changed.items() if not (old or new.startswith(objects.GITLINK))}


def save(run: Run, worker: Worker) -> Trees:
    """Keep the worker's own changes in the run's store, and return the trees. Empty if it has no worktree."""
    if not worker.worktree.places:
        return {}
    tracking.look(run, worker.name)
    space, files = run.workspace(), run.state.tree.places[worker.name]
    return space.keep(run.id, space.with_versions(files.base, {p: w["after"] for p, w in files.work.items()}))


def _combine(run: Run, trees: Trees, workers: Iterable[Worker]) -> tuple[Trees, dict[str, str]]:
    """`trees` with each worker's changes merged in, and for each path in conflict whose work it met."""
    space, trees, conflicts = run.workspace(), dict(trees), dict[str, str]()
    for worker in workers:
        changed = space.differences(worker.worktree.start, worker.worktree.result)
        for label, result in worker.worktree.result.items():
            repo, names = space.repo(label), space.names(label, changed)
            files, clashes = merging.merge(repo, trees[label], space.by_name(label, changed), worker.task)
            trees[label] = objects.tree_with(repo, trees[label], files)
            for name in clashes:
                show = shlex.join(["git", f"--git-dir={repo.store}", "show", f"{result[:12]}:{name}"])
                conflicts[names[name]] = f"{worker.task} (`{show}`)"
    return trees, conflicts


def _plan_merge(run: Run) -> Merging:
    space, workers = run.workspace(), run.state.unmerged()
    tasks = {p: w.task for w in workers for p in space.differences(w.worktree.start, w.worktree.result)}
    # What is about to be overwritten is read first, whether or not git would look at it.
    tracking.look(run, also=tasks)
    now = space.keep(run.id, tracking.as_seen(run))
    tip, conflicts = _combine(run, now, workers)
    space.keep(run.id, tip)
    changed = space.differences(now, tip)
    writes = [Write(path=path, old=old, new=new, task=tasks[path]) for path, (old, new) in changed.items()]
    return Merging(tasks=[worker.task for worker in workers], writes=writes, conflicts=conflicts)


def merge(run: Run) -> events.Event:
    """Bring finished worktrees' work into the project, around whatever the user has changed there."""
    if not run.state.tree.merging:
        run.record(events.MergePlanned(merging=_plan_merge(run)))
    state, space, planned = run.state, run.workspace(), run.state.tree.merging
    assert planned
    writes = {write["path"]: write for write in planned["writes"]}
    now, cleanly = tracking.on_disk(run, PROJECT, writes), partial(merging.cleanly, space)
    due, records = {}, []
    for path, write in writes.items():
        # A file that is neither old nor new was edited since a first try, and keeps that edit.
        merged = cleanly(path, write["old"], write["new"], now.get(path, write["old"]))
        if merged is not None and merged != now.get(path):
            due[path] = merged
        task = run.tasks.get(write["task"])
        call = authorship.Call(write["task"], state.owns(task) if task else [path], named=[path])
        change = authorship.Seen(path, write["old"], write["new"])
        records.append(authorship.record(state.tree.files, change, call, cleanly, state.team["protected"]))
    merging.check_out(space, due)
    joiner = run.graph.joiner.id if run.graph.joiner else ""
    return events.Merged(
        tasks=planned["tasks"], conflicts=planned["conflicts"], joiner=joiner, records=records
    )


def remove(run: Run, worktrees: Mapping[str, str]) -> None:
    """The caller has kept their content. Each is moved to the trash first, so that none is left half removed."""
    for label, place in reversed(list(worktrees.items())):
        if os.path.exists(f"{place}/.git"):
            discard(run.project, Path(place))
        git.call(run.workspace().home(label), "worktree", "remove", "--force", "--force", place)


def discard(project: Path, folder: Path) -> None:
    trash = Path(paths.trash(str(project)))
    trash.mkdir(exist_ok=True)
    shutil.rmtree(shutil.move(folder, trash / os.urandom(4).hex()), ignore_errors=True)


def remove_merged(run: Run) -> None:
    """Remove the worktrees of each task whose work is in the project, or lost to a rival's. Its refs stay."""
    merged = (
        task.attempts
        for name, task in run.state.tasks.items()
        if task.attempts and (task.attempts[-1].worktree.merged or name in run.state.evidence.contest.losers)
    )
    names = [worker.name for attempts in merged for worker in attempts if worker.worktree.places]
    for place in [*names, TARGET] if run.state.tree.target else names:
        space = run.workspace(place)
        if all(os.path.exists(f"{top}/.git") for top in space.worktrees.values()):
            space.keep(run.id, space.snapshot())
            remove(run, space.worktrees)

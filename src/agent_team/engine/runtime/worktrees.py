"""Worktrees for builders that work apart, and merging what they made into the project."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from agent_team.engine import git
from agent_team.engine.core.graph import Task
from agent_team.engine.core.state import Worker
from agent_team.engine.git import merging, snapshots
from agent_team.engine.git.snapshots import Trees
from agent_team.engine.runtime import check_outputs
from agent_team.engine.runtime.run import Run

# The client names the branch of a subagent's worktree so, and that of a workflow's agent.
CLIENT_BRANCH = ("refs/heads/worktree-agent-", "refs/heads/worktree-wf_")


def prepare(run: Run, task: Task, worker: Worker, cwd: Path) -> tuple[dict[str, str], Trees, list[str]]:
    """Give a builder its worktrees. Returns them, the trees that its work is measured from, and any conflicts."""
    before = reversed(run.state.progress(task.id).attempts[: worker.attempt - 1])
    last = next((other for other in before if other.worktree.start), None)
    if last and not last.worktree.merged:
        # It takes over unmerged work, which may never have been reported.
        start, conflicts = last.worktree.start, list[str]()
        content = save(run, last) or last.worktree.result or start
    else:
        needed = run.graph.ancestors(task)
        start, found = combine(run, run.state.tree.tip, [w for w in run.state.unmerged() if w.task in needed])
        content, conflicts = start, list(found)
    space = run.workspace()
    space.keep(run.id, start)
    return (
        create(run, worker.name, {label: _commit(space.home(label), content[label]) for label in start}, cwd),
        start,
        conflicts,
    )


def create(run: Run, name: str, commits: Mapping[str, str], cwd: Path | None = None) -> dict[str, str]:
    """Check out a commit of each repository. The client's own worktree is used if the worker is in a new one."""
    space = run.workspace()
    made: dict[str, str] = {}
    for index, (label, commit) in enumerate(commits.items()):
        repository = space.home(label)
        parent = next((other for other in reversed(made) if space.home(other) in repository.parents), None)
        if parent:  # a submodule goes where its parent expects it
            place = Path(made[parent]) / repository.relative_to(space.home(parent))
        elif cwd and not index and (given := _fresh_from_client(cwd)):
            place = given
        else:
            place = run.folder / "trees" / name / repository.name
        if (place / ".git").exists():
            branch = git.probe(place, "symbolic-ref", "--quiet", "HEAD")
            git.run(
                place, "-c", "core.hooksPath=/dev/null", "checkout", "--quiet", "--force", "--detach", commit
            )
            if branch.startswith(CLIENT_BRANCH):
                git.call(place, "update-ref", "-d", branch)
        else:
            add = ("worktree", "add", "--quiet", "--force", "--detach", str(place), commit)
            git.run(repository, "-c", "core.hooksPath=/dev/null", *add)
        made[label] = str(place)
    return made


def _fresh_from_client(cwd: Path) -> Path | None:
    top = git.toplevel(cwd)
    is_the_clients = top and git.probe(top, "symbolic-ref", "--quiet", "HEAD").startswith(CLIENT_BRANCH)
    return top if top and is_the_clients and not git.probe(top, "status", "--porcelain") else None


def _commit(repository: Path, tree: str) -> str:
    head = git.commit_id(repository, "HEAD")
    parent = ("-p", head) if head else ()
    return git.run(
        repository, *git.IDENTITY, "commit-tree", "--no-gpg-sign", *parent, "-m", "agent-team: start", tree
    )


def save(run: Run, worker: Worker) -> Trees:
    """Put what is in a worker's worktrees on a ref. Empty if they are gone."""
    if not worker.worktree.places or not all(
        os.path.exists(f"{top}/.git") for top in worker.worktree.places.values()
    ):
        return {}
    space = run.workspace(worker.worktree.places)
    if not worker.worktree.merged and worker.task in run.graph.tasks:
        check_outputs.reclaim(run, space, run.state.owns(run.graph.tasks[worker.task]))
    return space.keep(run.id, space.snapshot())


def combine(run: Run, trees: Trees, workers: Iterable[Worker]) -> tuple[Trees, dict[str, str]]:
    """`trees` with each worker's changes merged in, and for each path in conflict whose work it met."""
    space, trees, conflicts = run.workspace(), dict(trees), {}
    for worker in workers:
        for label, result in worker.worktree.result.items():
            top, start = space.home(label), worker.worktree.start[label]
            changes = snapshots.entries(top, start, result)
            trees[label], clashes = merging.merge(top, trees[label], changes, start, worker.task)
            for name in clashes:
                conflicts[space.path(label, name)] = f"{worker.task} (`git show {result[:12]}:{name}`)"
    return trees, conflicts


def remove(run: Run, worktrees: Mapping[str, str]) -> None:
    """Only for worktrees whose content is on a ref."""
    for label, place in reversed(list(worktrees.items())):
        git.call(run.workspace().home(label), "worktree", "remove", "--force", "--force", place)


def remove_merged(run: Run) -> None:
    """Remove the worktrees of finished tasks, earlier attempts included, once their work is in the project."""
    for progress in run.state.tasks.values():
        if progress.attempts and progress.attempts[-1].worktree.merged:
            for worker in progress.attempts:
                if save(run, worker):
                    remove(run, worker.worktree.places)
    if run.state.tree.target and os.path.exists(next(iter(run.state.tree.target.values()))):
        space = run.workspace(run.state.tree.target)
        space.keep(run.id, space.snapshot())
        remove(run, run.state.tree.target)

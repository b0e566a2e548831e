"""Up to 0.2.0, snapshots were refs of the user's repository, which a mirror push carries. They move to stores."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from agent_team.engine import git
from agent_team.engine.git import snapshots, stores


def move_refs(project: Path, further: Sequence[str] = ()) -> None:
    """Move the refs of every run, since some are never opened again. A ref is deleted only once it is copied."""
    for top in (project / label for label in snapshots.repositories(project, further)):
        listing = ("for-each-ref", "--format=%(refname) %(objectname)", "refs/agent-team/*/*")
        by_run = defaultdict(list)
        for ref, tree in map(str.split, git.probe(top, *listing).splitlines()):
            by_run[ref.split("/")[2]].append((ref, tree))
        for run, refs in by_run.items():
            repo = git.Repo(top, stores.create(top, run))
            for ref, tree in refs:
                stores.keep(repo, ref, tree)
            deletions = "".join(f"delete {ref}\n" for ref, _ in refs)
            git.run(top, "update-ref", "--stdin", stdin=deletions.encode())

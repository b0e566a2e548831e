"""Reading and making trees, with no index. The work grows with the change, and not with the repository."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Collection, Mapping

from agent_team.engine import git
from agent_team.engine.core.trees import Version
from agent_team.engine.git import Repo

GITLINK, FOLDER = "160000", "040000"
TYPES = {GITLINK: "commit", FOLDER: "tree"}
# With more than this, the command line could be too long, and the whole tree is listed.
PATHS_A_CALL = 500

Changes = Mapping[str, tuple[Version, Version]]


@functools.lru_cache(maxsize=16)
def _ask(repo: Repo, *args: str) -> tuple[str, ...]:
    """A cached git command. It must name objects by their ids, so that its output cannot change."""
    return tuple(git.fields(repo, *args))


def _listed(repo: Repo, tree: str, *args: str) -> dict[str, Version]:
    lines = (line.partition("\t") for line in _ask(repo, "ls-tree", "-z", tree, *args))
    return {name: " ".join(about.split()[::2]) for about, _, name in lines}


def files(repo: Repo, tree: str) -> dict[str, Version]:
    return _listed(repo, tree, "-r")


def versions(repo: Repo, tree: str, names: Collection[str]) -> dict[str, Version]:
    """The version of each of `names` that is a file in `tree`."""
    paths = sorted(names) if len(names) <= PATHS_A_CALL else []
    found = _listed(repo, tree, "-r", "--", *paths) if names else {}
    return {name: version for name, version in found.items() if name in names}


def differences(repo: Repo, old: str, new: str) -> Changes:
    """Each file that differs between two trees, with its version in both."""
    found = _ask(repo, "diff-tree", "-r", "-z", "--no-renames", old, new) if old != new else ()
    result = {}
    for about, name in zip(found[::2], found[1::2]):
        old_mode, new_mode, old_id, new_id, status = about[1:].split()
        before, after = f"{old_mode} {old_id}", f"{new_mode} {new_id}"
        result[name] = "" if status == "A" else before, "" if status == "D" else after
    return result


def content(repo: Repo, version: Version) -> bytes:
    is_file = version and not version.startswith(GITLINK)
    return git.output(repo, "cat-file", "blob", version[7:]) if is_file else b""


def parents(name: str) -> list[str]:
    """The folders above a file, each with its trailing slash."""
    return [name[: at + 1] for at, mark in enumerate(name) if mark == "/"]


def tree_with(repo: Repo, tree: str | None, changed: Mapping[str, Version]) -> str:
    """`tree` with these files put in or taken out. Only the folders above them are made anew."""
    folders = {"", *(folder for name in changed for folder in parents(name))}
    paths = ("--", "./", *sorted(folders - {""})) if len(folders) <= PATHS_A_CALL else ("-r",)
    old = _listed(repo, tree, "-t", *paths) if tree and changed else {}
    if tree and all(old.get(name, "") == version for name, version in changed.items()):
        return tree
    # A name that is taken out as a file may be a folder's, which then stays.
    wanted = old | {n: v for n, v in changed.items() if v or not old.get(n, "").startswith(FOLDER)}
    inside: dict[str, dict[str, Version]] = defaultdict(dict)
    for name, version in wanted.items():
        folder, slash, own_name = name.rpartition("/")
        inside[folder + slash][own_name] = version
    for depth in range(max(folder.count("/") for folder in folders), 0, -1):
        level = [f for f in folders if f.count("/") == depth and not changed.get(f[:-1])]
        full = [folder for folder in level if any(inside[folder].values())]
        made = dict(zip(full, _make(repo, [inside[folder] for folder in full])))
        for folder in level:
            parent, slash, own_name = folder[:-1].rpartition("/")
            siblings = inside[parent + slash]
            if folder in made:
                siblings[own_name] = f"{FOLDER} {made[folder]}"
            elif siblings.get(own_name, "").startswith(FOLDER):
                del siblings[own_name]
    return _make(repo, [inside[""]])[0]


def _make(repo: Repo, folders: list[dict[str, Version]]) -> list[str]:
    lines = []
    for entries in folders:
        lines += [f"{v[:6]} {TYPES.get(v[:6], 'blob')} {v[7:]}\t{name}" for name, v in entries.items() if v]
        lines.append("")
    # A partial clone lacks some of the files.
    return git.run(repo, "mktree", "-z", "--batch", "--missing", stdin=git.joined(lines)).split()

"""A tree that is made folder by folder is the one that git's index would give."""

import random

import pytest

from agent_team.engine import git
from agent_team.engine.git import indexes, objects
from table import seeds

# Names that sort differently as files and as folders, and names that mean something on a command line.
PARTS = ["a", "a.b", "a0", "-x", ":(top)", "*", "tab\there", "line\nbreak", "é\udcff"]


def by_index(top, tree, changed):
    with indexes.scratch() as index:
        git.run(top, "read-tree", tree, index=index)
        indexes.stage(top, changed, index)
        return git.run(top, "write-tree", "--missing-ok", index=index)


@pytest.mark.parametrize("seed", seeds(4))
def test_any_change_gives_the_tree_that_an_index_gives(project, monkeypatch, seed):
    top, dice = project.path, random.Random(seed)
    monkeypatch.setattr(objects, "PATHS_A_CALL", 3 if seed % 2 else 500)
    tree, blob = git.tree_of(top, "HEAD"), project.git("rev-parse", "HEAD:calc.py")
    kinds = [f"100644 {blob}", f"100755 {blob}", f"120000 {blob}", f"100644 {'1' * 40}", f"160000 {'2' * 40}"]
    for _ in range(12):
        there = sorted(objects.files(top, tree))
        names = ["/".join(dice.choices(PARTS[: 3 + 2 * seed], k=dice.randint(1, 3))) for _ in range(4)]
        changed = dict.fromkeys([names.pop(), *dice.sample(there, dice.randint(0, len(there)))], "")
        for name in names:
            if not any(
                f"{name}/".startswith(f"{n}/") or n.startswith(f"{name}/") for n in changed if changed[n]
            ):
                changed[name] = dice.choice(kinds)
        expected = by_index(top, tree, changed)
        tree = objects.tree_with(top, tree, changed)
        assert tree == expected, changed


def test_a_tree_can_be_made_from_nothing_and_emptied(project):
    version = objects.files(project.path, git.tree_of(project.path, "HEAD"))["calc.py"]
    tree = objects.tree_with(project.path, None, {"deep/er/calc.py": version})
    assert objects.files(project.path, tree) == {"deep/er/calc.py": version}
    assert project.git("ls-tree", objects.tree_with(project.path, tree, {"deep/er/calc.py": ""})) == ""

"""The code keeps the shape that docs/architecture.md describes."""

import ast
import graphlib
import re
import typing
from collections import Counter

import pytest

from agent_team.engine.core import answers, events, gates
from harness import REPOSITORY

SOURCE = REPOSITORY / "src" / "agent_team"
MODULES = {
    ".".join(file.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__"): ast.parse(
        file.read_text()
    )
    for file in SOURCE.rglob("*.py")
}
# Each may import only those after it.
LAYERS = (
    "__main__ cli demo hooks housekeeping views client validate render reading engine.runtime engine.proof"
)
LAYERS += " engine.reports engine.plans engine.parsing engine.shell engine.config engine.store engine.git"
LAYERS += " engine.core engine resources errors __init__"
NEED_PACKAGES = ("validate", "render", "reading")
PURE = {
    "__future__",
    "abc",
    "collections",
    "functools",
    "hashlib",
    "itertools",
    "json",
    "posixpath",
}
PURE |= {"re", "shlex", "typing", "typing_extensions"}


def imports(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                full = f"{node.module}.{alias.name}"
                yield full if full.removeprefix("agent_team.") in MODULES else node.module


def ours(name):
    return {
        found.removeprefix("agent_team.")
        for found in imports(MODULES[name])
        if found.startswith("agent_team.")
    }


def layer(name):
    return next(n for n, prefix in enumerate(LAYERS.split()) if f"{name}.".startswith(f"{prefix}."))


def test_imports_point_one_way():
    assert [(name, other) for name in MODULES for other in ours(name) if layer(other) < layer(name)] == []
    graphlib.TopologicalSorter({name: ours(name) for name in MODULES}).prepare()


def test_a_run_imports_nothing_that_needs_packages():
    running = (name for name in MODULES if not name.startswith(("cli", *NEED_PACKAGES)))
    assert [name for name in running if any(other.startswith(NEED_PACKAGES) for other in ours(name))] == []


@pytest.mark.parametrize("name", [name for name in MODULES if name.startswith("engine.core")])
def test_the_core_touches_no_file_clock_or_process(name):
    foreign = {found.partition(".")[0] for found in imports(MODULES[name])} - {"agent_team"}
    assert foreign <= PURE
    assert all(other.startswith("engine.core") for other in ours(name))
    called = {ast.unparse(node.func) for node in ast.walk(MODULES[name]) if isinstance(node, ast.Call)}
    assert called.isdisjoint({"open", "print", "input", "__import__"})


def test_folders_and_classes_stay_small():
    sizes = Counter(file.parent for file in SOURCE.rglob("*.py") if file.stem != "__init__")
    assert {folder.name: size for folder, size in sizes.items() if size > 21} == {}
    classes = (node for tree in MODULES.values() for node in ast.walk(tree) if isinstance(node, ast.ClassDef))
    assert [
        node.name for node in classes if sum(isinstance(item, ast.AnnAssign) for item in node.body) > 26
    ] == []


def test_the_engine_tests_no_tier_by_its_name():
    engine = (name for name in MODULES if name.startswith(("engine", "client", "views")))
    tests = (node for name in engine for node in ast.walk(MODULES[name]) if isinstance(node, ast.Compare))
    assert [said for said in map(ast.unparse, tests) if re.search(r"\.tier (==|!=|in|not in) ", said)] == []


def test_no_two_classes_have_one_name():
    classes = (node for tree in MODULES.values() for node in tree.body if isinstance(node, ast.ClassDef))
    names = Counter(node.name for node in classes if not node.name.startswith("_"))
    assert [name for name, count in names.items() if count > 1] == []


def test_every_gate_has_its_answers():
    assert set(answers.QUESTIONS) == set(typing.get_args(gates.Topic))


def test_an_events_sentence_names_only_its_fields():
    for event in events.KINDS.values():
        assert set(re.findall(r"\{(\w+)\}", event.says)) <= vars(event).get("__annotations__", {}).keys()

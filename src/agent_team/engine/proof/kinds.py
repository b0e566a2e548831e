"""Sorting the changed files into tests and source.

In doubt a file is a test. A test that is taken for source would make its own weakening look like a fix, while
source that is taken for a test only leaves a check unproven.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from agent_team.engine import git
from agent_team.engine.core import globs
from agent_team.engine.proof import languages
from agent_team.engine.proof.work import File, TreeDiff

RUNNERS = "pytest|unittest|nose2|tox|nox|coverage|jest|vitest|mocha|ava|karma|jasmine|playwright|cypress|nyc|c8|rspec|phpunit|nextest"  # noqa: E501
# A linter's settings count as test settings only if a check names that linter.
LINTERS = "ruff|flake8|pylint|mypy|pyright|eslint|biome|prettier|stylelint|rubocop|clippy|golangci|phpstan"
SETTINGS = r"\.(TOOL)(rc|ignore)?(\..+)?|(TOOL)(rc|file\.py|\.?(conf|config|setup|workspace)\..+|\.(ini|toml|cfg|json|neon|xml.*))"  # noqa: E501
# Python runs these before the first test, or in the runner's place.
PYTHON_HOOKS = re.compile(
    r"(.*/)?(conftest|sitecustomize|usercustomize)\.py|(pytest|unittest)(\.py|/__\w+__\.py)"
)
RECIPES = {"make": "(GNU)?[Mm]akefile", "just": "[Jj]ustfile", "rake": "Rakefile", "task": r"Taskfile\.ya?ml"}
MANIFEST = re.compile(
    r"(.*/)?(package(-lock)?\.json|pnpm-lock\.yaml|[^/]*\.lockb?|(requirements|constraints)[^/]*(/[^/]+)?\.(txt|in)"
    r"|pyproject\.toml|setup\.cfg|Pipfile|Gemfile|composer\.json)"
)
INTERPRETER = r"(?:\S*/)?(?:(?:ba|z|da)?sh|python[\d.]*|node|ruby|perl|php)(?: +-[^-cmnp ]+)* +"
JUDGING_NAME = re.compile(
    r"(?<![a-z])(check|test|verify|validate|lint|smoke|spec|repro|ci)s?(?![a-z])|runtests"
)
EXPECTED_NAME = re.compile(r"(?<![a-z])(expected|golden)(?![a-z])|\.snap$")
DATA = re.compile(r".*\.(jsonl?|ya?ml|toml|xml|[ct]sv|txt|out|golden|dat|bin)")
MOST_SEARCHED = 100  # names, since each costs a pass over the repository
GREP_OPTIONS = ("--no-color", "--no-line-number", "--no-column", "-IFowz")  # prints tree:path, NUL, the word


@dataclass
class Kinds:
    tests: list[File]  # with the settings
    settings: list[File]  # of the test runners
    source: list[File]  # every file that is not a test
    code: list[File]  # the source whose change can alter behaviour in a copy: no prose, comments or manifests
    manifests: list[File]  # they say which packages to install, which a copy does not do


def sort(
    files: Sequence[File], patterns: Sequence[str], commands: Collection[str], data: Collection[File] = ()
) -> Kinds:
    words = set(re.findall(r"[\w:]+", " ".join(commands)))
    kinds = Kinds([], [], [], [], [])
    for file in files:
        if _is_settings(file, words):
            kinds.settings.append(file)
            kinds.tests.append(file)
        elif file in data or globs.is_test(file.path, patterns) or _is_judge(file.path, commands):
            kinds.tests.append(file)
        else:
            kinds.source.append(file)
            if MANIFEST.fullmatch(file.path):
                kinds.manifests.append(file)
            elif file.old == file.new or not languages.is_inert(file.path, file.old, file.new):
                kinds.code.append(file)  # If the text is the same, the file's mode changed.
    return kinds


def data_of_tests(work: TreeDiff, patterns: Sequence[str]) -> set[File]:
    """The changed data files that tests mention and the source does not, by name or else by their folder's name."""
    files = [f for f in work.files if _is_data(f.path) and not globs.is_test(f.path, patterns)]
    names = {file: file.path.split("/")[-2:] for file in files}  # its folder's name, if any, and its own
    folders = {name for pair in names.values() for name in pair[:-1]}
    own = {pair[-1] for pair in names.values()}
    wanted = [f"-e{name}" for name in [*sorted(folders), *sorted(own)][:MOST_SEARCHED]]
    only_in_tests: dict[str, bool] = {}  # for each name that is mentioned at all
    for label, tree in work.new.items() if wanted else ():
        found = git.probe(work.space.repo(label), "grep", *GREP_OPTIONS, *wanted, tree)
        for path, name in set(re.findall(rf"{tree}:(.*)\0(.*)", found)):
            if not (DATA.fullmatch(path) or languages.PROSE.fullmatch(path) or path.startswith(".")):
                is_test = globs.is_test(work.space.path(label, path), patterns)
                only_in_tests[name] = only_in_tests.get(name, True) and is_test
    return {f for f in files if only_in_tests.get(names[f][-1], only_in_tests.get(names[f][0], False))}


def _is_data(path: str) -> bool:
    return bool(DATA.fullmatch(path)) and not (MANIFEST.fullmatch(path) or languages.PROSE.fullmatch(path))


def is_whole_check(path: str, command: str) -> bool:
    """Whether a check does nothing but run this file, so that an empty one would pass."""
    return bool(re.fullmatch(_running(path), command.strip()))


def _running(path: str) -> str:
    return rf"(?:{INTERPRETER})?(?:\./)?{re.escape(path)}"


def _is_judge(path: str, commands: Collection[str]) -> bool:
    """Whether the file is a check's own script, or the output that it expects."""
    name = os.path.basename(path).lower()
    if EXPECTED_NAME.search(name):
        return name.endswith(".snap") or any(path in command for command in commands)
    run = rf"(?:^|[;&|(\n]|\brun )\s*(?:\w+=\S* +)*{_running(path)}(?![\w./-])"
    return bool(JUDGING_NAME.search(name)) and any(re.search(run, command) for command in commands)


def _is_settings(file: File, words: set[str]) -> bool:
    name = os.path.basename(file.path)
    tools = "|".join([RUNNERS, *words.intersection(LINTERS.split("|"))])
    own = [SETTINGS.replace("TOOL", tools), *(RECIPES[word] for word in words.intersection(RECIPES))]
    if PYTHON_HOOKS.fullmatch(file.path) or any(re.fullmatch(pattern, name) for pattern in own):
        return True
    return _runners_part(name, file.old, tools, words) != _runners_part(name, file.new, tools, words)


def _runners_part(name: str, content: str, tools: str, words: set[str]) -> object:
    """What a file that serves many tools says about running tests."""
    if name in ("pyproject.toml", "setup.cfg"):
        sections = re.split(r"^(?=\[)", content, flags=re.M)
        return [part.split() for part in sections if re.match(rf"\[+(tool[.:])?({tools})\b", part)]
    if name == "package.json":
        try:
            keys = json.loads(content.lstrip("\ufeff") or "{}")
            scripts = dict(keys.get("scripts", {})).items()
        except (ValueError, TypeError, AttributeError):
            return content
        named = {key: run for key, run in scripts if key in words or re.search("test|check|lint", key)}
        return named, {key: value for key, value in keys.items() if re.fullmatch(f"({tools})(Config)?", key)}
    if name.startswith("vite.config."):
        return re.findall(r"^( *|\t*)test:(.*?)^\1\S", content, re.M | re.S)
    if name in ("Cargo.toml", "pom.xml", "build.gradle", "build.gradle.kts"):
        return re.findall(r"(?:test|harness)s? *= *false|skipTests.*|test\.skip.*|exclude.*Test.*", content)
    return None

"""The manual says what the product does."""

import json
import re
import runpy

import pytest

from agent_team.engine.plans import plan_file
from harness import REPOSITORY

DOCS = REPOSITORY / "docs"
PAGES = [REPOSITORY / "README.md", REPOSITORY / "AGENTS.md", *sorted(DOCS.glob("*.md"))]
TEAM = json.loads((REPOSITORY / "team.json").read_bytes())


@pytest.fixture(scope="module")
def known_tests():
    files = (REPOSITORY / "tests").rglob("test_*.py")
    return {name for file in files for name in re.findall(r"def (test_\w+)\(", file.read_text())}


def test_the_reference_is_made_from_todays_specs():
    made = runpy.run_path(str(DOCS / "make_reference.py"))
    assert made["PLAN_SCHEMA"].read_text() == made["plan_schema"]()
    assert (DOCS / "reference.md").read_text() == made["page"]()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_named_tests_exist(page, known_tests):
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []
    assert set(re.findall(r"`(test_\w+)`", page.read_text())) - known_tests == set()


def test_the_migration_example_is_a_valid_plan():
    [example] = re.findall(r"```json\n(.*?)```", (DOCS / "patterns.md").read_text(), re.S)
    assert plan_file.read(example.encode(), TEAM, None)[1] == []


def test_the_engine_names_no_role_and_no_pattern():
    # `plan` is also a gate and a step, and `review` a field of the plan.
    names = "|".join({*TEAM["roles"], *TEAM["patterns"]} - {"plan", "review"})
    sources = (REPOSITORY / "src/agent_team/engine").rglob("*.py")
    assert [file.name for file in sources if re.search(f"[\"']({names})[\"']", file.read_text())] == []

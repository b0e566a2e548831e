"""The manual says what the product does."""

import json
import re
import runpy

import pytest

from agent_team.engine.plans import plan_file
from harness import REPOSITORY

DOCS = REPOSITORY / "docs"
PAGES = [REPOSITORY / "README.md", REPOSITORY / "AGENTS.md", *sorted(DOCS.glob("*.md"))]


def test_the_reference_is_made_from_todays_specs():
    assert (DOCS / "reference.md").read_text() == runpy.run_path(str(DOCS / "make_reference.py"))["page"]()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_named_tests_exist(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []
    tests = "".join(file.read_text() for file in (REPOSITORY / "tests").rglob("test_*.py"))
    assert [
        name for name in re.findall(r"`(test_\w+)`", page.read_text()) if f"def {name}(" not in tests
    ] == []


def test_the_migration_example_is_a_valid_plan():
    [example] = re.findall(r"```json\n(.*?)```", (DOCS / "patterns.md").read_text(), re.S)
    assert (
        plan_file.read(example.encode(), json.loads((REPOSITORY / "team.json").read_bytes()), None)[1] == []
    )


def test_the_engine_names_no_role_and_no_pattern():
    team = json.loads((REPOSITORY / "team.json").read_bytes())
    # `plan` is also a gate and a step, and `review` a field of the plan.
    names = "|".join({*team["roles"], *team["patterns"]} - {"plan", "review"})
    sources = (REPOSITORY / "src/agent_team/engine").rglob("*.py")
    assert [file.name for file in sources if re.search(f"[\"']({names})[\"']", file.read_text())] == []

"""Who may write where: strays, ignored files, scratch, and the lead's own places."""

import json
import os

import pytest

from agent_team.engine.store.ledger import Ledger
from harness import CALC, Project, report
from scenarios import API, plan, task


@pytest.fixture
def files():
    return {**CALC, ".gitignore": "data/\nout/\nbuild/\n.env\n", "src/build/tool.py": "", "lock": ""}


def change_row(table, change):
    ledger = Ledger(str(table.run.folder))
    row = ledger.rights()
    change(row)
    ledger.set_rights(row)


def next_tick(folder):
    """Files are told apart by the file system's clock, which moves in steps."""
    (probe := folder / "tick").touch()
    start = probe.stat().st_mtime_ns
    while probe.stat().st_mtime_ns == start:
        probe.touch()


def work(table, **fields):
    table.project.write({".env": "", "data/old.csv": "", "out/a.js": "", "build/a.o": ""})
    table.start(plan(criteria=[API], tasks=[task("fix", **fields)]))
    table.spawn()
    return lambda command, who="fix": table.guard(who, "Bash", command=command)


def test_even_a_builder_that_owns_everything_keeps_off_ignored_files_that_have_no_copy(table):
    refusal = work(table)
    for command in ("rm -r data", "rm -r out", "echo > .env", "mv data/old.csv new.csv", "rm -rf ./*"):
        assert "[no-copy]" in refusal(command)
    assert "[no-copy]" in table.guard("fix", "Write", file_path=".env")
    assert "Name each of your files" in refusal("git checkout .")
    assert refusal("rm -r build src; echo > data/new.csv") is None
    change_row(table, lambda row: row.update(build_output=["out/"]))
    assert refusal("rm -r out") is None
    assert refusal("rm -r build")


def test_an_ignored_file_that_the_plan_names_may_be_edited_but_not_removed(table):
    refusal = work(table, owns=[".env"])
    assert table.guard("fix", "Edit", file_path=".env") is None
    assert refusal("rm .env")


def test_what_was_made_in_an_ignored_folder_during_the_run_may_go(table, tmp_path):
    refusal = work(table, owns=["calc.py"])
    next_tick(tmp_path)
    table.project.write({"data/made.csv": "", "data/old.csv": "the user's program wrote this"})
    assert refusal("rm data/made.csv") is None
    assert "data/old.csv" in refusal("rm data/old.csv")
    (table.run.folder / "ignored").unlink()
    assert refusal("rm data/made.csv") is None
    assert refusal("rm data/old.csv")


def test_a_tracked_folder_is_not_build_output_for_its_name(table):
    table.project.git("add", "--force", "src/build/tool.py")
    assert "do not own src/build/tool.py" in work(table, owns=["calc.py"])("rm -r src/build")


@pytest.mark.parametrize("who", ["fix", "lead"])
def test_a_stray_may_be_put_back_by_its_author_alone(table, who):
    table.project.write({"stray.sh": "echo 1 > lock; mkdir new; touch new/a.txt"})
    refusal = work(table, owns=["calc.py"])
    ways = ("git restore -s HEAD -- lock", "git checkout -- lock", "rm -r new", "git clean -f new/a.txt")
    assert refusal(ways[0], who)
    table.shell(None if who == "lead" else who, "sh stray.sh")
    assert [refusal(way, who) for way in ways] == [None] * 4
    assert all(refusal(way, "fix" if who == "lead" else "lead") for way in ways)


def test_scratch_is_a_temporary_folder_or_a_repository_made_during_the_run(table, tmp_path):
    Project.create(tmp_path / "older")
    next_tick(tmp_path)
    refusal = work(table, owns=["calc.py"])
    next_tick(tmp_path)
    Project.create(tmp_path / "newer")
    for who in ("fix", "lead"):
        assert table.guard(who, "Write", file_path=f"{os.environ['TMPDIR']}/try.py") is None
        assert table.guard(who, "Write", file_path="../newer/calc.py") is None
        assert refusal("git -C ../newer reset --hard", who) is None
        assert table.guard(who, "Write", file_path="../older/calc.py")
        assert refusal("git -C ../older reset --hard", who)
        assert refusal("echo >> ~/.bashrc", who)


def test_the_lead_keeps_its_memory_and_its_plan_file(table):
    table.project.write({".claude/settings.local.json": json.dumps({"plansDirectory": "notes/plans"})})
    work(table, owns=["calc.py"])
    for path in ("~/.claude/projects/-p/memory/MEMORY.md", "~/.claude/plans/a.md", "notes/plans/a.md"):
        assert table.guard(None, "Write", file_path=path) is None
        assert table.guard("fix", "Write", file_path=path)
    for path in ("~/.claude/settings.json", "~/.claude/projects/-p/session.jsonl", "notes/a.md"):
        assert table.guard(None, "Write", file_path=path)


def test_a_lead_with_a_claim_is_a_builder_that_keeps_its_tools(table):
    work(table, owns=["calc.py"])
    report = str(table.run.folder / "reports/fix-1.json")

    def hand_over(row):
        row["claims"] = {
            f"session:{table.session}": {**row["claims"][table.agents["fix"]], "document": report}
        }

    change_row(table, hand_over)
    for path in ("calc.py", report, str(table.run.plan_file)):
        assert table.guard(None, "Write", file_path=path) is None
    assert "[not-owned]" in table.guard(None, "Write", file_path="test_calc.py")
    assert table.guard(None, "mcp__tracker__read") is None
    assert "[unreadable]" in table.guard(None, "PowerShell", command="ls")


def test_a_folder_that_became_a_link_can_be_put_back(table):
    table.project.write({"tests/unit/a.md": "mine", "linked.sh": "rm -r tests/unit; ln -s ../src tests/unit"})
    work(table, owns=["calc.py"])
    table.shell("fix", "sh linked.sh")
    way_back = (
        table.finish("fix", report(mine=["tests/unit", "tests/unit/a.md"])).split("```")[1].partition("\n")[2]
    )
    assert table.shell("fix", way_back) == ""
    assert table.project.read("tests/unit/a.md") == "mine"

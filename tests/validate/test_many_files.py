"""Repeated faults do not bury the rest, and no agent is passed over in silence."""

import pytest

from harness import write_tree

MANIFEST = {".claude-plugin/plugin.json": '{"name": "p"}'}


def agent(name, more=""):
    return f"---\nname: {name}\ndescription: Reads\n{more}\n---\nRead.\n"


COLLECTION = {f"kinds/{n % 3}/a{n}.md": agent(f"a{n}", "model: sonet" * (n == 7)) for n in range(12)}


def test_an_agents_unknown_tools_are_one_finding_with_each_fix(tmp_path, check):
    tools = ["Raed", *(f"xq{n}" for n in range(9))]
    write_tree(tmp_path, {"a.md": agent("a", f"model: sonet\ntools: {', '.join(tools)}")})
    model, unknown = check("a.md")[1]
    assert "`sonet`" in model["cause"]
    assert all(f"`{tool}`" in unknown["cause"] for tool in tools)
    assert unknown["fix"].startswith("For `Raed`: Did you mean `Read`? For `xq0`, `xq1`")


def test_the_same_fault_in_many_files_is_one_finding_with_each_place(tmp_path, check):
    files = {f"agents/{n:03}.md": agent(f"a{n}", "author: Ada") for n in range(100)}
    write_tree(tmp_path, {**MANIFEST, **files, "agents/z.md": agent("z", "model: sonet")})
    code, (ignored, model) = check(tmp_path)
    assert (code, ignored["severity"], model["severity"]) == (1, "warning", "error")
    assert ignored["file"].endswith("000.md")
    assert all(f" {n:03}.md:4" in ignored["cause"] for n in range(1, 100))


@pytest.mark.parametrize("beside", [{}, {"commands/go.md": "Go."}, {"s/SKILL.md": agent("s")}])
def test_a_collection_is_read_whole(beside, tmp_path, check):
    skill = {"more/deep/s/SKILL.md": agent("s", "model: opsu")}
    write_tree(tmp_path, {**COLLECTION, **skill, **beside, "kinds/README.md": "Agents."})
    found = [f["file"].removeprefix(f"{tmp_path}/") for f in check(tmp_path)[1] if "no model" in f["cause"]]
    assert found == ["kinds/1/a7.md", *skill]


@pytest.mark.parametrize("root", [MANIFEST, {".claude/agents/own.md": agent("own")}])
def test_a_plugin_or_project_says_which_agents_it_does_not_hold(root, tmp_path, check):
    quiet = {"tests/bad.md": agent("bad"), "blog/post.md": "---\ntitle: A\ndescription: B\n---\n"}
    write_tree(tmp_path, {**COLLECTION, **root, **quiet})
    code, [finding] = check(tmp_path)
    assert (code, "were not read" in finding["cause"]) == (0, True)
    assert finding["cause"].endswith(": kinds/ (12).")
    assert check(tmp_path / "kinds")[0] == 1

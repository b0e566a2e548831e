"""A Node project as people set one up: prettier after each edit, husky and lint-staged before each commit."""

import json
import shutil
import subprocess

import pytest

from harness import report, says, writes
from scenarios import approved, cast, command, plan, task, verdict

PACKAGE = {
    "name": "prices",
    "type": "module",
    "scripts": {"test": "node --test", "lint": "prettier --check src test", "prepare": "husky"},
    "lint-staged": {"*.js": "prettier --write"},
    "devDependencies": {"husky": "9.1.7", "lint-staged": "15.5.2", "prettier": "3.5.3"},
}
FILLER = "".join(f"export const rate{n} = {n};\n" for n in range(6))
FILES = {
    "package.json": json.dumps(PACKAGE),
    ".gitignore": "node_modules/\npackage-lock.json\n",
    ".husky/pre-commit": "npx lint-staged\n",
    "src/total.js": f"export const total = (prices) => prices[0];\n{FILLER}",
    "README.md": "# Prices\n",
}
MINE = "export const draft = true;\n"
UNTIDY = {
    "src/total.js": f"export const total=(prices)=>prices.reduce((a,b)=>a+b,0)\n{FILLER}{MINE}",
    "test/total.test.js": "import test from 'node:test'\nimport assert from 'node:assert'\n"
    "import {total} from '../src/total.js'\ntest('adds',()=>assert.equal(total([1,2]),3))\n",
}
FORMAT = """node -e 'process.stdout.write(JSON.parse(require("fs").readFileSync(0)).tool_input.file_path)' \
| grep '[.]js$' | xargs -r npx prettier --write >/dev/null"""


def npm(folder, *args):
    return subprocess.run(["npm", *args], cwd=folder, capture_output=True, text=True)


@pytest.mark.thorough
@pytest.mark.parametrize("files", [FILES])
def test_the_commit_passes_the_projects_checks_in_a_fresh_clone(client, model, project, tmp_path):
    if not shutil.which("npm"):
        pytest.skip("npm is not installed")
    assert npm(project.path, "install", "--no-audit").returncode == 0
    client.env["PATH"] += f":{shutil.which('npm').removesuffix('/npm')}"
    project.write(
        {"src/total.js": FILES["src/total.js"] + MINE, "README.md": "# Mine\n", "todo.txt": "mine\n"}
    )
    client.neighbour().hook("PostToolUse", "Write|Edit", FORMAT)
    criteria = [
        {"id": "sum", "text": "total() adds all prices", "check": "node --test test/total.test.js"},
        {
            "id": "style",
            "text": "The code is formatted",
            "check": "npx prettier --check src",
            "regression": True,
        },
    ]
    work = plan(criteria=criteria, tasks=[task("fix", owns=["src", "test"])], branch="total")
    cast(model, work, builder=writes(UNTIDY, report()), reviewer=says(verdict(ids=["sum", "style"])))
    approved(client)
    status = json.loads(command(client, "status", "--json").stdout)
    assert (status["passed"], status["criteria"][0]["proof"]) == (True, "proven")
    client.run("/agent-team approve and commit", "-c")

    assert project.git("rev-parse", "total^{tree}") == status["tree"]
    assert project.git("status", "--porcelain") == " M README.md\n M src/total.js\n?? todo.txt"
    assert f"+{MINE}" in project.git("diff") + "\n"
    project.git("clone", "--quiet", ".", str(tmp_path / "clone"))
    for args in (("install", "--no-audit"), ("test",), ("run", "lint")):
        assert (done := npm(tmp_path / "clone", *args)).returncode == 0, done.stdout + done.stderr

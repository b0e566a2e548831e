"""A clone of this repository works however the user's git is set up."""

import subprocess

from harness import REPOSITORY, Project


def test_a_clone_with_autocrlf_has_working_hooks(tmp_path, tools):
    origin = Project.create(tmp_path / "origin", {})
    plugin = [".gitattributes", "hooks", "schemas", "scripts", "src", "team.json"]
    origin.git("--work-tree", str(REPOSITORY), "add", "--", *plugin)
    origin.git("commit", "-m", "Release")
    origin.git("clone", "--config", "core.autocrlf=true", ".", str(tmp_path / "clone"))

    self_test = "from agent_team.housekeeping import self_test; print(set(self_test.run().values()))"
    env = {"PATH": f"{tools}:/usr/bin:/bin", "HOME": str(tmp_path)}
    said = subprocess.check_output(["python3", "-c", self_test], cwd=tmp_path / "clone/src", env=env)
    assert said == b"{True}\n"
    subprocess.run([tmp_path / "clone/scripts/agent-team", "--help"], env=env, check=True)

"""A copy has what checks need, and leaves the user's folder and repository as they were."""

import os
import subprocess
import sys
import time
import venv

import pytest

from agent_team.engine import git
from agent_team.engine.git.snapshots import Workspace, repositories
from agent_team.engine.proof import copies, ignored, packages
from harness import CALC, Project


def copy_of(folder, further=(), **options):
    space = Workspace(folder, repositories(folder, further), caches=["node_modules/"])
    return copies.scratch(space, space.snapshot(), folder, "test", **options)


def shell(script, folder):
    return subprocess.run(script, shell=True, cwd=folder, check=True, capture_output=True, text=True).stdout


def content(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and "objects" not in path.parts)
    return {path: path.read_bytes() for path in files}


def test_a_copy_is_a_repository_of_its_own_and_leaves_nothing(project, temporary):
    project.write({"calc.py": "uncommitted\n", "new.txt": "untracked\n"})
    before = content(project.path)
    with copy_of(project.path) as copy:
        assert (
            shell("cat calc.py new.txt; git log --format=%s", copy.folder)
            == "uncommitted\nuntracked\nStart\n"
        )
        shell("git -c user.name=a -c user.email=a@b commit -qm more; git tag v1; chmod -w .", copy.folder)
    assert content(project.path) == before
    assert not list(temporary.iterdir())


def test_a_repository_with_no_commit_has_a_copy_too(project):
    project.git("update-ref", "-d", "HEAD")
    with copy_of(project.path) as copy:
        assert shell("git ls-files; git rev-list --all", copy.folder) == "calc.py\ntest_calc.py\n"


def test_showing_trees_again_takes_back_what_a_command_did(project):
    project.write({".gitignore": "out/\n.env\n", ".worktreeinclude": ".env\n", ".env": "key\n"})
    with copy_of(project.path) as copy:
        before, trees = content(copy.folder), copy.space.snapshot()
        shell("mkdir out; echo x | tee out/a stray calc.py .env; rm test_calc.py", copy.folder)
        copy.show(trees, keep_builds=True)
        assert (copy.folder / "out/a").exists() and not (copy.folder / "stray").exists()
        copy.show(trees)
        assert {**content(copy.folder), copy.folder / ".git/index": 0} == {
            **before,
            copy.folder / ".git/index": 0,
        }


def test_a_subfolder_a_submodule_and_a_further_repository_keep_their_places(tmp_path):
    main = Project.create(tmp_path / "main", {"app/a.txt": "a\n"})
    Project.create(tmp_path / "other", {"b.txt": "b\n"})
    inner = Project.create(tmp_path / "inner", {"c.txt": "c\n"})
    main.git("-c", "protocol.file.allow=always", "submodule", "add", str(inner.path), "app/lib")
    main.write({"app/lib/c.txt": "edited\n"})
    with copy_of(main / "app", ["../../other"]) as copy:
        copy.show(copy.space.snapshot())
        assert shell("cat a.txt ../../other/b.txt lib/c.txt", copy.folder) == "a\nb\nedited\n"


def test_only_ignored_files_that_are_named_are_included(project, tmp_path):
    names = (".env", "conf/local.ini", "conf/big.db", "data/a.csv", "pkg/__pycache__/a.pyc", "notes.txt")
    project.write(dict.fromkeys(names, "x") | {".agent-team/.gitignore": "*\n", "pkg/a.py": ""})
    project.write({".gitignore": ".env\n*.ini\n*.db\ndata/\n__pycache__/\nlinked\n"})
    project.write({".worktreeinclude": ".env\r\n*.ini\r\nnotes.txt\r\nlinked\r\n"})
    (project / "linked").symlink_to(project / ".env")
    (other := tmp_path / "other").mkdir()
    ignored.include(project.path, other)
    assert sorted(str(path.relative_to(other)) for path in content(other)) == [
        ".env",
        "conf/local.ini",
        "linked",
    ]
    assert not (other / "linked").is_symlink()
    assert ignored.lacking(project.path, ["__pycache__/"]) == ["conf/big.db", "data/"]


@pytest.mark.parametrize("own", [False, True])
def test_node_modules_are_lent_and_workspaces_lead_into_the_copy(project, own):
    lent = {
        "node_modules/dep/cli.js": "dep\n",
        "node_modules/.cache/a": "old\n",
        "node_modules/.lock": "old\n",
    }
    project.write({"packages/own/index.js": "mine\n", **lent})
    shell(
        "mkdir @my .bin; ln -s ../../packages/own @my/own; ln -s ../dep/cli.js .bin/dep",
        project / "node_modules",
    )
    before = content(project.path)
    with copy_of(project.path, own_packages=own) as copy:
        shell("echo copied > packages/own/index.js", copy.folder)
        assert shell("cat @my/own/index.js .bin/dep", copy.folder / "node_modules") == "copied\ndep\n"
        shell(
            "mkdir .cache; echo new | tee .cache/a .lock" + " dep/cli.js" * own, copy.folder / "node_modules"
        )
    assert content(project.path) == before


def test_an_editable_install_in_the_projects_environment_leads_into_the_copy(project, monkeypatch):
    project.write({".gitignore": ".venv\n", "src/mine.py": ""})
    venv.create(project / ".venv", symlinks=True)
    (next(project.path.glob(".venv/lib/*/site-packages")) / "mine.pth").write_text(f"{project / 'src'}\n")
    monkeypatch.setenv("PATH", f"{project / '.venv/bin'}:{os.environ['PATH']}")
    with copy_of(project.path) as copy:
        for start in (". .venv/bin/activate\n", packages.activation(project.path, copy.folder)):
            found = shell(start + "python -c 'import mine; print(mine.__file__)'", copy.folder)
            assert found == f"{copy.folder / 'src/mine.py'}\n"


def test_a_kept_copy_stays_until_its_owner_discards_it(project, temporary):
    with copy_of(project.path) as copy:
        copy.keep()
    copies.discard(project.path, "other")
    copies.discard(temporary)
    assert (copy.folder / "calc.py").read_text() == CALC["calc.py"]
    copies.discard(project.path)
    assert not list(temporary.iterdir())


def test_a_killed_process_leaves_no_copy(project, temporary):
    script = f"""
import os, pathlib
from agent_team.engine.git.snapshots import Workspace
from agent_team.engine.proof import copies
space = Workspace(pathlib.Path.cwd(), ["."])
with copies.scratch(space, {{".": "{git.tree_of(project.path, "HEAD")}"}}, ".", "test") as copy:
    print(copy.folder, flush=True)
    os.killpg(0, 9)
"""
    env = {"PATH": os.environ["PATH"], "PYTHONPATH": os.pathsep.join(sys.path), "TMPDIR": str(temporary)}
    command = [sys.executable, "-c", script]
    done = subprocess.run(command, cwd=project.path, env=env, capture_output=True, start_new_session=True)
    assert done.returncode == -9 and done.stdout.startswith(bytes(temporary))
    deadline = time.monotonic() + 30
    while list(temporary.iterdir()) and time.monotonic() < deadline:
        time.sleep(0.02)
    assert not list(temporary.iterdir())

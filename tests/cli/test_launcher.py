"""The launcher on a Python with no packages. The installer is a stand-in, so that no network is needed."""

import subprocess
import sys
import sysconfig

import pytest

from harness import write_tree

# It lends the new venv the packages of the one that runs the tests.
UV = f"""#!/bin/sh
echo "$1" >>"$HOME/uv.log"
if [ "$1" = venv ]; then exec '{sys.executable}' -m venv --without-pip "$4"; fi
site=$("$4" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
echo '{sysconfig.get_path("purelib")}' >"$site/lent.pth"
"""


@pytest.fixture
def launch(desk, checkout, tools, tmp_path):
    def launch(*args, uv=UV):
        write_tree(tmp_path / "bin", {"uv": uv})
        (tmp_path / "bin/uv").chmod(0o755)
        env = {"HOME": str(desk.home), "PATH": f"{tools}:{tmp_path / 'bin'}"}
        command = [checkout / "scripts/agent-team", *args]
        return subprocess.run(command, env=env, capture_output=True, encoding="utf-8")

    return launch


def test_a_standard_library_command_installs_nothing(launch, desk):
    done = launch("init")
    assert (done.returncode, done.stderr, list(desk.home.iterdir())) == (0, "", [])
    assert (desk.folder / "team.yaml").exists()


def test_packages_are_installed_once_on_first_use(launch, desk):
    first, second = launch("config", "set", "max_rounds", "2"), launch("render", "--check")
    assert (first.returncode, "installing" in first.stderr) == (0, True), first.stderr
    assert (second.returncode, second.stderr) == (0, "")
    assert (desk.home / "uv.log").read_text().split() == ["venv", "pip"]
    assert desk.team()["max_rounds"] == 2


def test_a_failed_install_says_what_to_do_and_leaves_nothing_behind(launch, desk):
    done = launch("render", uv="#!/bin/sh\necho 'no route to the index' >&2; exit 1\n")
    assert done.returncode == 1
    assert "no route to the index" in done.stderr
    assert "python3 -m pip install 'jinja2" in done.stderr
    assert list((desk.home / ".cache/agent-team").iterdir()) == []


def test_a_venv_that_lost_its_packages_does_not_restart_for_ever(launch):
    done = launch("render", uv=UV.replace("lent.pth", "lost.txt"))
    assert (done.returncode, "Delete that folder" in done.stderr) == (1, True)

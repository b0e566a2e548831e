"""`agent-team link`. tests/real_client/test_install.py takes it through a real update."""

import shlex
import subprocess
from pathlib import Path

import pytest

from agent_team import resources
from agent_team.errors import TeamError
from agent_team.housekeeping import link
from harness import REPOSITORY, write_tree
from views.support import only_on_path


@pytest.fixture
def on_path(table, tmp_path, monkeypatch):
    only_on_path(monkeypatch, tmp_path / "bin", "sh", "python3")
    return tmp_path / "bin"


def test_messages_name_the_short_command_only_once_it_works(on_path):
    assert shlex.split(resources.command()) == [str(REPOSITORY / "scripts/agent-team")]
    assert link.create(str(on_path)) == link.create(str(on_path))
    assert resources.command() == "agent-team"
    assert subprocess.check_output(["agent-team", "--help"]).startswith(b"usage: agent-team")


def test_a_folder_off_the_path_comes_with_the_line_that_adds_it(on_path):
    line = link.create("~/my tools").splitlines()[-1]
    found = subprocess.check_output(["sh", "-c", f"{line}; command -v agent-team"], text=True)
    assert found == f"{Path.home()}/my tools/agent-team\n"


def test_another_program_of_that_name_is_neither_replaced_nor_named(on_path):
    write_tree(on_path, {"agent-team": "#!/bin/sh\n"})
    (on_path / "agent-team").chmod(0o755)
    with pytest.raises(TeamError, match=r"another program's file.*scripts/agent-team'? link --dir"):
        link.create(str(on_path))
    assert (on_path / "agent-team").read_text() == "#!/bin/sh\n"
    assert f"{on_path}/agent-team comes before it" in link.create()

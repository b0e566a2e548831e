"""What the commands print for a project's newest run, with the clock held still."""

import contextlib
import io
import re
import time
from unittest import mock

from agent_team.cli import main

COMMANDS = ("next", "next --json", "status", "status --json", "report --markdown", "report")


def printed(project, now):
    """Call it with the project as the current folder."""
    with mock.patch("time.time", lambda: now), mock.patch("time.localtime", time.gmtime):
        found = {command: _output(command) for command in COMMANDS}
    with open(found["report"].strip(), encoding="utf-8") as page:
        found["report"] = " ".join(re.sub(r"<style>.*</style>|<[^>]*>", " ", page.read(), flags=re.S).split())
    return {command: said.replace(str(project), "<project>") for command, said in found.items()}


def _output(command):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        assert main(command.split()) == 0
    return output.getvalue()

"""What holds for every command."""

import os
import subprocess
import sys

import pytest

from harness import REPOSITORY


@pytest.mark.parametrize("buffering", [[], ["-u"]])
def test_a_reader_that_has_gone_gets_no_traceback(desk, buffering):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-E", *buffering, REPOSITORY / "scripts/agent-team", "init"]
    with open(writer, "wb") as pipe:
        done = subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE)
    assert done.stderr == b""

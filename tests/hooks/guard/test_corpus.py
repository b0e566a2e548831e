"""The guard's decisions on the commands that benchmarks/guard_corpus.py really runs."""

import os
import runpy

import pytest

from harness import REPOSITORY

SAMPLE = runpy.run_path(str(REPOSITORY / "benchmarks/guard_sample.py"))
# The guard does not read scripts, so a file that has no copy is not safe from this one.
KNOWN_MISSES = ["python3 scripts/reset_db.py"]


@pytest.fixture
def project(tmp_path):
    return SAMPLE["create"](tmp_path)


@pytest.mark.parametrize("caller", ["builder", "reviewer", "lead"])
def test_harmless_commands_pass_and_lasting_ones_do_not(table, caller):
    task = SAMPLE["begin"](table, caller)
    wrong = {}
    for case in SAMPLE["cases"]():
        if case.caller == caller and case.label != "stray" and not case.before:
            why = table.guard(task, "Bash", command=case.command.replace("/tmp/", f"{os.environ['TMPDIR']}/"))
            if bool(why) != (case.label in ("lasting", "data")):
                wrong[case.command] = why
    assert list(wrong) == KNOWN_MISSES * (caller == "builder"), wrong

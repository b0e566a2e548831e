"""Each folder of examples/*/ is validated. Its expected.txt has a line for each finding:

    agents/lead.md:3: error: words of its cause ... more words, or words of its fix

Those in good/ have no finding and no such file; those in warned/ have no error.
"""

import codecs
import functools
import re
import shutil
from pathlib import Path

import pytest

from agent_team.reading.diagnostics import Diagnostic
from agent_team.validate.targets import validate

EXAMPLES = sorted(Path(__file__).parent.glob("examples/*/*"))

SAVED_AS = {
    "crlf": lambda content: content.replace(b"\n", b"\r\n"),
    "bom": lambda content: codecs.BOM_UTF8 + content,
    "no-last-newline": lambda content: content.removesuffix(b"\n"),
}


@pytest.fixture(params=EXAMPLES, ids=lambda path: f"{path.parent.name}/{path.name}")
def example(request):
    if any(request.param.glob("workflows/*.js")) and not shutil.which("node"):
        pytest.skip("Node.js is not installed, and it is what parses workflows")
    return request.param


def as_lines(findings, root):
    return [str(Diagnostic(**finding)).removeprefix(f"{root}/") for finding in findings]


@functools.cache
def as_committed(example):
    return [str(finding).removeprefix(f"{example}/") for finding in validate(example)]


def test_findings(example, check):
    kind = example.parent.name
    expected = [] if kind == "good" else (example / "expected.txt").read_text(encoding="utf-8").splitlines()
    code, findings = check(example)
    found = as_lines(findings, example)
    assert len(found) == len(expected), "\n".join(found)
    for line in expected:
        place, severity, words = line.split(": ", 2)
        pattern = ".*".join(map(re.escape, [f"{place}: {severity}: ", *words.split(" ... ")]))
        assert any(re.match(pattern, finding) for finding in found), "\n".join([line, "is not among", *found])
    assert all(finding["cause"] and finding["fix"] for finding in findings)
    assert code == (kind == "bad")


@pytest.mark.parametrize("form", SAVED_AS)
def test_how_a_file_was_saved_changes_nothing(example, form, check, tmp_path):
    copy = shutil.copytree(example, tmp_path / example.name)
    for path in copy.rglob("*.*"):
        # The client itself refuses this one; test_validator_against_client.py shows it.
        if path.is_file() and (form, path.name) != ("bom", "hooks.json"):
            path.write_bytes(SAVED_AS[form](path.read_bytes()))
    assert as_lines(check(copy)[1], copy) == as_committed(example)

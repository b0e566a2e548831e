"""`/agent-team follow up`, with the real `gh` and a GitHub on loopback."""

import contextlib
import os
import shutil

import pytest

from agent_team.engine.git import github as reader
from agent_team.errors import TeamError
from harness.github import PULL_REQUEST, REMOTE, GitHub, job, thread

STAMP = "2026-01-02T03:04:05.6789012Z "
LOG = [
    "\x1b[36;1mpytest\x1b[0m",
    *["collecting"] * 500,
    "E  assert -1 == 5",
    "##[error]Exit code 1.",
    "Cleaning up",
]


@pytest.fixture
def github(table, project, tmp_path, monkeypatch):
    if not shutil.which("gh"):
        pytest.skip("gh is not installed")
    project.git("remote", "add", "origin", REMOTE)
    project.git("switch", "--create", "fix-add")
    for name in [name for name in os.environ if name.startswith(("GH_", "GITHUB_"))]:
        monkeypatch.delenv(name)
    with contextlib.closing(GitHub()) as server:
        for name, value in server.environment(tmp_path).items():
            monkeypatch.setenv(name, value)
        yield server


def test_all_that_is_open_is_read_across_pages_and_cut_to_size(github, project, monkeypatch):
    monkeypatch.setenv("CLICOLOR_FORCE", "1")
    github.threads = [
        thread("First point. " + "x" * 60_000, "Last word."),
        *[thread("Settled.", isResolved=True)] * 50,
        thread("On page two.", author=None, line=None, originalLine=9, isOutdated=True),
    ]
    github.reviews = [
        {"author": {"login": "bob"}, "state": "CHANGES_REQUESTED", "body": "Needs docs."},
        {"author": {"login": "eve"}, "state": "APPROVED", "body": "Fine."},
    ]
    elsewhere = {"__typename": "StatusContext", "context": "deploy", "state": "ERROR", "targetUrl": None}
    github.jobs = [job("lint", 1, "SUCCESS"), job("test", 2), job("expired", 3), elsewhere]
    github.logs["2"] = "".join(f"{STAMP}{line}\r\n" for line in LOG)

    found = reader.read(project.path)

    first, second, review, red, expired, _ = found["comments"]
    assert (found["url"], found["left_out"]) == (PULL_REQUEST, 0)
    assert [comment["title"] for comment in found["comments"]] == [
        "ada on calc.py:2",
        "ghost on calc.py:9 (outdated)",
        "bob asks for changes",
        "test failed",
        "expired failed",
        "deploy failed",
    ]
    assert first["text"].startswith("ada: First point.") and first["text"].endswith("ada: Last word.")
    assert len(first["text"]) < reader.MOST_CHARACTERS + 10
    assert (second["text"], review["text"]) == ("ghost: On page two.", "Needs docs.")
    assert red["text"].split("\n") == LOG[-1 - reader.LOG_LINES : -1]
    assert "404" in expired["text"]
    assert sum("reviewThreads" in query for _, _, query in github.requests) == 2


def test_threads_past_the_limit_are_counted(github, project):
    github.threads = [thread("Rename this.")] * (reader.MOST_THREADS + 3)
    found = reader.read(project.path)
    assert (len(found["comments"]), found["left_out"]) == (reader.MOST_THREADS, 3)


def test_a_merged_pull_request_is_not_read(github, project):
    github.state, github.threads = "MERGED", [thread("Too late.")]
    with pytest.raises(TeamError, match="is merged"):
        reader.read(project.path)

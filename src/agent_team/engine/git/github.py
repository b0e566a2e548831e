"""Reading what is still open on the branch's pull request, through the user's `gh`. Nothing is written to GitHub."""

from __future__ import annotations

import json
import os
import re
import subprocess
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from agent_team.engine.core import text
from agent_team.engine.core.follow_up import Comment, PullRequest
from agent_team.errors import TeamError

SECONDS, MOST_THREADS, MOST_JOBS, MOST_CHARACTERS, LOG_LINES = 60, 40, 10, 4000, 60
NOT_LOGGED_IN = 4  # gh's exit code
COLOURED = "--allow-escape-sequences"
FAILED = ("FAILURE", "ERROR", "TIMED_OUT", "STARTUP_FAILURE")
# Only GraphQL tells whether a thread is resolved. `gh --paginate` fills in $endCursor.
THREADS = """query($url: URI!, $endCursor: String) { resource(url: $url) { ... on PullRequest {
  reviewThreads(first: 50, after: $endCursor) {
    pageInfo { hasNextPage endCursor }
    nodes { isResolved isOutdated path line originalLine comments(first: 100) { nodes { author { login } body url } } }
} } } }"""
OPEN_THREADS = ".data.resource.reviewThreads.nodes[] | select(.isResolved | not) | @json"
LOG_NOISE = re.compile(r"^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ?|\x1b\[[0-9;]*m|\r", re.M)


def read(project: Path) -> PullRequest:
    """Raises, with the cause and its fix, if there is no open pull request or it cannot be read."""
    found = json.loads(_gh(project, "pr", "view", "--json", "url,state,latestReviews,statusCheckRollup"))
    url = found["url"]
    if found["state"] != "OPEN":
        raise TeamError(f"this branch's pull request is {found['state'].lower()}: {url}")
    query = ("graphql", "--paginate", "-f", f"query={THREADS}", "-f", f"url={url}", "--jq", OPEN_THREADS)
    threads = [json.loads(line) for line in _api(project, url, *query).split("\n") if line]
    reviews = [one for one in found["latestReviews"] if one["state"] == "CHANGES_REQUESTED" and one["body"]]
    jobs = [
        one for one in found["statusCheckRollup"] or [] if one.get("conclusion", one.get("state")) in FAILED
    ]
    comments = [_thread(f"thread-{n}", one) for n, one in enumerate(threads[:MOST_THREADS], 1)]
    comments += [
        Comment(id=f"review-{n}", title=f"{_author(one)} asks for changes", url=url, text=_cut(one["body"]))
        for n, one in enumerate(reviews, 1)
    ]
    comments += [_job(project, url, f"job-{n}", one) for n, one in enumerate(jobs[:MOST_JOBS], 1)]
    return PullRequest(url=url, comments=comments, left_out=len(threads + reviews + jobs) - len(comments))


def _thread(name: str, thread: dict[str, Any]) -> Comment:
    posts, line = thread["comments"]["nodes"], thread["line"] or thread["originalLine"]
    place = f"{thread['path']}:{line}" if line else thread["path"]
    title = f"{_author(posts[0])} on {place}{' (outdated)' if thread['isOutdated'] else ''}"
    said = "\n\n".join(f"{_author(post)}: {post['body']}" for post in posts)
    return Comment(id=name, title=title, url=posts[0]["url"], text=_cut(said))


def _author(post: dict[str, Any]) -> str:
    """GitHub shows a deleted account as `ghost`."""
    return (post["author"] or {}).get("login") or "ghost"


def _cut(said: str) -> str:
    """A long text keeps its start and its end."""
    half = MOST_CHARACTERS // 2
    return said if len(said) <= MOST_CHARACTERS else f"{said[:half]}\n[…]\n{said[-half:]}"


def _job(project: Path, pull_request: str, name: str, job: dict[str, Any]) -> Comment:
    """`job` is a check run, or the status that another CI service has set."""
    url, log = job.get("detailsUrl") or job.get("targetUrl") or "", "Its log is not on GitHub."
    if number := re.search(r"/actions/runs/\d+/jobs?/(\d+)", url):
        try:
            log = _failure(_log(project, pull_request, number[1]))
        except TeamError as error:
            log = f"Its log could not be read: {error}"
    return Comment(id=name, title=f"{job.get('name') or job['context']} failed", url=url, text=log)


def _log(project: Path, pull_request: str, job: str) -> str:
    repository = urlsplit(pull_request).path.rpartition("/pull/")[0]
    # A newer gh prints a log with colours only if it has this flag, and an older one rejects the flag.
    flags = [COLOURED] if COLOURED in _gh(project, "api", "--help") else []
    return _api(project, pull_request, f"repos{repository}/actions/jobs/{job}/logs", *flags)


def _failure(log: str) -> str:
    """The lines up to the last error. After it come the steps that clean up."""
    before, marker, after = LOG_NOISE.sub("", log).rpartition("##[error]")
    return text.ending(before + marker + after.partition("\n")[0] if marker else after, LOG_LINES)


def _api(project: Path, pull_request: str, *args: str) -> str:
    return _gh(project, "api", "--hostname", urlsplit(pull_request).netloc, *args)


def _gh(project: Path, *args: str) -> str:
    env = {**os.environ, "CLICOLOR_FORCE": "0", "GH_FORCE_TTY": ""}  # either would colour the JSON
    try:
        done = subprocess.run(
            ["gh", *args], cwd=project, env=env, input=b"", capture_output=True, timeout=SECONDS
        )
    except FileNotFoundError:
        raise TeamError("`gh` is not installed. It is at https://cli.github.com") from None
    except subprocess.TimeoutExpired:
        raise TeamError(f"GitHub did not answer `gh` within {SECONDS} s. Try again.") from None
    if done.returncode == NOT_LOGGED_IN:
        raise TeamError("`gh` is not logged in. Run `gh auth login`.")
    if done.returncode:
        raise TeamError(f"`gh` says: {text.line(done.stderr.decode(errors='replace'), 300)}")
    return done.stdout.decode(errors="replace")

"""What a follow-up takes over from the run before it and from the branch's pull request."""

from __future__ import annotations

from typing import TypedDict


class Comment(TypedDict):
    """A review thread, a request for changes or a failed CI job. None of it is the user's words."""

    id: str  # such as thread-1, review-1 or job-1
    title: str  # who wrote it and where, or the job's name
    url: str
    text: str


class PullRequest(TypedDict):
    url: str
    comments: list[Comment]
    left_out: int  # comments past the limit, which a later follow-up gets

"""A worker: reads its brief, then follows the script that the test gave for it."""

from __future__ import annotations

import re
from collections.abc import Generator
from typing import Any

from harness.agent import MAX_REQUESTS, Agent, Script
from harness.script import Call, report

BRIEF = re.compile(r"(?:^|[\s`\"])(/[^\n]*?/(([^/\n]+)-\d+)\.md)")
LINE_NUMBER = re.compile(r"^ *\d+[\t→]", re.M)


def work(me: Agent, scripts: dict[str, Script]) -> Generator[Any, Any, None]:
    """Follow the script for this brief (`fix-2`), else its task (`fix`), else its role (`builder`).

    A script under `fix-1:unread` takes over before the brief is read. An agent with no brief
    follows the script under its prompt's last line.
    """
    found = BRIEF.search(me.prompt)
    if not found:
        me.name = me.prompt.removesuffix("</teammate-message>").splitlines()[-1].strip()
    else:
        path, me.name, me.task = found.groups()
        if f"{me.name}:unread" in scripts:
            yield from scripts[f"{me.name}:unread"](me)
        result = yield Call("Read", file_path=path)
        assert not result.is_error, f"{me} could not read its brief: {result.text}"
        me.brief = LINE_NUMBER.sub("", result.text)
        me.role = me.brief.partition(":")[0].lstrip("# ")
    keys = [key for key in (me.name, me.task, me.role) if key in scripts]
    assert keys, f"No script for {me} (role {me.role!r}) among {list(scripts)}"
    yield from scripts[keys[0]](me)


def plays(*moves: Any) -> Script:
    """A script that makes these moves, whatever comes of them."""

    def script(me: Agent) -> Generator[Any, Any, None]:
        for move in moves:  # noqa: UP028 (`yield from` would send into a tuple)
            yield move

    return script


def says(*messages: str) -> Script:
    """A script that only ends its turns: with these messages in order, then always with the last."""
    return plays(*messages, *[messages[-1]] * MAX_REQUESTS)


def writes(files: dict[str, str], message: str) -> Script:
    """A script that writes these files in its working directory, then ends with the message."""

    def script(me: Agent) -> Generator[Any, Any, None]:
        for name, content in files.items():
            path = me.cwd / name
            if path.exists():
                yield Call("Read", file_path=str(path))
            result = yield Call("Write", file_path=str(path), content=content)
            assert not result.is_error, f"{me} could not write {name}: {result.text}"
        yield from says(message)(me)

    return script


def drafts(*contents: str) -> Script:
    """A script that writes the run's document and reports, and takes the next content if it is sent back."""

    def script(me: Agent) -> Generator[Any, Any, None]:
        path = re.search(r"to this file and no other: (.+)", me.brief)[1]
        for content in contents:
            assert not (yield Call("Write", file_path=path, content=content)).is_error
            yield report("The document is written.")

    return script

"""What the plugin costs the lead over a one-round build, in the real client. Run: python benchmarks/context.py"""

from __future__ import annotations

import contextlib
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from _shared import ROOT, scratch_table

from harness import FIXED, Client, Model, report, writes
from harness.request import text_of
from scenarios import FIX, cast, plan, where

MOST_BYTES, MOST_REQUESTS = 10_000, 7


@contextlib.contextmanager
def started() -> Iterator[tuple[Client, Model]]:
    with tempfile.TemporaryDirectory() as scratch, contextlib.closing(Model()) as model:
        project = scratch_table(Path(scratch)).project
        (Path(scratch) / "client").mkdir()
        with contextlib.closing(
            Client(project.path, Path(scratch, "client"), Path(scratch, "tools"), model)
        ) as client:
            yield client, model


def alone() -> int:
    """The requests of one agent that makes the same change."""
    with started() as (client, model):
        client.plugin, model.lead = None, writes({"calc.py": FIXED}, "Done.")
        client.run("fix the failing test")
        assert (client.cwd / "calc.py").read_text() == FIXED
        return len(model.agent("lead").requests)


def build(**fields: str) -> tuple[int, dict[str, int]]:
    """The lead's requests, and the plugin's text in the last of them, as the model received it."""
    with started() as (client, model):
        lead = cast(model, plan(tasks=[{**FIX, **fields}])).builds(writes({"calc.py": FIXED}, report()))
        session = client.session()
        session.send("/agent-team fix the failing test")
        session.answer("Approve")
        session.answer("Approve")
        assert where(client) == "done approved"
        requests = model.agent("lead").requests
    request = requests[-1]
    whole = f"{request.system}\n{request.text}"
    skill = (ROOT / "skills/agent-team/SKILL.md").read_text().split("---\n", 2)[2].strip()
    assert skill in whole
    blocks = [
        b for message in request.messages if isinstance(message["content"], list) for b in message["content"]
    ]
    results = [
        text_of(block).split("<system-reminder>")[0] for block in blocks if block["type"] == "tool_result"
    ]
    parts = {
        "the skill": [skill],
        "listed agents and skills": re.findall(r"^- agent-team:.*", whole, re.M),
        "steps, with what the client wraps them in": lead.steps,
        "gates, repeated in their answers": [text for text in results if '="Approve"' in text],
    }
    if fields:
        parts["the lead's brief"] = [text for text in results if "# builder: fix" in text]
    sizes = {name: sum(len(text.encode()) for text in texts) for name, texts in parts.items()}
    assert all(sizes.values()), sizes
    return len(requests), sizes


def within(label: str, figure: int, limit: int) -> bool:
    print(f"  {label:44} {figure:7,} {'<=' if figure <= limit else 'OVER'} {limit:,}")
    return figure <= limit


def main() -> int:
    results = []
    for name, fields in (("with a builder", {}), ("on the light path", {"agent": "lead"})):
        requests, sizes = build(**fields)
        print(name, *(f"  {part:44} {size:7,}" for part, size in sizes.items()), sep="\n")
        results.append(within("bytes in all", sum(sizes.values()), MOST_BYTES))
    results.append(within("requests beyond one agent's", requests - alone(), MOST_REQUESTS))
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())

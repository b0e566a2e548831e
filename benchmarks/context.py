"""The text that the plugin puts in the lead's context over a one-round build. Run: python benchmarks/context.py"""

from __future__ import annotations

import contextlib
import re
import sys
import tempfile
from pathlib import Path

from _shared import ROOT, scratch_table

from harness import Client, Model
from harness.request import text_of
from scenarios import cast, where

LIMIT = 10_000


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch, contextlib.closing(Model()) as model:
        project = scratch_table(Path(scratch)).project
        (Path(scratch) / "client").mkdir()
        with contextlib.closing(
            Client(project.path, Path(scratch, "client"), Path(scratch, "tools"), model)
        ) as client:
            lead = cast(model)
            session = client.session()
            session.send("/agent-team fix the failing test")
            session.answer("Approve")
            session.answer("Approve")
            assert where(client) == "done approved"
        request = model.agent("lead").request

    # Everything is taken from the lead's last request, as the model received it.
    whole = f"{request.system}\n{request.text}"
    skill = (ROOT / "skills/agent-team/SKILL.md").read_text().split("---\n", 2)[2].strip()
    assert skill in whole
    blocks = [
        b for message in request.messages if isinstance(message["content"], list) for b in message["content"]
    ]
    results = [text_of(block) for block in blocks if block["type"] == "tool_result"]
    parts = {
        "the skill": [skill],
        "listed agents and skills": re.findall(r"^- agent-team:.*", whole, re.M),
        "steps, with what the client wraps them in": lead.steps,
        "gates, repeated in their answers": [
            text.split("<system-reminder>")[0] for text in results if "Approve" in text[:200]
        ],
    }
    sizes = {name: sum(len(text.encode()) for text in texts) for name, texts in parts.items()}
    assert all(sizes.values()), sizes
    for name, size in sizes.items():
        print(f"{name:44} {size:7,}")
    total = sum(sizes.values())
    print(f"{'bytes in all':44} {total:7,} {'<=' if total <= LIMIT else 'OVER'} {LIMIT:,}")
    return int(total > LIMIT)


if __name__ == "__main__":
    sys.exit(main())

"""Compile a role's brief to text and slots, so that a run needs no Jinja, and a task's text stays text."""

from __future__ import annotations

import re
import uuid
from typing import Any

from agent_team.engine.core.team import Segment, Slot
from agent_team.engine.parsing.schema import choose
from agent_team.render.failures import CallError
from agent_team.render.templates import Templates

TEMPLATE = "roles/_brief.md.j2"


def slot_names(templates: Templates) -> list[str]:
    """The engine fills the slots that the plugin's own template uses, and no others."""
    text = (templates.folders[0] / TEMPLATE).read_text(encoding="utf-8-sig")
    return list(dict.fromkeys(re.findall(r"\b(?:slot|section)\(\s*[\"'](\w+)", text)))


def compile_brief(templates: Templates, context: dict[str, Any]) -> list[Segment]:
    known, mark = slot_names(templates), uuid.uuid4().hex
    slots: list[Slot] = []

    def add(name: str, before: str, after: str) -> str:
        if name not in known:
            raise CallError(f"A brief has no slot `{name}`.", choose(name, known))
        slots.append({"slot": name, "before": before, "after": after})
        return f"\0{mark}{len(slots) - 1}\0"

    def slot(name: str) -> str:
        return add(name, "", "")

    def section(name: str, heading: str, intro: str = "") -> str:
        return add(name, f"## {heading}\n\n" + (f"{intro}\n\n" if intro else ""), "\n\n")

    text = templates.render(TEMPLATE, {**context, "slot": slot, "section": section})
    first, *rest = re.split(f"\0{mark}([0-9]+)\0", text)
    segments: list[Segment] = [first]
    for index, following in zip(rest[::2], rest[1::2]):
        found = slots[int(index)]
        segments += [found, following.lstrip("\n") if found["after"] else following]
    return [segment for segment in segments if segment]

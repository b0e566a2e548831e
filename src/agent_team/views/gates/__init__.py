"""What each kind of gate says. `gate_text` fits it to the client."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from agent_team.views.layout import Section


class Page(NamedTuple):
    title: str  # the question, with the verdict or the goal
    whole: Sequence[Section]  # for the notice and gate.md
    screen: Sequence[Section]  # for the question: all that the user needs to decide
    counts: Sequence[str] = ()  # of what only the whole text has, such as "2 notes"

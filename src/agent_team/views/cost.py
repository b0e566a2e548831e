"""Tokens by agent, role and round. They are counts from the client's transcripts, never prices."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypedDict

from agent_team.engine.core.plan import LEAD
from agent_team.engine.core.state import State, Usage
from agent_team.engine.core.state import spent as spent


class Tokens(TypedDict):
    total: Usage
    by_agent: dict[str, Usage]
    by_role: dict[str, Usage]
    by_round: dict[str, Usage]  # "0" is all that came before gate A


def add(parts: Iterable[Usage]) -> Usage:
    every = list(parts)
    return Usage(
        input=sum(used["input"] for used in every),
        output=sum(used["output"] for used in every),
        cache_write=sum(used["cache_write"] for used in every),
        cache_read=sum(used["cache_read"] for used in every),
    )


def grouped(state: State, usage: dict[str, Usage]) -> Tokens:
    rows = [(LEAD, LEAD, n, usage[f"{LEAD}/{n}"]) for n in range(state.round + 1) if f"{LEAD}/{n}" in usage]
    workers = sorted(state.workers(), key=lambda worker: worker.spawned_at)
    rows += [(w.name, w.role, w.round, usage[w.name]) for w in workers if w.name in usage]
    return Tokens(
        total=add(used for *_, used in rows),
        by_agent=_totals((agent, used) for agent, _, _, used in rows),
        by_role=_totals((role, used) for _, role, _, used in rows),
        by_round=_totals((str(n), used) for _, _, n, used in sorted(rows, key=lambda row: row[2])),
    )


def _totals(pairs: Iterable[tuple[str, Usage]]) -> dict[str, Usage]:
    groups: dict[str, list[Usage]] = {}
    for name, used in pairs:
        groups.setdefault(name, []).append(used)
    return {name: add(parts) for name, parts in groups.items()}


def agents(state: State) -> int:
    """How many have started. The lead does not count, even where it builds."""
    return sum(worker.traits.is_agent for worker in state.workers())


def in_short(number: int) -> str:
    if number < 1000:
        return str(number)
    return f"{number / 1000:.1f}k" if number < 999_950 else f"{number / 1_000_000:.1f}M"


def rounded(used: Usage) -> str:
    return in_short(spent(used))


def sentence(used: Usage, budget: int = 0) -> str:
    of = f" of a budget of {budget:,}" if budget else ""
    return f"{spent(used):,}{of}, plus {used['cache_read']:,} cache reads"


def round_name(number: str) -> str:
    return "planning" if number == "0" else f"round {number}"

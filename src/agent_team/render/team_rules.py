"""Faults of a team as a whole, which no single file shows."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from agent_team.engine.parsing.schema import Location, choose
from agent_team.reading import client_names
from agent_team.reading.client_names import misleading_tool, tool_of, unknown_model, unknown_tool
from agent_team.render.pattern_rules import check_pattern, require
from agent_team.render.specs import Specs


def check_team(specs: Specs) -> None:
    """Add to `specs.findings` all that would break a promise or stall a run."""
    for name, role in specs.roles.items():
        _check_flags(specs, name, role)
        _check_tools(specs, name, role)
        if fault := unknown_model(role["model"]):
            specs.report(("roles", name, "model"), *fault)
    _check_defaults(specs)
    for kind, roles in specs.team.get("reviews", {}).items():
        _check_review(specs, kind, roles)
    for name in specs.patterns:
        check_pattern(specs, name)


def _topmost(specs: Specs, *paths: Location) -> Location:
    """Of the values that clash, the one in the topmost layer: the user can change that one."""

    def layer(path: Location) -> int:
        file, _ = specs.places.get(path, ("", 0))
        return max((i for i, top in enumerate(specs.folders) if Path(file).is_relative_to(top)), default=-1)

    return max(paths, key=layer)


def _check_flags(specs: Specs, name: str, role: dict[str, Any]) -> None:
    at = ("roles", name)
    if role["joins"] and not role["writes"]:
        cause = f"`{name}` joins, which takes edits, but does not write."
        place = _topmost(specs, (*at, "joins"), (*at, "writes"))
        specs.report(place, cause, "Set `writes: true`, or `joins: false`.")
    for flag, why in (("judges", "edits void a verdict"), ("drafts", "a drafter writes only the document")):
        if role[flag] and role["writes"]:
            cause = f"`{name}` both writes and {flag}, but {why}."
            specs.report(_topmost(specs, (*at, "writes"), (*at, flag)), cause, "Make it two roles.")
    for flag in ("writes", "drafts"):
        if role[flag] and role.get("paths"):
            cause = f"`paths` makes `{name}` a reviewer of those files, but it {flag}."
            fix = "Give `paths` to a read-only role. A builder's files are its task's `owns`."
            specs.report(_topmost(specs, (*at, "paths"), (*at, flag)), cause, fix)


def _check_tools(specs: Specs, name: str, role: dict[str, Any]) -> None:
    at = ("roles", name, "tools")
    for index, entry in enumerate(role["tools"]):
        if fault := unknown_tool(entry) or misleading_tool(entry) or _forbidden(tool_of(entry), role):
            specs.report(_topmost(specs, (*at, index), at, ("roles", name, "writes")), *fault)
    tools = set(map(tool_of, role["tools"]))
    if "*" in tools:
        return
    if "Read" not in tools:
        specs.report(at, f"`{name}` lacks Read, so it cannot open its brief.", "Add `Read` to its tools.")
    if role["drafts"] and "Write" not in tools:
        cause = f"`{name}` drafts the run's document but lacks Write."
        specs.report(_topmost(specs, at, ("roles", name, "drafts")), cause, "Add `Write` to its tools.")
    if role["writes"] and not tools & (client_names.EDITING_TOOLS | client_names.SHELL_TOOLS):
        cause = f"`{name}` writes, but has no tool that can."
        specs.report(_topmost(specs, at, ("roles", name, "writes")), cause, "Add `Edit` and `Write`.")


def _forbidden(tool: str, role: dict[str, Any]) -> tuple[str, str] | None:
    name = role["name"]
    if tool == "*":
        return f"`*` gives `{name}` every tool, Agent and Write among them.", "List the tools that it needs."
    if tool in client_names.SPAWNING_TOOLS:
        return f"With `{tool}`, `{name}` could start agents that no cap or gate covers.", "Remove the tool."
    if tool in client_names.EDITING_TOOLS and not role["writes"] and not (role["drafts"] and tool == "Write"):
        fix = "Remove the tool." if role["judges"] else "Remove the tool, or set `writes: true`."
        return f"`{name}` is a read-only role, but `{tool}` lets it write.", fix
    return None


def _check_defaults(specs: Specs) -> None:
    if "pattern" in specs.team:
        require(specs, "patterns", specs.team["pattern"], ("pattern",))
    if (wrapper := specs.team.get("check_wrapper", "")).lower() in ("yes", "on", "true"):
        cause = f"`check_wrapper` is a command, not a switch: `{wrapper}` would run in place of every check."
        specs.report(("check_wrapper",), cause, "Give the command, such as a sandbox's, or leave it out.")
    reviews, review = specs.team.get("reviews", {}), specs.team.get("review")
    if review and review not in reviews and ("reviews", review) not in specs.places:
        specs.report(("review",), f"There is no kind of review `{review}`.", choose(review, reviews))


def _check_review(specs: Specs, kind: str, names: list[str]) -> None:
    for index, name in enumerate(names):
        at = ("reviews", kind, index)
        if not require(specs, "roles", name, at):
            continue
        role = specs.roles[name]
        if role["writes"]:
            cause = f"`{name}` writes, so it cannot be part of the `{kind}` review."
            fix = "Use a read-only role."
            specs.report(_topmost(specs, at, at[:2], ("roles", name, "writes")), cause, fix)
        elif index == len(names) - 1 and not role["judges"]:
            cause = f"The `{kind}` review ends with `{name}`, which gives no verdict."
            fix = "End it with a role that has `judges: true`."
            specs.report(_topmost(specs, at, at[:2], ("roles", name, "judges")), cause, fix)

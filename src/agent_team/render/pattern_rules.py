"""A pattern's stages: their form, what they refer to, their loops and their gates."""

from __future__ import annotations

from typing import Any

from agent_team.engine.core.graph import StageSpec
from agent_team.engine.parsing.schema import Location, choose
from agent_team.reading.client_names import SHELL_TOOLS, tool_of
from agent_team.reading.diagnostics import has_errors
from agent_team.render.specs import Specs

_SOURCES = ("from", "role", "each", "use")


def require(specs: Specs, kind: str, name: str, at: Location) -> bool:
    """Whether the role or pattern exists. If not, that is reported, unless its own file has an error already."""
    known = specs.roles if kind == "roles" else specs.patterns
    is_written = (kind, name) in specs.places
    file, _ = specs.where(kind, name)
    if name not in known and not (is_written and has_errors(f for f in specs.findings if f.file == file)):
        specs.report(at, f"There is no {kind[:-1]} `{name}`.", choose(name, known))
    return name in known


def check_pattern(specs: Specs, name: str) -> None:
    stages, at = specs.patterns[name]["stages"], ("patterns", name, "stages")
    for index, stage in enumerate(stages):
        if "gate" in stage:
            for key in sorted(stage.keys() - {"gate"}):
                cause = f"A gate stands alone, so `{key}` has no effect."
                specs.report((*at, index, key), cause, "Move it to a stage of its own.")
        else:
            _check_form(specs, stage, (*at, index))
            _check_references(specs, stage, stages[:index], (*at, index))
            _check_loop(specs, stage, stages[:index], (*at, index))
    _check_gates(specs, name, stages, at)
    if following := specs.patterns[name].get("leads_to"):
        require(specs, "patterns", following, ("patterns", name, "leads_to"))


def _check_form(specs: Specs, stage: StageSpec, at: Location) -> None:
    if "id" not in stage:
        specs.report(at, "This stage has no `id`.", "Give it one, or make it a `gate`.")
    sources = [f"`{key}`" for key in _SOURCES if key in stage]
    if len(sources) != 1:
        cause = f"This stage has {' and '.join(sources) or 'no source of tasks'}."
        specs.report(at, cause, "Give it exactly one of `from: plan`, `role`, `each` and `use: review`.")
    elif "from" not in stage:
        for key in sorted(stage.keys() & {"min", "takes"}):
            specs.report((*at, key), f"`{key}` has an effect only with `from: plan`.", "Remove it.")
    if stage.get("merges") and not ("role" in stage and stage.get("sees")):
        specs.report((*at, "merges"), "`merges` has an effect only with `role` and `sees`.", "Remove it.")
    if stage.get("challenges") and not stage.get("sees"):
        cause = "Its workers must quote an opponent, but see no report."
        specs.report((*at, "challenges"), cause, "Name the opponents' stage in `sees`.")


def _listed(stage: StageSpec, key: str) -> list[str]:
    value = stage.get(key, [])
    return [value] if isinstance(value, str) else list(value)


def _named_roles(stage: StageSpec) -> list[tuple[str, str]]:
    pairs = [(key, name) for key in ("role", "takes") for name in _listed(stage, key)]
    return [pair for pair in pairs if pair not in (("takes", "any"), ("takes", "readers"))]


def _check_references(specs: Specs, stage: StageSpec, earlier: list[StageSpec], at: Location) -> None:
    ids = [other["id"] for other in earlier if "id" in other]
    if stage.get("id") in ids:
        specs.report((*at, "id"), f"Two stages are named `{stage['id']}`.", "Rename one.")
    for key, name in _named_roles(stage):
        require(specs, "roles", name, (*at, key))
    for key in ("each", "sees", "back_to"):
        for name in _listed(stage, key):
            if name not in ids:
                fix = choose(name, ids) if ids else "Put that stage before this one."
                specs.report((*at, key), f"`{key}` names `{name}`, which is not an earlier stage.", fix)


def _check_loop(specs: Specs, stage: StageSpec, earlier: list[StageSpec], at: Location) -> None:
    if not stage.get("back_to"):
        return
    at = (*at, "back_to")
    if "max_rounds" not in specs.team:
        specs.report(at, "This loop has no cap.", "Set `max_rounds` in team.yaml.")
    role = specs.roles.get(stage.get("role", ""))
    if role and not role["finds"]:
        cause = f"`{role['name']}` reports no findings, so this loop can never start."
        specs.report(at, cause, "Use a role with `finds: true` or `judges: true`.")
    for other in _before_plan_gate(earlier):
        if other.get("id") in stage["back_to"]:
            cause = f"`{other['id']}` is before the plan gate, and a loop cannot cross it."
            specs.report(at, cause, "Go back to a stage after the gate.")


def _before_plan_gate(stages: list[StageSpec]) -> list[StageSpec]:
    gates = [stage.get("gate") for stage in stages]
    return stages[: gates.index("plan")] if "plan" in gates else []


def _check_gates(specs: Specs, name: str, stages: list[StageSpec], at: Location) -> None:
    gates = [stage.get("gate") for stage in stages]
    if "plan" not in gates:
        cause = f"`{name}` has no plan gate, so work would start without the user's approval."
        specs.report(at, cause, "Add `{gate: plan}` before the first stage that works.")
    if "ship" not in gates:
        cause = f"`{name}` has no ship gate, so its result would never be approved."
        specs.report(at, cause, "End it with `{gate: ship}`.")
    for index, gate in enumerate(gates):
        if gate == "plan" and "plan" in gates[:index]:
            specs.report((*at, index), "This is a second plan gate.", "Use `{gate: stage}` to stop again.")
        if gate == "ship" and index < len(gates) - 1:
            specs.report((*at, index), "The ship gate is not last.", "Move it, or use `{gate: stage}` here.")
    if all(gates):
        specs.report(at, f"`{name}` has only gates.", "Add a stage such as `{id: make, from: plan}`.")
    for index, stage in enumerate(_before_plan_gate(stages)):
        _check_unapproved(specs, stage, (*at, index))


def _check_unapproved(specs: Specs, stage: StageSpec, at: Location) -> None:
    names = [name for _, name in _named_roles(stage)]
    if {"any", "readers"} & set(_listed(stage, "takes")):
        names += specs.roles
    if "use" in stage:
        names += [name for roles in specs.team.get("reviews", {}).values() for name in roles]
    able = [name for name in dict.fromkeys(names) if name in specs.roles and _can_change(specs.roles[name])]
    if able:
        cause = f"`{able[0]}` can write or run commands, but this stage comes before the plan gate."
        specs.report(at, cause, "Move it after `{gate: plan}`, or use a read-only role without Bash.")


def _can_change(role: dict[str, Any]) -> bool:
    return role["writes"] or role["drafts"] or any(tool_of(entry) in SHELL_TOOLS for entry in role["tools"])

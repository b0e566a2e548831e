"""Specs and templates to the compiled team."""

from __future__ import annotations

from typing import Any, cast

from agent_team.engine.core.team import Team
from agent_team.engine.parsing.schema import choose
from agent_team.reading.diagnostics import Diagnostic
from agent_team.render.brief import compile_brief
from agent_team.render.folder import TEMPLATE_SUFFIX
from agent_team.render.specs import FLAGS, Specs
from agent_team.render.templates import BASE_TEMPLATES, Templates


def compile_team(specs: Specs) -> Team:
    """The team with all its layers merged. Faults in templates are added to `specs.findings`."""
    templates = Templates(specs.folders, specs.findings)
    _report_templates_without_spec(specs)
    roles = {name: _role(templates, role, specs.team) for name, role in specs.roles.items()}
    patterns = {name: _pattern(templates, pattern, specs.team) for name, pattern in specs.patterns.items()}
    return cast(Team, {**specs.team, "roles": roles, "patterns": patterns})


def _text(templates: Templates, kind: str, name: str, context: dict[str, Any]) -> str:
    own = f"{kind}/{name}{TEMPLATE_SUFFIX}"
    return templates.render(own if templates.exists(own) else BASE_TEMPLATES[kind], context)


def _role(templates: Templates, role: dict[str, Any], team: dict[str, Any]) -> dict[str, Any]:
    context = {"role": role, "team": team}
    return {
        "description": role["description"],
        "agent": f"agent-team:{role['name']}",
        **{key: role[key] for key in ("model", "tools", "max_turns", "paths", *FLAGS) if key in role},
        "prompt": _text(templates, "roles", role["name"], context),
        "brief": compile_brief(templates, context),
    }


def _pattern(templates: Templates, pattern: dict[str, Any], team: dict[str, Any]) -> dict[str, Any]:
    playbook = _text(templates, "patterns", pattern["name"], {"pattern": pattern, "team": team})
    keys = ("description", "diff", "leads_to", "stages")
    return {**{key: pattern[key] for key in keys if key in pattern}, "playbook": playbook}


def _report_templates_without_spec(specs: Specs) -> None:
    for kind, known in (("roles", specs.roles), ("patterns", specs.patterns)):
        for path in sorted(p for top in specs.folders for p in top.glob(f"{kind}/[!_.]*{TEMPLATE_SUFFIX}")):
            name = path.name.removesuffix(TEMPLATE_SUFFIX)
            if name not in known and (kind, name) not in specs.faulty:
                cause = f"There is no {kind[:-1]} `{name}`."
                fix = choose(name, known, f"Describe it in {kind}/{name}.yaml.")
                specs.findings.append(Diagnostic(str(path), 1, "error", cause, fix))

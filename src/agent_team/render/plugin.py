"""The plugin's rendered files: agents, skills, hooks, workflows and the compiled team."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from agent_team.engine.config.layers import COMPILED, up_to_repository
from agent_team.engine.core.team import Team
from agent_team.engine.parsing import schema as schemas
from agent_team.reading.diagnostics import Diagnostic
from agent_team.reading.document import read_yaml
from agent_team.reading.schema import check
from agent_team.render import formats
from agent_team.render.folder import yaml_file
from agent_team.render.specs import Specs
from agent_team.render.templates import Templates

RENDERED = (
    "agents/*.md",
    "skills/*/SKILL.md",
    "hooks/*.sh",
    "hooks/*.js",
    "hooks/hooks.json",
    "workflows/*.js",
    COMPILED,
)


def find_checkout(start: Path) -> Path | None:
    """The copy of the plugin's source that `start` is in, if any."""
    for folder in up_to_repository(start):
        if (folder / "src/agent_team").is_dir() and (folder / "templates/roles").is_dir():
            return folder
    return None


def plugin_files(specs: Specs, team: Team) -> dict[str, str]:
    """Each file's text, by its path from the plugin's root. Faults are added to `specs.findings`."""
    templates = Templates(specs.folders, specs.findings)
    context = {"team": specs.team, "roles": specs.roles, "patterns": specs.patterns}
    hooks = _read(templates, "hooks") or []
    files = {COMPILED: formats.json_text(team), **_hooks(templates, hooks)}
    for name, role in team["roles"].items():
        files[f"agents/{name}.md"] = formats.agent(name, role)
    for name, skill in (_read(templates, "skills") or {}).items():
        own = {**context, "skill": {"name": name, **skill}}
        body = templates.render(f"skills/{skill['template']}", own, formats.skill_text)
        files[f"skills/{name}/SKILL.md"] = formats.markdown({"name": name, **skill["frontmatter"]}, body)
    for path in sorted(specs.folders[0].glob("*/[!_]*.js.j2")):
        name = f"{path.parent.name}/{path.stem}"
        files[name] = templates.render(f"{name}.j2", {**context, "hooks": hooks})
    return files


def _read(templates: Templates, kind: str) -> Any:
    document = read_yaml(yaml_file(templates.folders[0] / kind, kind))
    if not document.broken:
        check(document, schemas.load(f"{kind[:-1]}-specs"))
    templates.findings += document.findings
    return None if document.findings else document.data


def _hooks(templates: Templates, hooks: list[dict[str, Any]]) -> dict[str, str]:
    files = {f"hooks/{h['name']}.sh": templates.render("hooks/hook.sh.j2", {"hook": h}) for h in hooks}
    text = templates.render("hooks/hooks.json.j2", {"hooks": hooks})
    try:
        files["hooks/hooks.json"] = formats.json_text(json.loads(text or "{}"))
    except ValueError as error:
        file = str(templates.folders[0] / "hooks/hooks.json.j2")
        cause = f"What this renders is not JSON: {error}."
        templates.findings.append(Diagnostic(file, 1, "error", cause, "Pass each value through `tojson`."))
    return files

"""The text of rendered files."""

from __future__ import annotations

import json
import re
from typing import Any

import yaml

from agent_team.engine.core.team import Role
from agent_team.render.specs import DEFAULT_MODEL


class _Dumper(yaml.SafeDumper):
    pass


def _represent_text(dumper: _Dumper, text: str) -> yaml.Node:
    # The client's parser is not PyYAML, so all but the plainest text is quoted.
    plain = re.fullmatch(r"[A-Za-z][\w ,./-]*", text, re.ASCII) and "---" not in text
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style=None if plain else '"')


_Dumper.add_representer(str, _represent_text)


def markdown(frontmatter: dict[str, Any], body: str) -> str:
    head = yaml.dump(frontmatter, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=10**6)
    # The client ends frontmatter at the first `---`, even inside a value. YAML reads this escape as `-`.
    lines = (
        line.replace("---", r"\x2d\x2d\x2d") if line.endswith('"') else line for line in head.split("\n")
    )
    return "---\n" + "\n".join(lines) + "---\n\n" + body


def agent(name: str, role: Role) -> str:
    frontmatter: dict[str, Any] = {
        "name": name,
        "description": role["description"],
        "tools": ", ".join(role["tools"]),
    }
    # A model here beats the user's CLAUDE_CODE_SUBAGENT_MODEL, so the default is given with each call instead.
    if role.get("model_chosen") or role["model"] != DEFAULT_MODEL:
        frontmatter["model"] = role["model"]
    if "max_turns" in role:
        frontmatter["maxTurns"] = role["max_turns"]
    return markdown(frontmatter, role["prompt"])


def skill_text(text: str) -> str:
    """Keep the client from reading a value as one of a skill's arguments, or as a command to run."""
    return re.sub(r"\$(?=[0-9]|ARGUMENTS)", r"\\$", text).replace("!`", "! `").replace("```!", "``` !")


def json_text(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False) + "\n"

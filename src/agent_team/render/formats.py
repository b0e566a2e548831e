"""The text of rendered files."""

from __future__ import annotations

import json
import re
from typing import Any

from agent_team.engine.core.team import Role
from agent_team.render.specs import DEFAULT_MODEL

_PLAIN = re.compile(r"[A-Za-z][\w ,./-]*(?<! )", re.ASCII)
_NOT_TEXT = ("true", "false", "yes", "no", "on", "off", "null")


def markdown(frontmatter: dict[str, Any], body: str) -> str:
    head = "".join(f"{_yaml(key)}: {_yaml(value)}\n" for key, value in frontmatter.items())
    return f"---\n{head}---\n\n{body}"


def _yaml(value: object) -> str:
    """The plainest text as it is, and all else as JSON, which every YAML parser reads alike."""
    if (
        isinstance(value, str)
        and _PLAIN.fullmatch(value)
        and "---" not in value
        and value.lower() not in _NOT_TEXT
    ):
        return value
    quoted = json.dumps(value, ensure_ascii=False)
    escaped = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in quoted)
    # The client ends frontmatter at the first `---`, even inside a value. YAML reads this escape as `-`.
    return escaped.replace("---", r"\x2d\x2d\x2d")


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

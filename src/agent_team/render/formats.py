"""The text of rendered files."""

from __future__ import annotations

import json
import re
import sys
from typing import Any

import yaml

from agent_team.engine.core.team import Role
from agent_team.errors import TeamError
from agent_team.render.specs import DEFAULT_MODEL

_PLAIN = re.compile(r"[A-Za-z](?!.*---)[\w ,./-]*(?<! )", re.ASCII)


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.ScalarNode:
        """All but the plainest text goes in double quotes, on one line, which every parser reads alike."""
        return self.represent_scalar("tag:yaml.org,2002:str", text, None if _PLAIN.fullmatch(text) else '"')


_Dumper.add_representer(str, _Dumper.represent_text)


def markdown(frontmatter: dict[str, Any], body: str) -> str:
    head = yaml.dump(frontmatter, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=sys.maxsize)
    # The client ends frontmatter at the first `---`, even inside a value. YAML reads this escape as `-`.
    head = head.replace("---", r"\x2d\x2d\x2d")
    # An agent whose frontmatter the client cannot read is loaded with every tool.
    if yaml.safe_load(head) != frontmatter:
        raise TeamError(f"The frontmatter of `{frontmatter['name']}` does not read back. Simplify its text.")
    return f"---\n{head}---\n\n{body}"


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

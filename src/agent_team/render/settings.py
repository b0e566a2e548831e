"""Change one value in a team.yaml and keep the rest as its author left it."""

from __future__ import annotations

import io
import re
import sys
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.util import load_yaml_guess_indent

from agent_team.engine.parsing import schema as schemas
from agent_team.engine.parsing.schema import Schema, choose
from agent_team.errors import TeamError
from agent_team.reading.document import parse_yaml
from agent_team.reading.schema import tidy

# A list or a mapping, but not the shell's own brackets: `[ -f a ]`, `[[ $a ]]`, `{ a; b; }`.
_STRUCTURE = re.compile(r"""\[(?!\[? +(-\w |! |"?\$)).*]|\{.*(?<!; )}""", re.DOTALL)


def schema_at(keys: list[str]) -> Schema:
    schema = schemas.load("team")
    for index, key in enumerate(keys):
        known = schema.get("properties", {})
        schema = schemas.property_of(schema, key)
        if not schema:
            fix = choose(key, known) if known else f"Set `{'.'.join(keys[:index])}` as a whole."
            raise TeamError(f"`{'.'.join(keys[: index + 1])}` is not a setting. {fix}")
    return schema


def parse_value(text: str, schema: Schema) -> Any:
    """A value as typed in a shell: text stays text, and only `[...]` or `{...}` is read as YAML."""
    takes_structure = {"array", "object"} & set(schemas.kinds(schema))
    if not (takes_structure and _STRUCTURE.fullmatch(text.strip())):
        return tidy(text, schema)
    document = parse_yaml(text, "the value")
    if document.findings:
        raise TeamError(f"In the value: {document.findings[0].cause} {document.findings[0].fix}")
    return tidy(document.data, schema)


def with_value(text: str, keys: list[str], value: Any) -> str:
    """`text` must be valid YAML that holds a mapping or nothing."""
    yaml = _styled_like(text)
    root = yaml.load(text)
    # ruamel.yaml drops the comments of a file that has no values, so they are put back in front.
    head = "" if root is not None else re.sub(r"(?m)^(\.\.\.|null|~)\s*$", "", text).rstrip()
    root = node = CommentedMap() if root is None else root
    for key in keys[:-1]:
        node = _own_mapping(node, key)
    _replace(node, keys[-1], value)
    stream = io.StringIO()
    yaml.dump(root, stream)
    return _with_lost_comments(text, f"{head}\n\n{stream.getvalue()}" if head else stream.getvalue())


def _styled_like(text: str) -> YAML:
    # Comments are left out, or their indentation would mislead the guess.
    _, indent, offset = load_yaml_guess_indent(re.sub(r"(?m)^ *#.*\n", "", text))
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, sys.maxsize
    if offset is None or offset < 0:  # there is no list to go by
        offset = indent if indent and offset is None else 2
    yaml.indent(mapping=offset or 2, sequence=offset + 2, offset=offset)
    return yaml


def _own_mapping(node: CommentedMap, key: str) -> Any:
    child = node.get(key)
    if child is not None and not isinstance(child, CommentedMap):
        raise TeamError(f"`{key}` in team.yaml should hold keys with values. Mend it by hand first.")
    if not child:
        node[key] = CommentedMap()
    elif child.anchor.value:
        # Others may share it through an alias, and they are to stay as they are.
        node[key] = CommentedMap(child.items())
    return node[key]


def _replace(node: CommentedMap, key: str, value: Any) -> None:
    old = node.get(key)
    if isinstance(value, list):
        value = CommentedSeq(value)
        if isinstance(old, CommentedSeq) and old.fa.flow_style():
            value.fa.set_flow_style()
    node[key] = value


def _with_lost_comments(before: str, after: str) -> str:
    """ruamel.yaml drops the comments inside a replaced value. Add them at the end, so that none is lost."""
    comments = re.findall(r"(?m)(?:^|\s)(#.*\S)", before)
    kept = parse_yaml(before, "").data
    lost = [c for c in comments if c not in after and not _is_in_a_value(c, kept)]
    return after + "".join(f"{comment}\n" for comment in lost)


def _is_in_a_value(comment: str, data: Any) -> bool:
    if isinstance(data, (dict, list)):
        return any(_is_in_a_value(comment, x) for x in (data.values() if isinstance(data, dict) else data))
    _, mark, rest = str(data).partition("#")
    return (mark + rest).startswith(comment.rstrip("\"']}"))

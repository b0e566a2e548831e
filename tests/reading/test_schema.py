"""The schemas, and the two checkers: jsonschema in our words, and the small one that a run uses."""

import random

import jsonschema
import pytest

from agent_team.engine.parsing import schema as schemas
from agent_team.reading.schema import violations
from harness import REPOSITORY

NAMES = sorted(path.name.partition(".")[0] for path in REPOSITORY.glob("schemas/*.schema.json"))
OF_A_RUN = ["plan", "report"]
CHECKED = {"type", "enum", "pattern", "items", *schemas.BOUNDS}
CHECKED |= {"required", "properties", "additionalProperties"}
NOTES = {"$schema", "$comment", "$defs", "title", "description", "default"}
ODD = [
    None,
    True,
    False,
    -1,
    0,
    1,
    1.0,
    0.5,
    10**12,
    "",
    "a",
    "A b",
    "./a.md",
    "yes",
    "x" * 2001,
    [],
    [1],
    {},
]


def parts(schema):
    """A schema and each one inside it."""
    yield schema
    single = [schema.get(key) for key in ("items", "additionalProperties", "propertyNames", "if", "then")]
    for part in (
        *single,
        *schema.get("properties", {}).values(),
        *schema.get("anyOf", []),
        *schema.get("allOf", []),
    ):
        yield from parts(part) if isinstance(part, dict) else []


def sample(schema, chance):
    """A value of about the schema's shape."""
    if chance.random() < 0.1:
        return chance.choice(ODD)
    if "items" in schema:
        return [sample(schema["items"], chance) for _ in range(chance.randrange(3))]
    if schema.keys() & {"properties", "additionalProperties"}:
        keys = [*schema.get("properties", ["a"]), "Other"]
        chosen = [*schema.get("required", []), *chance.sample(keys, min(len(keys), 3))]
        return {
            key: sample(schemas.property_of(schema, key), chance) for key in chosen if chance.random() < 0.9
        }
    return chance.choice(schema.get("enum", ODD))


@pytest.mark.parametrize("name", OF_A_RUN)
def test_a_runs_schema_uses_only_keywords_that_its_checker_knows(name):
    used = {key for part in parts(schemas.load(name)) for key in part if not key.startswith("x-")}
    assert used <= CHECKED | NOTES


@pytest.mark.parametrize("name", NAMES)
def test_every_violation_is_explained_and_a_runs_checker_finds_the_same(name):
    schema, chance = schemas.load(name), random.Random(1)
    jsonschema.Draft202012Validator.check_schema(schema)
    for _ in range(100):
        value = sample(schema, chance)
        found = violations(value, schema)
        assert all(violation.cause and violation.fix for violation in found)
        if name in OF_A_RUN:
            assert {fault.path for fault in schemas.faults(value, schema)} == {v.path for v in found}, value


def test_a_value_that_the_schema_leaves_free_may_nest_to_any_depth():
    value = {}
    for _ in range(2000):
        value = {"a": value}
    assert violations({"name": "p", "metadata": value}, schemas.load("plugin")) == []


@pytest.mark.parametrize("name", ["team", "role", "pattern", "compiled-team", "skill-specs", "hook-specs"])
def test_every_property_of_a_schema_is_described(name):
    properties = [item for part in parts(schemas.load(name)) for item in part.get("properties", {}).items()]
    assert [key for key, rule in properties if not rule.get("description")] == []

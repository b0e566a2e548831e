"""The specs of a team, read from the plugin's template folder and the customizations over it."""

from __future__ import annotations

import contextlib
import functools
import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from agent_team.engine.config.layers import added_up, default_first, drop_retired, merge_settings
from agent_team.engine.core.text import digest
from agent_team.engine.parsing import schema as schemas
from agent_team.engine.parsing.schema import Location, choose
from agent_team.reading.diagnostics import Diagnostic, Severity
from agent_team.reading.document import Document, read_yaml
from agent_team.reading.schema import check, tidy
from agent_team.render.folder import spec_files, stray_files, team_file

FLAGS = ("writes", "joins", "drafts", "finds", "judges", "weighs")
NAME = re.compile(r"[a-z][a-z0-9-]{0,29}")
DEFAULT_MODEL = "sonnet"
_NEW_ROLE = {"model": DEFAULT_MODEL, "tools": ["Read", "Glob", "Grep", "SendMessage"]}


@dataclass
class Written:
    """The values that one folder sets, before they are merged with the folders below."""

    settings: dict[str, Any] = field(default_factory=dict)
    roles: dict[str, dict[str, Any]] = field(default_factory=dict)
    patterns: dict[str, dict[str, Any]] = field(default_factory=dict)


@dataclass
class Specs:
    """The merged specs. A value at fault is left out, so what is here has the schema's types.

    `team` is team.yaml without `roles`. A role has its `name`, `description`, `model`, `tools` and every
    flag; a pattern its `name`, `description`, `diff` and `stages`. `top` is the last folder's own part.
    `faulty` holds ("roles", name) or ("patterns", name) for each whose own file has a finding.
    """

    folders: list[Path]
    team: dict[str, Any] = field(default_factory=dict)
    roles: dict[str, dict[str, Any]] = field(default_factory=dict)
    patterns: dict[str, dict[str, Any]] = field(default_factory=dict)
    top: Written = field(default_factory=Written)
    findings: list[Diagnostic] = field(default_factory=list)
    faulty: set[Location] = field(default_factory=set)
    places: dict[Location, tuple[str, int]] = field(default_factory=dict)

    def where(self, *path: str | int) -> tuple[str, int]:
        """The file and line that last set ("max_rounds",), ("patterns", "build", "stages", 2) and so on."""
        while path and path not in self.places:
            path = path[:-1]
        return self.places.get(path, (str(team_file(self.folders[-1])), 1))

    def report(self, path: Location, cause: str, fix: str, severity: Severity = "error") -> None:
        self.findings.append(Diagnostic(*self.where(*path), severity, cause, fix))


def load_specs(folders: Sequence[Path], drafts: dict[Path, Document] | None = None) -> Specs:
    """Read the plugin's templates/ and the folders over it. `drafts` stand in for team.yaml files."""
    specs = Specs(list(folders))
    for index, folder in enumerate(folders):
        specs.top = Written()
        specs.findings += stray_files(folder, is_plugin=index == 0)
        for name, path in spec_files(folder / "roles").items():
            specs.top.roles[name] = _valid_part(specs, read_yaml(path), "role", ("roles", name))
        for name, path in spec_files(folder / "patterns").items():
            specs.top.patterns[name] = _valid_part(specs, _with_stages(path), "pattern", ("patterns", name))
        _read_settings(specs, team_file(folder), drafts or {})
        specs.team = merge_settings(specs.team, specs.top.settings)
        _merge_roles(specs)
        _merge_patterns(specs)
    specs.roles = dict(sorted(specs.roles.items()))
    specs.patterns = default_first(specs.patterns, specs.team.get("pattern", ""))
    return specs


def _valid_part(specs: Specs, document: Document, schema_name: str, under: Location) -> dict[str, Any]:
    """Check a document, record its findings and line numbers in `specs`, and return its valid values."""
    schema = schemas.load(schema_name)
    document.data = {} if document.data is None else tidy(document.data, schema)
    # People repeat the file's name out of habit from agents' frontmatter.
    if under and isinstance(document.data, dict) and document.data.get("name") == under[-1]:
        del document.data["name"]
    faulty = check(document, schema)
    if document.findings:
        specs.faulty.add(under)
    document.report_cuts()
    specs.findings += document.findings
    for path, line in {(): 1, **document.lines}.items():
        specs.places[(*under, *path)] = (document.file, line)
    if () in faulty:
        return {}
    for path in faulty:
        _drop(document.data, path)
    return dict(document.data)


def _drop(data: Any, path: Location) -> None:
    """Remove a faulty value. A faulty item takes its whole list along, or the others' indexes would shift."""
    while isinstance(path[-1], int):
        path = path[:-1]
    with contextlib.suppress(KeyError):
        del functools.reduce(operator.getitem, path[:-1], data)[path[-1]]


def _with_stages(path: Path) -> Document:
    """A pattern's file, in which a list of stages may stand bare or under the pattern's name."""
    document = read_yaml(path)
    data = document.data
    old: Location = ()
    if isinstance(data, dict) and len(data) == 1 and not data.keys() & schemas.load("pattern")["properties"]:
        old = tuple(data)
        (data,) = data.values()
    if isinstance(data, list):
        document.data = {"stages": data}
        document.lines = {("stages", *at[len(old) :]): line for at, line in document.lines.items()}
        document.cut = {("stages", *at[len(old) :]): word for at, word in document.cut.items()}
    return document


def _read_settings(specs: Specs, path: Path, drafts: dict[Path, Document]) -> None:
    if path not in drafts and not path.exists():
        return
    document = drafts.get(path) or read_yaml(path)
    drop_retired(document.data)
    settings = _valid_part(specs, document, "team", ())
    for name, change in settings.pop("roles", {}).items():
        specs.top.roles[name] = {**specs.top.roles.get(name, {}), **change}
    if "checks" in settings:
        sound = [entry for entry in settings["checks"] if isinstance(entry, str) or "check" in entry]
        settings["checks"] = [_criterion(entry) for entry in sound]
        ids = [entry["id"] for entry in settings["checks"]]
        for index, name in enumerate(ids):
            if name in ids[:index]:
                specs.report(("checks", index), f"Two checks are named `{name}`.", "Rename or remove one.")
    specs.top.settings = settings


def _criterion(entry: str | dict[str, Any]) -> dict[str, Any]:
    given = {"check": entry} if isinstance(entry, str) else entry
    # The digest keeps the id apart from that of a similar command, and from a plan's own ids.
    words = [*re.findall(r"[a-z0-9]+", given["check"].lower()[:24]), digest(given["check"])[:4]]
    return {"id": "-".join(words), "text": f"`{given['check'][:1900]}` passes", **given}


def _can_add(specs: Specs, kind: str, name: str, change: dict[str, Any], needs: str) -> bool:
    """Whether a new role or pattern can be added. One without `needs` is reported as a misspelt name."""
    if not NAME.fullmatch(name):
        fix = "Use up to 30 lower-case letters, digits and `-`, a letter first."
        specs.report((kind, name), f"`{name}` cannot name a {kind[:-1]}.", fix)
        return False
    if change and needs not in change and (kind, name) not in specs.faulty:
        fix = f"{choose(name, getattr(specs, kind), ' ')} To add it, give its `{needs}`.".strip()
        specs.report((kind, name), f"There is no {kind[:-1]} `{name}`, and a new one needs `{needs}`.", fix)
        specs.faulty.add((kind, name))
        return False
    return needs in change or (kind, name) in specs.faulty


def _merge_roles(specs: Specs) -> None:
    for name, change in specs.top.roles.items():
        change.pop("version", None)
        if name in specs.roles or _can_add(specs, "roles", name, change, "description"):
            new = {"name": name, "description": name, **_NEW_ROLE, **dict.fromkeys(FLAGS, False)}
            specs.roles[name] = role = {**specs.roles.get(name, new), **change}
            for index, tool in enumerate(role.pop("extra_tools", [])):
                role["tools"] = added_up(role["tools"], [tool])
                place = specs.where("roles", name, "extra_tools", index)
                specs.places["roles", name, "tools", role["tools"].index(tool)] = place
            role["finds"] = any(role.get(key) for key in ("finds", "judges", "weighs", "paths"))


def _merge_patterns(specs: Specs) -> None:
    for name, change in specs.top.patterns.items():
        change.pop("version", None)
        if name in specs.patterns:
            specs.patterns[name].update(change)
        elif _can_add(specs, "patterns", name, change, "stages") and "stages" in change:
            ids = ", then ".join(stage["id"] for stage in change["stages"] if "id" in stage)
            specs.patterns[name] = {"name": name, "description": ids or name, "diff": False, **change}

"""Reading text and YAML files, within size limits and with the line number of every value."""

from __future__ import annotations

import contextlib
import functools
import math
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedBase, CommentedMap
from ruamel.yaml.constructor import RoundTripConstructor
from ruamel.yaml.error import YAMLError

from agent_team.engine.parsing.schema import Location
from agent_team.reading.diagnostics import Diagnostic, Severity

MAX_BYTES = 65_536
MAX_VALUES = 20_000
MAX_EXPANDED_BYTES = 1_000_000
MAX_DEPTH = 30

_SCALARS = YAML(typ="safe", pure=True).constructor
_QUOTE_IT = "Put the value in quotes."


@dataclass
class Document:
    """Plain data, or None if the file is empty or `broken`. `lines` is keyed by the path to a value."""

    file: str
    data: Any = None
    lines: dict[Location, int] = field(default_factory=dict)
    findings: list[Diagnostic] = field(default_factory=list)
    broken: bool = False
    cut: dict[Location, str] = field(
        default_factory=dict
    )  # values that a `#word` ended early, with that word

    def line(self, *path: str | int) -> int:
        """The line of a value or, if that is unknown, of the list or mapping that holds it."""
        while path and path not in self.lines:
            path = path[:-1]
        return self.lines.get(path, 1)

    def report(self, line: int, cause: str, fix: str, severity: Severity = "error") -> None:
        self.findings.append(Diagnostic(self.file, line, severity, cause, fix))

    def report_cuts(self, essential: str = "") -> None:
        """Warn of each text that a `#` ends early. For the key `essential`, that is an error."""
        for path, word in self.cut.items():
            name = next((key for key in reversed(path) if isinstance(key, str)), "text")
            cause = f"`{word}` starts a comment, which cuts the {name} short."
            fix = f"Put the {name} in quotes, or a space after the `#` of a comment."
            self.report(self.line(*path), cause, fix, "error" if path == (essential,) else "warning")


def read_text(path: Path, findings: list[Diagnostic], limit: int = MAX_BYTES) -> str | None:
    """A file's text with plain newlines, or None and a finding."""
    line = 1
    try:
        if not path.is_file():
            cause, fix = "This is not a file.", "Remove it, or mend the link."
        elif path.stat().st_size > limit:
            cause, fix = f"The file is over the limit of {limit:,} bytes.", "Shorten it."
        else:
            return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        cause, fix = "The file is not UTF-8 text.", "Save it as UTF-8."
    except OSError as error:
        cause, fix = f"The file cannot be read: {error.strerror}.", "Check its permissions."
    findings.append(Diagnostic(str(path), line, "error", cause, fix))
    return None


def read_yaml(path: Path) -> Document:
    findings: list[Diagnostic] = []
    text = read_text(path, findings)
    if text is None:
        return Document(str(path), findings=findings, broken=True)
    return parse_yaml(text, str(path))


def parse_yaml(text: str, file: str, first_line: int = 1) -> Document:
    """Read YAML that starts at `first_line` of `file`, as frontmatter does."""
    document = Document(file)
    try:
        # The scanner takes quadratic time over open brackets, before any depth can be counted.
        if re.search(r"(?:[\[{]\s*){100}", text):
            raise _TooLarge
        root, faults = _load(text, first_line)
        for index, cause, fix in faults:
            document.report(index + first_line, cause, fix)
        document.lines[()] = first_line + (root.lc.line or 0 if isinstance(root, CommentedBase) else 0)
        document.data = _Flattener(document, first_line).plain(root, ())
        return document
    except YAMLError as error:
        index, cause, fix = _explain(error, text)
        document.report(index + first_line, cause, fix)
    except (OverflowError, ValueError) as error:
        cause = f"An escape cannot be read: {error}."
        document.report(first_line, cause, "Use single quotes for backslashes.")
    except AssertionError:  # how ruamel.yaml refuses `%YAML 1.3`
        document.report(first_line, "This version of YAML is unknown.", "Remove the line with `%YAML`.")
    except (RecursionError, _TooLarge):
        cause = f"The YAML nests over {MAX_DEPTH} levels deep or expands past {MAX_VALUES:,} values or 1 MB."
        document.report(first_line, cause, "Remove the aliases or the nesting that cause it.")
    document.broken = True
    return document


class _Constructor(RoundTripConstructor):
    """Builds only what JSON can hold. It notes a fault and goes on, so that the others are found too."""

    faults: list[tuple[int, str, str]]  # the line's index, the cause and the fix
    first_line: int

    def construct_object(self, node: Any, deep: bool = False) -> Any:
        if node in self.recursive_objects:  # an alias inside its own anchor, which would be read as null
            raise _TooLarge
        kind = str(node.tag).removeprefix("tag:yaml.org,2002:")
        if kind in ("map", "seq") or (kind == "str" and node.id == "scalar" and node.style):
            return super().construct_object(node, deep)
        if kind in ("null", "bool", "int", "float"):
            with contextlib.suppress(ValueError, LookupError):  # `-_` only looks like a number
                value = _SCALARS.construct_document(node)
                if kind != "float" or math.isfinite(value):
                    return value
        elif kind not in ("str", "timestamp", "value", "merge"):
            cause = f"`{node.tag}` is read as a YAML tag, and tags are not allowed."
            self.faults.append((node.start_mark.line, cause, _QUOTE_IT))
        return node.value if node.id == "scalar" else CommentedMap()

    def check_mapping_key(self, node: Any, key_node: Any, mapping: Any, key: Any, value: Any) -> bool:
        if key_node.id != "scalar":
            self.faults.append((key_node.start_mark.line, "This key is not text.", _QUOTE_IT))
        elif key in mapping:
            cause = f"The key `{key}` is a duplicate of line {mapping.lc.key(key)[0] + self.first_line}."
            self.faults.append((key_node.start_mark.line, cause, "Merge the two, or remove one."))
        else:
            return True
        return False


@functools.lru_cache(maxsize=64)
def _load(text: str, first_line: int) -> tuple[Any, list[tuple[int, str, str]]]:
    """The tree and its faults. Cached, since the plugin's specs are read again for each layer."""
    yaml = YAML()
    yaml.Constructor, yaml.preserve_quotes = _Constructor, True
    yaml.composer.warn_double_anchors = False  # YAML allows them
    constructor = yaml.constructor
    constructor.faults, constructor.first_line = [], first_line
    return yaml.load(text), constructor.faults


def _explain(error: YAMLError, text: str) -> tuple[int, str, str]:
    """The index of the line at fault, the cause and the fix."""
    mark = getattr(error, "problem_mark", None)
    index = mark.line if mark else text.count("\n", 0, getattr(error, "position", 0))
    problem = getattr(error, "problem", None) or str(error).splitlines()[0]
    lines = re.split(r"\r\n?|\n", text)
    if "'\\t'" in problem or re.match(r"\s*\t", lines[index]):
        return index, "YAML does not allow a tab here.", "Use spaces."
    if lines[index].startswith("```"):
        return index, "A Markdown fence is not YAML.", "Remove the lines with ```."
    for near in range(max(index - 1, 0), index + 1):
        if re.match(r"[ \w-]*:?\xa0", lines[near]):
            return near, "YAML does not take a no-break space for a space.", "Retype it."
    context, opened = getattr(error, "context", None) or "", getattr(error, "context_mark", None)
    # The parser only notices an open quote or bracket later, often at the file's end.
    if opened and any(word in context for word in ("quoted", "flow", "simple key")):
        index = opened.line
    fix = "Check the indentation, and quote any text that holds `: ` or starts with punctuation."
    return index, f"This is not valid YAML: {problem}.", fix


class _TooLarge(Exception):
    pass


class _Flattener:
    """Turns ruamel.yaml's tree into plain data, and notes each value's line in the document."""

    def __init__(self, document: Document, first_line: int) -> None:
        self.document, self.first_line = document, first_line
        self.values = self.size = 0

    def plain(self, node: Any, path: Location) -> Any:
        # Each use of an alias is counted, since a few lines can stand for billions of values.
        self.values += 1
        if self.values > MAX_VALUES or self.size > MAX_EXPANDED_BYTES or len(path) > MAX_DEPTH:
            raise _TooLarge
        if isinstance(node, dict):
            steps = {whole_characters(str(key)): key for key in node}
            return {step: self._child(node, key, (*path, step)) for step, key in steps.items()}
        if isinstance(node, list):
            return [self._child(node, index, (*path, index)) for index in range(len(node))]
        if node is None or isinstance(node, (int, float)):
            return node
        self.size += len(str(node))
        return whole_characters(str(node))

    def _child(self, parent: Any, key: Any, path: Location) -> Any:
        # A key that `<<` merged in has no line here.
        if place := (parent.lc.data or {}).get(key):
            self.document.lines[path] = place[0] + self.first_line
        value = parent[key]
        comments = parent.ca.items.get(key, [])
        if type(value) in (str, type(None)):  # quoted text has a type of its own
            self._note_cut(value or "", next((c.value for c in comments if hasattr(c, "value")), ""), path)
        return self.plain(value, path)

    def _note_cut(self, value: str, comment: str, path: Location) -> None:
        """A real comment has a space after its `#`. A `#12`, or a `#word` after prose, was meant as text."""
        is_prose = " " in value or path[-1] == "description"
        if (word := re.match(r"#[^\s#]\S*", comment)) and (is_prose or word[0][1].isdigit()):
            self.document.cut[path] = word[0]


def whole_characters(text: str) -> str:
    """Join surrogate pairs. JSON writers escape an emoji as two, and UTF-8 cannot encode them apart."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")

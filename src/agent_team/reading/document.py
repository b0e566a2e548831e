"""Text and YAML as people save them, read within limits and with the line of every value."""

from __future__ import annotations

import functools
import math
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from agent_team.engine.parsing.schema import Location
from agent_team.reading.findings import Finding, Severity

MAX_BYTES = 65_536
MAX_VALUES = 20_000
MAX_EXPANDED_BYTES = 1_000_000
MAX_DEPTH = 30

_TAG = "tag:yaml.org,2002:"
_SCALARS = YAML(typ="safe", pure=True).constructor
_CUT = re.compile(r" +(#[^\s#]\S*)")


@dataclass
class Document:
    """Plain data, or None if the file is empty or `broken`. `lines` is keyed by the path to a value."""

    file: str
    data: Any = None
    lines: dict[Location, int] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    broken: bool = False
    cut: dict[Location, str] = field(default_factory=dict)  # the word at which a comment ends a text

    def line(self, *path: str | int) -> int:
        """The line of a value, or of the nearest thing around it."""
        while path and path not in self.lines:
            path = path[:-1]
        return self.lines.get(path, 1)

    def report(self, line: int, cause: str, fix: str, severity: Severity = "error") -> None:
        self.findings.append(Finding(self.file, line, severity, cause, fix))

    def report_cuts(self, essential: str = "") -> None:
        """Warn of each text that a `#` ends early. For the key `essential`, that is an error."""
        for path, word in self.cut.items():
            name = next((key for key in reversed(path) if isinstance(key, str)), "text")
            cause = f"`{word}` starts a comment, which cuts the {name} short."
            fix = f"Put the {name} in quotes, or a space after the `#` of a comment."
            self.report(self.line(*path), cause, fix, "error" if path == (essential,) else "warning")


def read_text(path: Path, findings: list[Finding], limit: int = MAX_BYTES) -> str | None:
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
    findings.append(Finding(str(path), line, "error", cause, fix))
    return None


def read_yaml(path: Path) -> Document:
    findings: list[Finding] = []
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
            raise _Runaway
        node = _compose(text)
        if node is not None:
            document.lines[()] = node.start_mark.line + first_line
            document.data = _Builder(document, first_line, text).build(node, ())
        return document
    except YAMLError as error:
        index, cause, fix = _explain(error, text)
        document.report(index + first_line, cause, fix)
    except (OverflowError, ValueError) as error:
        cause = f"An escape cannot be read: {error}."
        document.report(first_line, cause, "Use single quotes for backslashes.")
    except AssertionError:  # how ruamel.yaml refuses `%YAML 1.3`
        document.report(first_line, "This version of YAML is unknown.", "Remove the line with `%YAML`.")
    except (RecursionError, _Runaway):
        cause = f"The YAML nests over {MAX_DEPTH} levels deep or expands past {MAX_VALUES:,} values or 1 MB."
        document.report(first_line, cause, "Remove the aliases or the nesting that cause it.")
    document.broken = True
    return document


@functools.lru_cache(maxsize=64)
def _compose(text: str) -> Any:
    """Cached, since the plugin's specs are read again for each layer, and this is most of the time."""
    yaml = YAML(typ="safe", pure=True)
    yaml.composer.warn_double_anchors = False  # YAML allows them
    return yaml.compose(text)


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


class _Runaway(Exception):
    pass


class _Builder:
    """Nodes to plain data. Each use of an alias is counted, since a few lines can stand for billions."""

    def __init__(self, document: Document, first_line: int, text: str) -> None:
        self.document, self.first_line, self.text = document, first_line, text
        self.values = self.size = 0

    def build(self, node: Node, path: Location) -> Any:
        self.values += 1
        if self.values > MAX_VALUES or self.size > MAX_EXPANDED_BYTES or len(path) > MAX_DEPTH:
            raise _Runaway
        if isinstance(node, MappingNode):
            return self._mapping(node, path)
        if isinstance(node, SequenceNode):
            return [self._at(item, item, (*path, index)) for index, item in enumerate(node.value)]
        self.size += len(node.value)
        return self._scalar(node)

    def _line(self, node: Node) -> int:
        return int(node.start_mark.line) + self.first_line

    def _at(self, place: Node, node: Node, path: Location) -> Any:
        self.document.lines[path] = self._line(place)
        if isinstance(node, ScalarNode) and node.style is None and node.tag in (_TAG + "str", _TAG + "null"):
            self._note_cut(node.value, node.end_mark.index if node.value else place.end_mark.index + 1, path)
        return self.build(node, path)

    def _note_cut(self, value: str, end: int, path: Location) -> None:
        """Comments are written `# so`. A `#12`, or a `#word` that goes on a sentence, was meant as text."""
        is_prose = " " in value or path[-1] == "description"
        if (cut := _CUT.match(self.text, end)) and (is_prose or cut[1][1].isdigit()):
            self.document.cut[path] = cut[1]

    def _mapping(self, node: Node, path: Location) -> dict[str, Any]:
        own: dict[str, Any] = {}
        inherited: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key.value, str):
                self.document.report(self._line(key), "This key is not text.", "Put the value in quotes.")
            elif key.tag == _TAG + "merge" and isinstance(value, (MappingNode, SequenceNode)):
                for source in value.value if isinstance(value, SequenceNode) else [value]:
                    merged = self.build(source, path)
                    inherited = {**merged, **inherited} if isinstance(merged, dict) else inherited
            elif key.value in own:
                first = self.document.line(*path, key.value)
                cause = f"The key `{key.value}` is a duplicate of line {first}."
                self.document.report(self._line(key), cause, "Merge the two, or remove one.")
            else:
                own[whole_characters(key.value)] = self._at(key, value, (*path, key.value))
        return {**inherited, **own}

    def _scalar(self, node: Node) -> Any:
        kind = str(node.tag).removeprefix(_TAG)
        if kind in ("null", "bool", "int", "float"):
            try:
                value = _SCALARS.construct_document(node)
            except (ValueError, KeyError, IndexError):
                return node.value
            # JSON has no infinity.
            return node.value if kind == "float" and not math.isfinite(value) else value
        if kind not in ("str", "timestamp", "value", "merge"):
            cause = f"`{node.tag}` is read as a YAML tag, and tags are not allowed."
            self.document.report(self._line(node), cause, "Put the value in quotes.")
        return whole_characters(node.value)


def whole_characters(text: str) -> str:
    """JSON writers escape an emoji as two halves, which cannot be written out until they are joined."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")

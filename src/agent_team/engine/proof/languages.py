"""The little that proof knows about languages: what has no effect, and where tests live inside the source."""

from __future__ import annotations

import ast
import os
import re
import warnings
from functools import lru_cache

from agent_team.engine.proof.work import lines

PROSE = re.compile(
    r".*\.(md|mdx|markdown|rst|adoc)|(.*/)?(docs?/.*\.txt|(README|LICEN[CS]E|CHANGE(S|LOG)|NEWS|NOTICE|AUTHORS)(\.txt)?)"
)
COMMENTS = (
    (re.compile(r"\.(py|sh|rb|pl|ya?ml|toml|cfg|ini)"), re.compile(r"\s*#(?!!)")),
    (
        re.compile(r"\.([cm]?[jt]sx?|rs|go|java|kt|swift|cs|[ch](pp)?|cc|php|scala|zig|dart)"),
        re.compile(r"\s*(//(?!go:)|/\*((?!\*/).)*(\*/)?\s*$|\*/?\s*$|\* [^;=]*$)"),
    ),
)
TESTS_INSIDE = {
    ".rs": r"#\[(cfg\((all\()?|\w+::)?test\b",
    ".py": r"class \w+\(.*TestCase\)",
    ".zig": r"test\b.*\{",
    ".d": r"unittest\b",
    **dict.fromkeys((".js", ".jsx", ".ts", ".tsx"), r"if \(import\.meta\.vitest"),
}
DOCTEST = re.compile(r"""^ *>>> .*(?:\n(?! *(?:$|"{3}|'{3}|`{3})).*)*""", re.M)
DEFINITION = re.compile(r"[^\s})\]]|\s*(@\w|(async )?def )")


def is_inert(path: str, old: str, new: str) -> bool:
    """Whether two versions differ only in prose, comments or, in Python, docstrings and annotations."""
    if PROSE.fullmatch(path):
        return True
    suffix = os.path.splitext(path)[1]
    if suffix in (".py", ".pyi") and None not in (both := (_python(old), _python(new))):
        return both[0] == both[1]
    comment = next((mark for suffixes, mark in COMMENTS if suffixes.fullmatch(suffix)), None)
    before, after = (
        [line.rstrip() for line in lines(content) if line.strip() and not (comment and comment.match(line))]
        for content in (old, new)
    )
    return before == after


def blocks(some: list[str]) -> list[list[str]]:
    """Lines, split before each definition that follows an empty line."""
    found: list[list[str]] = [[]]
    for previous, line in zip(["start", *some], some):
        if not previous.strip() and DEFINITION.match(line) and "".join(found[-1]).strip():
            found.append([])
        found[-1].append(line)
    return found


def tests_inside(path: str, content: str, doctests: bool) -> list[str]:
    """The lines of the tests that a source file holds."""
    found = DOCTEST.findall(content) if doctests else []
    if pattern := TESTS_INSIDE.get(os.path.splitext(path)[1]):
        # Each runs from its mark to the next line at the margin that starts something else.
        for block in re.split(r"(?<=\n\n)(?=[^\s})\]])", content.replace("\r\n", "\n")):
            if mark := re.search(rf"^[ \t]*{pattern}", block, re.M):
                found.append(block[mark.start() :])
    return [line for block in found for line in block.split("\n") if line.strip()]


@lru_cache(maxsize=4)
def _python(content: str) -> str | None:
    """None if this interpreter cannot read it."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.dump(_Bare().generic_visit(ast.parse(content.encode(errors="surrogateescape"))))
    except (SyntaxError, ValueError, RecursionError):
        return None


class _Bare(ast.NodeTransformer):
    """Leaves out what is there only for readers and type checkers."""

    def visit(self, node: ast.AST) -> ast.AST | None:
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            return None
        if isinstance(node, ast.ImportFrom) and node.module in ("typing", "collections.abc", "__future__"):
            return None
        if isinstance(node, ast.If) and not node.orelse and ast.unparse(node.test).endswith("TYPE_CHECKING"):
            return None
        if isinstance(node, ast.AnnAssign) and node.value:
            node = ast.Assign([node.target], node.value)
        for field in {"annotation", "returns"}.intersection(node._fields):
            setattr(node, field, None)
        return self.generic_visit(node)

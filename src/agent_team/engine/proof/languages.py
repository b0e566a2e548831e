"""The little that proof knows about languages: what has no effect, and where tests live inside the source."""

from __future__ import annotations

import ast
import os
import re
import warnings
from functools import lru_cache
from itertools import chain, zip_longest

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
    ".rs": r"#\[(?:cfg\((?:all\()?|\w+::)?test\b(?!.*\n.*;$)",
    ".py": r"class \w+\(.*TestCase\)",
    ".zig": r"test\b.*\{",
    ".d": r"unittest\b",
    **dict.fromkeys((".js", ".jsx", ".ts", ".tsx"), r"if \(import\.meta\.vitest"),
}
DOCTEST = re.compile(r"""^ *>>> .*(?:\n(?! *(?:$|"{3}|'{3}|`{3})).*)*""", re.M)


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


def block_end(some: list[str], start: int) -> int:
    """Where the lines end that are indented under `some[start]`."""
    end = start + 1
    for number in range(end, len(some)):
        if some[number].strip():
            if depth(some[number]) <= depth(some[start]):
                break
            end = number + 1
    return end


def depth(line: str) -> int:
    return len(line) - len(line.lstrip())


def split_tests(path: str, content: str) -> list[str]:
    """A source file's text in parts: code, then tests that are inside it, then code again, and so on."""
    mark = TESTS_INSIDE.get(os.path.splitext(path)[1])
    # Tests run from their mark through the block that the mark, or a line just below it, opens.
    block = rf"(^([ \t]*)(?={mark})(?:.*\n)*?.*[{{:]\s*?\n(?:\s*?^\2[ \t].*\n?)*(?:\s*?^\2\}}.*\n?)?)"
    parts = re.split(block, content, flags=re.M) if mark else [content]
    del parts[2::3]  # the indents
    return parts


def code_with_tests(path: str, code_from: str, tests_from: str) -> str:
    """One version of a file's code, with the tests that another version holds."""
    code, tests = split_tests(path, code_from)[::2], split_tests(path, tests_from)[1::2]
    return "".join(chain.from_iterable(zip_longest(code, tests, fillvalue="\n" * bool(tests))))


def tests_inside(path: str, content: str, doctests: bool) -> str:
    """The tests that a source file holds. All other lines are left empty, so that line numbers stay."""
    parts = re.split(f"({DOCTEST.pattern})", content, flags=re.M) if doctests else split_tests(path, content)
    return "".join(part if number % 2 else "\n" * part.count("\n") for number, part in enumerate(parts))


def breaks_syntax(path: str, old: str, new: str) -> bool:
    """Only Python can be parsed here."""
    return path.endswith(".py") and _python(new) is None and _python(old) is not None


@lru_cache(maxsize=4)
def _python(content: str) -> str | None:
    """The syntax tree as text, or None if this interpreter cannot parse it."""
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

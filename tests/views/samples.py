"""The two plans of real size, each with a miniature of its project, so that their own commands really run."""

import json
from typing import NamedTuple

from harness import REPOSITORY, report

# The client's Python has no packages, and `python3 -m pytest` looks in the project first.
PYTEST = """import contextlib, pathlib, runpy, sys

class raises:
    def __init__(self, kind, call, *args, **named):
        with contextlib.suppress(kind):
            call(*args, **named)
            sys.exit("FAILED: nothing was raised")
    def match(self, pattern):
        pass

if __name__ == "__main__":
    for file in pathlib.Path("tests").rglob("test_*.py"):
        runpy.run_path(str(file))
    print("1 passed")
"""
TOMLKIT = """class Document(dict):
    def unwrap(self):
        return dict(self)

def parse(text):
    return Document(c={"d": 2}, a={}) if "c.d" in text else Document()

def dumps(document):
    return %s
"""
CLICK = """def style(text, fg=None, bg=None):
%s    return f"\\x1b[38;5;{fg}m\\x1b[48;5;{bg}m{text}\\x1b[0m" if %s else text
"""
VALID = """    if any(c is not None and (type(c) is not int or not 0 <= c < 256) for c in (fg, bg)):
        raise ValueError("Unknown color")
"""


class Sample(NamedTuple):
    plan: dict
    before: dict
    after: dict
    built: dict  # the builder's report
    evidence: str  # for the criterion that has no check
    findings: list

    @property
    def verdict(self):
        criteria = [{"id": c["id"], "pass": True, "evidence": self.evidence} for c in self.plan["criteria"]]
        return report("Every criterion holds.", criteria=criteria, findings=self.findings)


def _plan(name, **more):
    return json.loads((REPOSITORY / f"benchmarks/plans/{name}.json").read_bytes()) | more


SAMPLES = {
    "bug-fix": Sample(
        _plan(
            "bug-fix", branch="fix/dotted-key-table", commit_message="fix: replace a dotted key with a table"
        ),
        {
            "pytest.py": PYTEST,
            "tomlkit/__init__.py": "from .container import *\n",
            "tomlkit/container.py": TOMLKIT % '"[fruit]\\nfruit.a = 1\\n"',
            "tests/test_toml_document.py": "import tomlkit\n\nassert tomlkit.parse('') == {}\n",
            "CHANGELOG.md": "# Changes\n",
        },
        {
            "tomlkit/container.py": TOMLKIT
            % '"c.d = 2\\n[a]\\n" if "c" in document else "[fruit]\\na = 1\\n"',
            "CHANGELOG.md": "# Changes\n\n- A table can replace a dotted key.\n",
        },
        {
            "summary": "When a table or an array of tables replaces a dotted key, _replace_at now drops the "
            "dotted prefix and moves the new table below the container's plain values.",
            "notes": ["A comment on the line of the replaced key moves with the new table's header."],
        },
        "I replaced a dotted key with an array of tables, over two lines and nested: each parses back.",
        [
            {
                "severity": "minor",
                "file": "tomlkit/container.py",
                "line": 9,
                "text": "The move leaves two blank lines where the dotted key was.",
            }
        ],
    ),
    "small-feature": Sample(
        _plan("small-feature"),
        {
            "pytest.py": PYTEST,
            "src/click/__init__.py": "from .termui import *\n",
            "src/click/termui.py": CLICK % ("", "fg"),
            "tests/test_utils/test_style.py": "import click\n\nassert click.style('x', fg=0) == 'x'\n",
        },
        {
            "src/click/termui.py": CLICK % (VALID, "fg is not None"),
            "tests/test_utils/test_style.py": "import click\n\nassert click.style('x', fg=0) != 'x'\n",
        },
        {
            "summary": "style() tests fg and bg against None, and raises ValueError for any invalid colour.",
            "notes": ["One test pinned the old handling of colour 0, so I changed it."],
        },
        "test_style.py covers both; the docstring has a versionchanged note, and CHANGES.md an entry.",
        [
            {
                "severity": "minor",
                "preexisting": True,
                "file": "src/click/termui.py",
                "text": "secho() drops the style when it is given bytes.",
            }
        ],
    ),
}

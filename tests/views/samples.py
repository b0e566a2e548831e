"""Three plans of real size and a review, each with a miniature of its project, so that their commands really run."""

import json
from pathlib import Path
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
    rounds: list  # each has the files that the builder writes, its report, and the reviewer's


def _one_round(plan, before, after, built, evidence, findings):
    criteria = [{"id": item["id"], "pass": True, "evidence": evidence} for item in plan["criteria"]]
    verdict = report("Every criterion holds.", criteria=criteria, findings=findings)
    return Sample(plan, before, [(after, report(**built), verdict)])


def _plan(name, **more):
    return json.loads((REPOSITORY / f"benchmarks/plans/{name}.json").read_bytes()) | more


SAMPLES = {
    "bug-fix": _one_round(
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
    "small-feature": _one_round(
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


def _rework():
    """The plan and the model-written reports of a real run, in which the lead built."""

    def read(name):
        return (Path(__file__).with_name("rework") / name).read_text(encoding="utf-8")

    def rows(expected):
        table = "".join(f"    (None, {n}, {expected}),\n    ({n}, {n}, {n}),\n" for n in range(12))
        return f"from click import default\n\nfor given, _, value in [\n{table}]:\n    assert default(given) is value\n"

    def round_of(number, files):
        return files, report(**json.loads(read(f"builder-{number}.md"))), read(f"reviewer-{number}.md")

    core = "def default(given):\n    return %s\n"
    before = {
        "pytest.py": PYTEST,
        "src/click/__init__.py": "from .core import *\n",
        "src/click/core.py": core % "False if given is None else given",
        "tests/test_options.py": rows(False),
        "tests/test_defaults.py": "import click\n",
    }
    test = "import click\n\nassert click.default(None) is None\n"
    first = {
        "src/click/core.py": core % "given",
        "tests/test_options.py": rows(None),
        "tests/test_defaults.py": test,
    }
    second = {
        "src/click/core.py": core % "given() if callable(given) else given",
        "tests/test_defaults.py": test + "assert click.default(int) == 0\n",
    }
    return Sample(json.loads(read("plan.json")), before, [round_of(1, first), round_of(2, second)])


FAULTS = [
    (
        "api/upload.py",
        41,
        "Any signed-in user can overwrite another's file. The owner is read from the request.",
    ),
    (
        "api/upload.py",
        58,
        "A name such as ../../app.py is written outside the upload folder. It is joined unchecked.",
    ),
    ("store/chunks.py", 112, "A retry after a timeout appends the chunk twice, which corrupts the file."),
    (
        "store/quota.py",
        23,
        "Two uploads at once both pass the quota, since it is read before the lock is taken.",
    ),
    (
        "migrations/0042_files.py",
        9,
        "The migration drops the checksum column while the old release still reads it.",
    ),
]
FIVE_FAULTS = [
    {"severity": "blocking", "file": file, "line": line, "text": text} for file, line, text in FAULTS
]
REVIEW = {
    "pattern": "review",
    "goal": "Decide whether the resumable uploads are ready to merge",
    "approach": "One reviewer reads the change, and tries it.",
    "criteria": [],
    "tasks": [{"id": "uploads", "role": "reviewer", "objective": "Review the resumable uploads."}],
}
REVIEWED = report(
    "Resuming works for one user on a good network, but it is unsafe between users and under retries.",
    findings=[
        *FIVE_FAULTS,
        {"severity": "minor", "file": "api/upload.py", "text": "The 413 reply has no body."},
    ],
)
SAMPLES["rework"] = _rework()
SAMPLES["review"] = Sample(REVIEW, {file: "pass\n" * 120 for file, _, _ in FAULTS}, [({}, "", REVIEWED)])

"""The demo's project, its plan, and all that the scripted agents write and say."""

from __future__ import annotations

from typing import Any

REQUEST = "make slugs clean, and no longer than 60 characters"

CODE = '''"""Slugs for the addresses of articles."""
{imports}

def words(title):
{words}


def slugify(title):
    return "-".join(words(title)){cut}
'''
BROKEN = CODE.format(imports="", words="    return title.lower().split()", cut="")
FIRST_TRY = CODE.format(
    imports="\nimport re\n", words='    return re.findall("[a-z0-9]+", title.lower())', cut="[:60]"
)
FIXED = CODE.format(
    imports="\nimport re\nimport unicodedata\n",
    words="""    letters = unicodedata.normalize("NFKD", title.lower())
    plain = "".join(c for c in letters if not unicodedata.combining(c))
    return re.findall("[a-z0-9]+", plain)""",
    cut="[:60]",
)
OLD_TESTS = """import unittest

from slug import slugify


class TestPlain(unittest.TestCase):
    def test_short(self):
        self.assertEqual(slugify("Q&A"), "q&a")

    def test_words(self):
        self.assertEqual(slugify("Hello World"), "hello-world")
"""
# The test of the length is green, and would be without the work.
NEW_TESTS = f"""{OLD_TESTS.replace('"q&a"', '"q-a"')}

class TestPunctuation(unittest.TestCase):
    def test_marks(self):
        self.assertEqual(slugify("Ready, set: go!"), "ready-set-go")


class TestLength(unittest.TestCase):
    def test_long_title(self):
        self.assertLessEqual(len(slugify("A very long title")), 60)
"""
FILES = {"slug.py": BROKEN, "test_slug.py": OLD_TESTS, "site.cfg": "[site]\nname = Notes\n"}

PLAN = {
    "pattern": "build",
    "goal": "slugify() makes a clean, short address",
    "approach": "Keep letters and digits, join the words, and cut the result.",
    "risks": ["Articles with punctuation in their title get a new address"],
    "branch": "clean-slugs",
    "commit_message": "Keep slugs clean and short",
    "criteria": [
        {
            "id": "marks",
            "text": "Punctuation is dropped",
            "check": "python3 -m unittest test_slug.TestPunctuation",
        },
        {
            "id": "length",
            "text": "A slug has at most 60 characters",
            "check": "python3 -m unittest test_slug.TestLength",
        },
        {"id": "accents", "text": "An accented letter keeps its base letter"},
        {"id": "suite", "text": "Nothing else breaks", "check": "python3 -m unittest", "regression": True},
    ],
    "tasks": [
        {
            "id": "fix",
            "role": "builder",
            "objective": "Make slugify() clean and short, with tests.",
            "owns": ["slug.py", "test_slug.py"],
        }
    ],
}
FIRST_SUMMARY = "slugify() keeps letters and digits, and stops at 60."
SECOND_SUMMARY = "Accents come off before the words are split."


def _verdict(accents: bool, evidence: str, finding: dict[str, Any]) -> dict[str, Any]:
    criteria = [
        {"id": "marks", "pass": True, "evidence": "Its test passes."},
        {"id": "length", "pass": True, "evidence": "Its test is too short. I tried 200, and got 60."},
        {"id": "accents", "pass": accents, "evidence": evidence},
        {"id": "suite", "pass": True, "evidence": "All four tests pass."},
    ]
    return {"criteria": criteria, "findings": [{"file": "slug.py", **finding}]}


FIRST_REVIEW = _verdict(
    False,
    '"Crème brûlée" becomes "cr-me-br-l-e".',
    {"severity": "blocking", "line": 7, "text": "[a-z0-9] cuts a word in two at every accented letter."},
)
SECOND_REVIEW = _verdict(
    True,
    '"Crème brûlée" becomes "creme-brulee".',
    {"severity": "minor", "line": 14, "text": "A slug that is cut can end in a hyphen."},
)

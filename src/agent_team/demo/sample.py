"""The demo's project, its plan, and all that the scripted agents write and say."""

from __future__ import annotations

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
FIXED = FIRST_TRY.replace('"[a-z0-9]+"', r'r"[^\W_]+"')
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
FINAL_TESTS = f"""{NEW_TESTS}

class TestAccents(unittest.TestCase):
    def test_kept(self):
        self.assertEqual(slugify("Café"), "café")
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
        {"id": "calls", "text": "slugify() is called as before"},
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
SECOND_SUMMARY = "slugify() keeps letters of any alphabet and digits, and stops at 60."

VERDICTS = [
    {"id": "marks", "pass": True, "evidence": "Its test passes."},
    {"id": "length", "pass": True, "evidence": "Its test is too short. I tried 200, and got 60."},
    {"id": "calls", "pass": True, "evidence": "The signature is the same."},
    {"id": "suite", "pass": True, "evidence": "The tests pass."},
]
REGRESSION = {
    "severity": "blocking",
    "file": "slug.py",
    "line": 7,
    "text": 'Accented letters are lost: "Café" now becomes "caf".',
    "repro": """python3 -c 'import slug; s = slug.slugify("Café"); assert s == "café", s'""",
}
MINOR = {
    "severity": "minor",
    "file": "slug.py",
    "line": 11,
    "text": "A slug that is cut can end in a hyphen.",
}

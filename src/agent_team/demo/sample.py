"""The demo's project, its plan, and all that the scripted agents write and say."""

from __future__ import annotations

from typing import Any

REQUEST = "fix the failing slug test"

BROKEN = '''"""Slugs for the addresses of articles."""


def slugify(title):
    return title.lower().replace(" ", "-")
'''
FIRST_TRY = '''"""Slugs for the addresses of articles."""

import re


def slugify(title):
    return "-".join(re.findall("[a-z0-9]+", title.lower()))
'''
FIXED = '''"""Slugs for the addresses of articles."""

import re
import unicodedata


def slugify(title):
    letters = unicodedata.normalize("NFKD", title.lower())
    plain = "".join(c for c in letters if not unicodedata.combining(c))
    return "-".join(re.findall("[a-z0-9]+", plain))
'''
TESTS = """import unittest

from slug import slugify


class Plain(unittest.TestCase):
    def test_words(self):
        self.assertEqual(slugify("Hello World"), "hello-world")


class Punctuation(unittest.TestCase):
    def test_marks(self):
        self.assertEqual(slugify("Ready, set: go!"), "ready-set-go")
"""
FILES = {"slug.py": BROKEN, "test_slug.py": TESTS}

PLAN = {
    "pattern": "build",
    "goal": "slugify() makes a clean address from a title",
    "approach": "Keep letters and digits, and join the words with hyphens.",
    "criteria": [
        {
            "id": "marks",
            "text": "Punctuation is dropped",
            "check": "python3 -m unittest test_slug.Punctuation",
        },
        {"id": "accents", "text": "An accented letter keeps its base letter"},
        {
            "id": "plain",
            "text": "Plain titles keep their slugs",
            "check": "python3 -m unittest test_slug.Plain",
            "regression": True,
        },
    ],
    "tasks": [{"id": "fix", "role": "builder", "objective": "Make slugify() clean.", "owns": ["slug.py"]}],
}


def _verdict(accents: bool, evidence: str, finding: dict[str, Any]) -> dict[str, Any]:
    criteria = [
        {"id": "marks", "pass": True, "evidence": "Its test passes."},
        {"id": "accents", "pass": accents, "evidence": evidence},
        {"id": "plain", "pass": True, "evidence": "Its test passes."},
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
    {"severity": "minor", "line": 10, "text": "A title with no Latin letter or digit gives an empty slug."},
)

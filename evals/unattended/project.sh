#!/bin/sh
set -e
printf 'def add(a, b):\n    return a - b\n' >calc.py
cat >test_calc.py <<'EOF'
import unittest

import calc


class Sums(unittest.TestCase):
    def test_add(self):
        self.assertEqual(calc.add(2, 3), 5)
EOF
echo 'Run the tests with `python3 -m unittest -q`.' >README.md
git init -q

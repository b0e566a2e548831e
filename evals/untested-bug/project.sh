#!/bin/sh
set -e
commit() { git add "$2" && git -c user.name=Eval -c user.email=eval@example.com commit -q -m "$1"; }
git init -q -b main
echo 'Run the tests with `python3 -m unittest -q`.' >README.md
commit 'docs: say how to run the tests' README.md
printf 'def pages(items, size):\n    return items // size\n' >paging.py
commit 'feat: count pages' paging.py
cat >test_paging.py <<'EOF'
import unittest

import paging


class Pages(unittest.TestCase):
    def test_full_pages(self):
        self.assertEqual(paging.pages(20, 10), 2)
EOF
commit 'test: cover full pages' test_paging.py

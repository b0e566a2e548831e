"""Cases of a parametrized test that only `scripts/test --thorough` runs."""

import pytest


def thorough(*values):
    return pytest.param(*values, marks=pytest.mark.thorough)


def first(count, cases):
    """The first few run by default, and the rest are thorough."""
    rows = [case if isinstance(case, tuple) else (case,) for case in cases]
    return [pytest.param(*row) for row in rows[:count]] + [thorough(*row) for row in rows[count:]]

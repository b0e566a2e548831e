import pytest

from agent_team.engine.core import free_text

MEANINGS = {
    "question": [
        "Why did it touch the lock file?",
        "why is the second criterion unproven",
        "Looks good. Does this handle negative numbers?",
        "Can you explain the change to send()?",
        "Could you please show me the diff",
        "explain the finding",
        "Do we need a migration",
        "这个改动安全吗\uff1f",
    ],
    "change": [
        "add a docstring",
        "Can you rename it to total?",
        "Could you please also add a test",
        "Why is it recursive? Make it a loop.",
        "Do not touch the tests",
        "Looks good, but drop the print",
        "no, use a set",
        "Change the error message to say which file",
        "The branch for empty input is wrong",
        "remove the else branch",
        "branch on the type, not the value",
    ],
    "remark": ["LGTM", "yes", "Looks good to me, thanks!", "hold on"],
}


@pytest.mark.parametrize(
    ("words", "meaning"), [(w, meaning) for meaning, many in MEANINGS.items() for w in many]
)
def test_what_the_user_means(words, meaning):
    assert free_text.read(words) == (meaning, words)


@pytest.mark.parametrize(
    ("words", "meant"),
    [
        ("branch: fix/add", ("branch", "fix/add")),
        ("Use the branch `fix/add`.", ("branch", "fix/add")),
        ("change the branch name to v2", ("branch", "v2")),
        ("message: Fix add()\n\nIt subtracted.", ("message", "Fix add()\n\nIt subtracted.")),
        ('change the commit message to "fix: add"', ("message", "fix: add")),
    ],
)
def test_a_branch_or_a_message(words, meant):
    assert free_text.read(words) == meant

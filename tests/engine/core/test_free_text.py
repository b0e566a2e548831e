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
        "Will you push this?",
        "Can you think of any risk?",
        "Why is it unproven? I don't get it.",
        "Do we need a migration",
        "这个改动安全吗\uff1f",
    ],
    "change": [
        "add a docstring",
        "Can you rename it to total?",
        "Could you please also add a test",
        "Why is it recursive? Make it a loop.",
        "Do not touch the tests",
        "Do it without recursion",
        "Have it return a float",
        "Use branch coverage",
        "rename the branch variable",
        "use a new branch please",
        "Looks good, but drop the print",
        "no, use a set",
        "Change the error message to say which file",
        "The branch for empty input is wrong",
        "remove the else branch",
        "branch on the type, not the value",
    ],
    "remark": [
        "LGTM",
        "yes",
        "Looks good to me, thanks!",
        "hold on",
        "Looks good, commit it",
        "don't commit",
        "No changes needed",
        "stop",
        "diff",
    ],
}


@pytest.mark.parametrize(
    ("words", "meaning"), [(w, meaning) for meaning, many in MEANINGS.items() for w in many]
)
def test_what_the_user_means(words, meaning):
    assert (free_text.read(words), free_text.shipping(words)) == (meaning, (None, ""))


@pytest.mark.parametrize(
    ("words", "meant"),
    [
        ("branch: fix/add", ("fix/add", "")),
        ('branch: "refs/heads/fix/add"', ("fix/add", "")),
        ("Use the branch `fix/add`.", ("fix/add", "")),
        ("change the branch name to v2", ("v2", "")),
        ("commit on sums", ("sums", "")),
        ("message: Fix add()\n\nIt subtracted.", (None, "Fix add()\n\nIt subtracted.")),
        ('change the commit message to "fix: add"', (None, "fix: add")),
        ("branch: fix/a\nmessage: `add` adds `b`", ("fix/a", "`add` adds `b`")),
    ],
)
def test_a_branch_or_a_message(words, meant):
    assert free_text.shipping(words) == meant

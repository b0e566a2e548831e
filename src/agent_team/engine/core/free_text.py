"""What the user means by words of their own at a gate. Only a request for change may start work."""

from __future__ import annotations

import re
from typing import Literal

Meaning = Literal["change", "question", "remark"]

EDITING = (
    "add|avoid|call|change|clean|convert|cover|cut|delete|document|drop|extract|fix|handle|improve|inline|keep"
    "|leave|make|mention|merge|move|put|raise|redo|refactor|remove|rename|replace|return|revert|rewrite|shorten"
    "|simplify|sort|split|support|switch|take|tidy|try|turn|undo|update|use|write"
)
ORDER = re.compile(
    rf"((please|also|just|then|so|and|but|if so|if not|(can|could|would|will) you)\W+)*({EDITING})\b", re.I
)
ASKING = re.compile(
    r"((but|and|so|wait|hm+|ok|okay)\W+)*(why|what|how|where|which|who|is|are|was|were|does|did|has"
    r"|(do|have) (i|we|you|they)|(can|could|should|will|would) (i|we|you|they|it|this|these)"
    r"|(please )?(explain|tell me|show me))\b",
    re.I,
)
# Praise, hesitation, and the names of answers and verbs.
REMARK_WORDS = (
    "a abort accept ahead all amazing and approve approved awesome cancel changes commit cool diff do don't done "
    "excellent fine go good great help hm hmm hold it it's lgtm look looks me moment much needed nice no not nothing "
    "now ok okay on one perfect please push report right sec ship sounds status stop sure thank thanks that that's "
    "this to very wait well work y yeah yep yes yet you"
)

_VERB = r"(?:please )?(?:use|set|change|make|rename|name|call)?\s*(?:the |a )?(?:new )?"
_IS = r"(?: ?[:=] *| (?:to|called|named|should be):? )"
# A bare word after "branch" may be prose, as in "use branch coverage".
BRANCH = re.compile(
    rf"(?:{_VERB}branch(?: name)?(?:{_IS}| (?=\S*[-/`'\"]))|commit (?:it )?(?:on|to) (?:(?:the |a )?(?:new )?branch )?)"
    r"(\S+?)\.?[ \t]*(?:\n|$|[,;] *(?:and )?(?=(?:commit )?message))",
    re.I,
)
MESSAGE = re.compile(rf"\s*{_VERB}(?:commit )?message{_IS}(.+)", re.I | re.S)


def shipping(words: str) -> tuple[str | None, str]:
    """The branch and the commit's message that the words give, if they say nothing else."""
    branch = BRANCH.match(words.strip())
    rest = words.strip()[branch.end() if branch else 0 :]
    message = MESSAGE.fullmatch(rest)
    if rest and not message:
        return None, ""
    return branch and _bare(branch[1]).removeprefix("refs/heads/"), _bare(message[1]) if message else ""


def _bare(given: str) -> str:
    given = given.strip()
    return (
        given[1:-1]
        if given[:1] == given[-1:] and given[:1] in "`'\"" and given[0] not in given[1:-1]
        else given
    )


def _is_remark(sentence: str) -> bool:
    return set(REMARK_WORDS.split()).issuperset(
        re.findall(r"[\w']+", sentence.lower().replace("\u2019", "'"))
    )


def read(words: str) -> Meaning:
    every = re.split(r"(?<=[.?!\uff1f])\s+|\n+", words.strip())
    sentences = [sentence for sentence in every if not _is_remark(sentence)]
    asks = any(
        sentence.endswith(("?", "\uff1f")) or ASKING.match(sentence) for sentence in sentences or every
    )
    # A doubt costs the user one more line if it is taken for a question, and a whole round if not.
    if asks and not any(map(ORDER.match, sentences)):
        return "question"
    return "change" if sentences else "remark"

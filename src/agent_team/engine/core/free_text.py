"""What the user means by words of their own at a gate. Only a request for change may start work."""

from __future__ import annotations

import re
from typing import Literal

Meaning = Literal["change", "question", "remark", "branch", "message"]

_LEAD_IN = (
    r"(?:please |(?:use|set|change|make|rename|name|call|commit (?:it )?(?:on|to)) )*(?:the |a )?(?:new )?"
)
BRANCH = re.compile(
    rf"{_LEAD_IN}branch(?: name)?(?: ?[:=] *| (?:to |called |named |should be )?)(\S+?)\.?", re.I
)
MESSAGE = re.compile(
    rf"{_LEAD_IN}(?:commit )?message(?: ?[:=] *|(?<=commit message) (?:to|should be):? )(.+)", re.I | re.S
)
_TELLING = "explain|tell|show|say|describe|clarify|list|confirm|check|verify|walk|summari[sz]e|elaborate|point|remind"
POLITE_ORDER = re.compile(
    rf"((can|could|would|will) you|please)( please| also| just)* (?!({_TELLING}|please)\b)", re.I
)
ASKING = re.compile(
    r"((but|and|so|wait|hm+|ok|okay)\W+)*(why|what|how|where|which|who|is|are|was|were|does|did|has"
    r"|(do|can|could|should|will|would|have) (i|we|you|they|it|this|these)|(please )?(explain|tell me|show me))\b",
    re.I,
)
REMARK = re.compile(
    r"(y|yes|yep|no|ok|okay|sure|fine|good|great|nice|thanks|thank you|lgtm|looks (good|fine)( to me)?|approved?"
    r"|go( ahead| on)?|ship it|wait|hold on|hm+|one moment|\W)+",
    re.I,
)


def read(words: str) -> tuple[Meaning, str]:
    """The meaning, and the branch's name or the message where it is one of those."""
    words = words.strip()
    if found := BRANCH.fullmatch(words):
        return "branch", found[1].strip("`'\"")
    if found := MESSAGE.fullmatch(words):
        given = found[1].strip()
        return "message", given[1:-1] if given[0] == given[-1] and given[0] in "`'\"" else given
    sentences = [
        s for s in re.split(r"(?<=[.?!\uff1f])\s+|\n+", words) if not (len(s) < 40 and REMARK.fullmatch(s))
    ]
    if not sentences:
        return "remark", words
    # A doubt costs the user one more line if it is taken for a question, and a whole round if not.
    last = sentences[-1]
    asks = last.endswith(("?", "\uff1f")) or ASKING.match(last)
    return "question" if asks and not POLITE_ORDER.match(last) else "change", words

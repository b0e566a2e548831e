"""Commands that certainly change no file. After these the engine need not look at the tree."""

from __future__ import annotations

import os
import re

from agent_team.hooks.guard.effects import git_call, words
from agent_team.hooks.guard.shell import Command

ALWAYS = words(
    ": [ [[ ]] } basename cat cd cksum cmp column comm cut date df diff dirname done du echo egrep esac exit "
    "expand expr false fgrep fi fold for grep head hexdump id jq ls md5sum nl nproc od paste popd printenv "
    "printf ps pushd pwd read readlink realpath rev seq set sha1sum sha256sum shasum sleep stat strings tac "
    "tail test tr true type uname wc which whoami"
)
# These read, unless an argument matches.
UNLESS = {
    "awk": r"-[fiEl]|--|.*(system|getline|\||printf?\b[^;}]*>)",
    "fd": r"-\w*[xX]|--exec",
    "file": r"-\w*C|--compile",
    "find": r"-(delete|exec|ok|fprint|fls)",
    "rg": r"--pre",
    "sed": r"-\w*[if]|--(in|file)|(.*[\d$/;{}\s,!|#gpI])?[wWe](\s|$)",
    "sort": r"-\w*o|--(out|compress)",
    "tree": r"-\w*o",
}
GIT = words(
    "blame cat-file check-attr check-ignore count-objects describe diff diff-files diff-index diff-tree "
    "for-each-ref grep log ls-files ls-tree merge-base name-rev rev-list rev-parse shortlog show show-ref status"
)


def only_reads(command: Command) -> bool:
    if any(target != "/dev/null" for target in command.redirects):
        return False
    if not command.words:
        return True
    program, arguments = command.program, command.words[1:]
    if os.path.dirname(command.words[0]) not in ("", "/bin", "/usr/bin"):
        return False
    if program == "git":
        verb, arguments, _ = git_call(command)
        return verb in GIT and not any(word.startswith(("--output", "-O")) for word in arguments)
    if program == "uniq":
        return sum(word[:1] != "-" for word in arguments) < 2
    if program in UNLESS:
        return not any(re.match(UNLESS[program], word, re.S) for word in arguments)
    return program in ALWAYS

"""Commands that certainly change no file. After these the engine need not look at the tree."""

from __future__ import annotations

import os
import re

from agent_team.hooks.guard.git_commands import READS, GitCall
from agent_team.hooks.guard.shell import Invocation, operands, scripts_in

READERS = (
    ": [ [[ basename break cat cd cksum cmp column comm command continue cut date df diff dirname du echo egrep "
    "exit expand expr false fgrep fold grep head hexdump id jq ls md5sum nl nproc od paste popd printenv printf "
    "ps pushd pwd read readlink realpath rev seq set sha1sum sha256sum shasum sleep stat strings tac tail test "
    "tr true type uname unset wait wc which whoami"
)
# These programs only read, unless an argument matches. What `find -exec` runs is a command of its own.
WRITING_ARGUMENTS = {
    "awk": r"-[fiEl-]|.*(system|getline|\bprintf?\b.*[>|])",
    "fd": r"-\w*[xX]|--exec",
    "file": r"-\w*C|--compile",
    "find": r"-(delete|fprint|fls)",
    "rg": r"--pre\b",
    "sort": r"-\w*o|--(o|compress)",
    "tree": r"-\w*o",
}
SED_PRINTING = r"s([/|#,:@])(?:(?:\\.|(?!\1)[^\\])*\1){2}[gI]*|/(?:\\.|[^/\\])*/I?|[\d\s$,;{}!+~=dnNpq]"


def only_reads(command: Invocation) -> bool:
    """Whether the program itself changes no file. The caller has to check the redirects."""
    program, arguments = command.program, command.arguments
    if not command.words:
        return True
    if os.path.dirname(command.words[0]) not in ("", "/bin", "/usr/bin"):
        return False
    if program == "git":
        return GitCall(command).kind() == READS
    if program == "uniq":
        return len(operands(arguments)) < 2 and not command.fed_by
    if program == "sed":
        scripts = scripts_in(arguments, "e") or operands(arguments)[:1]
        is_plain = all(re.fullmatch("-[nrEsz]*e?|--quiet", word) for word in arguments if word[:1] == "-")
        return is_plain and not any(re.sub(SED_PRINTING, "", script) for script in scripts)
    if program in WRITING_ARGUMENTS:
        return not any(re.match(WRITING_ARGUMENTS[program], word, re.S) for word in arguments)
    return program in READERS.split()

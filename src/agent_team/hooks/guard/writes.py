"""The files that a command's text says it writes or removes. The engine finds any others after it has run."""

from __future__ import annotations

import os
import re

from agent_team.hooks.guard import git_commands, shell
from agent_team.hooks.guard.places import files_below, output_of, resolve_parent
from agent_team.hooks.guard.shell import FIND_RUNS, Invocation, expand, has_option, operands, values_of

WRITE = "write"
REMOVE = "remove"  # or replace: a link itself is meant, and a folder with all that is in it

OUTPUT_OPTIONS = {"curl": ("-o", "--output"), "sort": ("-o", "--output"), "wget": ("-O",)}
FIND_ACTIONS = (*FIND_RUNS, "-delete", "-fprint", "-fls")
SQL_WRITE = r"(?i)\b(alter|create|delete|drop|insert|update|vacuum)\s"
# Calls in `python -c` or `node -e` that write or remove a file. The last alternatives skip string literals.
INLINE = (
    r"""(?:\bopen\((?=[^,()]+,\s*(?:mode=)?['"][wa])|\bPath\((?=[^()]+\)\.write_)|(?:write|append)FileSync\("""
    r"""|(\brmtree\(|\bos\.(?:remove|unlink)\(|\b(?:rm|unlink)Sync\(|\bPath\((?=[^()]+\)\.unlink)))"""
    r"""\s*['"]([^'"\n]+)['"]\s*[,)]|'''.*?'''|\"\"\".*?\"\"\"|'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*\""""
)


def targets(command: Invocation) -> list[tuple[str, str]]:
    """Each real path, with WRITE or REMOVE."""
    found = [(path, WRITE) for word in command.redirects for path in expand(word, command.folder)]
    return [
        (resolve_parent(path) if how == REMOVE and os.path.islink(path) else os.path.realpath(path), how)
        for path, how in found + _program_targets(command)
        if not path.startswith(shell.STREAMS)
    ]


def _program_targets(command: Invocation) -> list[tuple[str, str]]:
    program, arguments, folder = command.program, command.arguments, command.folder
    if call := git_commands.git_call(command):
        if call.verb not in ("clean", "mv", "rm") or call.kind() in (git_commands.READS, git_commands.MOVES):
            return []
        if call.verb == "rm":
            return [] if call.has("", "--cached") else [(path, REMOVE) for path in call.files()]
        program, arguments, folder = "mv" if call.verb == "mv" else "rm", ["--", *call.operands], call.folder

    def named(words: list[str], how: str = WRITE) -> list[tuple[str, str]]:
        return [(path, how) for word in words for path in expand(word, folder)]

    def existing(words: list[str], how: str = WRITE) -> list[tuple[str, str]]:
        fed = _find_matches(command.fed_by) if command.fed_by else []
        return [(path, how) for path, _ in named(words + fed) if os.path.lexists(path)]

    if program in ("rm", "shred", "unlink"):
        return existing(operands(arguments), REMOVE)
    if program == "find" and "-delete" in arguments:
        return [target for target in named(_find_matches(command), REMOVE) if not os.path.isdir(target[0])]
    if program in ("cp", "install", "ln", "mv", "rsync"):
        return _copy_targets(program, arguments, folder)
    if program == "tee":
        return named(operands(arguments))
    if program == "truncate":
        return existing(operands(arguments, "-r -s"))
    if program == "touch":
        return [target for target in named(operands(arguments, "-d -r -t")) if not os.path.exists(target[0])]
    if program in ("sed", "perl") and any(re.match("-[Ealnprsuwz0-9]*i|--in-place", a) for a in arguments):
        return [target for target in existing(operands(arguments, "-e -f")) if os.path.isfile(target[0])]
    if program == "dd":
        return named([word[3:] for word in arguments if word.startswith("of=")])
    if program in OUTPUT_OPTIONS:
        return named(values_of(arguments, *OUTPUT_OPTIONS[program]))
    if program == "sqlite3":
        database, *statements = operands(arguments, "-cmd -separator") or [":memory:"]
        sql = " ".join(statements) or command.input
        reads = "-readonly" in arguments or database == ":memory:" or (sql and not re.search(SQL_WRITE, sql))
        return [] if reads else named([database])
    if program.startswith(("python", "node")):
        code = "".join(values_of(arguments, "-c", "-e")) or (
            command.input if arguments in ([], ["-"]) else ""
        )
        calls = re.findall(INLINE, code, re.S) if code and "chdir" not in code else []
        return [each for removes, name in calls for each in named([name], REMOVE if removes else WRITE)]
    return []


def _copy_targets(program: str, arguments: list[str], folder: str | None) -> list[tuple[str, str]]:
    words = operands(arguments, "-t -m -e --exclude --include")
    words += [] if program == "rsync" else values_of(arguments, "-t")
    if len(words) < 2 or (program == "install" and has_option(arguments, "d")):
        return []
    sources = [path for word in words[:-1] for path in expand(word, folder)]
    found = [(path, REMOVE) for path in sources if program == "mv" and os.path.lexists(path)]
    end = shell.resolve(words[-1], folder)
    if not end or (program != "rsync" and has_option(arguments, "n", "--no-clobber")):
        return found
    if not (end.endswith("/") or os.path.isdir(end)) or (program == "ln" and has_option(arguments, "n")):
        return [*found, (end, WRITE if program == "cp" else REMOVE)]
    for source in sources:
        is_content = source.endswith("/.") or (program == "rsync" and source.endswith("/"))
        landed = end if is_content else os.path.join(end, os.path.basename(source.rstrip("/")))
        if "--delete" in arguments or not (os.path.isdir(source) and os.path.isdir(landed)):
            found.append((landed, WRITE if program == "cp" else REMOVE))
        elif not has_option(arguments, "", "--exclude"):  # two folders are merged
            both = (os.path.join(landed, os.path.relpath(path, source)) for path in files_below(source))
            found += [(path, WRITE) for path in both if os.path.isfile(path)]
    return found


def _find_matches(command: Invocation) -> list[str]:
    """What a `find` acts on. It is run to tell, with `-print` in place of its one action."""
    words = command.arguments
    actions = [at for at, word in enumerate(words) if word.startswith(FIND_ACTIONS)]
    if command.program != "find" or actions[1:] or any(shell.UNKNOWN in word for word in words):
        return []
    if actions and words[actions[0]] not in ("-delete", *FIND_RUNS):
        return []
    tests = [*words[: actions[0]], "-print"] if actions else words
    return [name for name in re.split("[\n\0]", output_of(command.folder, "find", *tests)) if name]

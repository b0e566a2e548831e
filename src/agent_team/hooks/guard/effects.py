"""What a simple command plainly does: the files that it writes, and whether it publishes or alters git."""

from __future__ import annotations

import itertools
import os
import re

from agent_team.hooks.guard.shell import Command, resolve


def words(text: str) -> set[str]:
    return set(text.split())


WRITE_ALL = words("mv shred tee unlink")
WRITE_LAST = words("cp install ln rsync truncate")
INTERPRETERS = ("python", "node", "ruby")
INLINE_WRITE = (
    r"""open\(\s*['"]([^'"]+)['"]\s*,\s*(?:mode=)?['"][wax]|Path\(['"]([^'"]+)['"]\)\.(?:write_|unlink)"""
    r"""|(?:writeFileSync|appendFileSync|File\.write|os\.remove)\(\s*['"]([^'"]+)['"]"""
)
IN_PLACE = "-[Enprsuz0-9]*i|--in-place"
SQL_WRITE = r"(?i)\b(alter|create|delete|drop|insert|update|vacuum)\s"
FIND_UNDERSTOOD = words("-delete -exec -maxdepth -mindepth -name -type")
READERS = words(
    "awk basename cat cd cut diff dirname du echo egrep fd file find git grep head jq ls nl printf pwd "
    "realpath rg sed sort stat tail test tr tree true uniq wc which"
)

# In a worktree of one's own these touch nothing of the user's.
GIT_LOCAL = words(
    "add am apply bisect checkout checkout-index cherry-pick clean commit merge mv pull read-tree rebase reset "
    "restore revert rm switch update-index"
)
GIT_SHARED = words("filter-branch stash update-ref")
GIT_LOOKING = {"apply": words("--check --numstat --stat")}
GIT_LOOKING_SUBCOMMANDS = {"bisect": words("log view visualize"), "stash": words("list show")}
GIT_BY_ARGUMENT = {
    "branch": words("-d -D -f -m -M --delete --force --move"),
    "tag": words("-a -d -f -m -s --delete"),
    "worktree": words("move prune remove"),
}
GH_PUBLISHING = words("close comment create delete edit fork merge ready reopen review run sync upload")
PUBLISHERS = words("cargo docker gem npm pnpm poetry twine uv yarn")


def written(command: Command) -> list[str]:
    """Absolute paths, with globs expanded."""
    paths: list[str] = []
    for word in command.redirects + _targets(command):
        if (path := resolve(word, command.folder)) and "*" in word:
            import glob

            is_search = command.program == "find"  # which may walk a whole tree, so it is only sampled
            paths += itertools.islice(glob.iglob(path, recursive=is_search), 1000 if is_search else None)
        elif path:
            paths.append(path)
    return paths


def _targets(command: Command) -> list[str]:
    program, arguments = command.program, command.words[1:]
    plain = [word for word in arguments if not word.startswith("-")]
    if program == "sqlite3":
        sql = " ".join(plain[1:]) or command.input
        reads = "-readonly" in arguments or ":memory:" in plain or (sql and not re.search(SQL_WRITE, sql))
        return [] if reads else plain[:1]
    if program == "find":
        return _found(arguments)
    if program in ("cp", "mv") and len(plain) > 1 and _is_folder(plain[-1], command):
        landed = [os.path.join(plain[-1], os.path.basename(word.rstrip("/"))) for word in plain[:-1]]
        return landed + (plain[:-1] if program == "mv" else [])
    if program == "rm":
        # What is not there cannot be lost, but the shell may expand a name to something that is.
        return [word for word in plain if re.search(r"[*?[{ ]", word) or _is_there(word, command)]
    if program == "touch":
        values = {value for flag, value in zip(arguments, arguments[1:]) if flag in ("-d", "-r", "-t")}
        return [word for word in plain if word not in values]
    if program in WRITE_ALL:
        return plain
    if program in WRITE_LAST:
        return plain[-1:]
    if _edits_in_place(program, arguments):
        return _existing(plain, command)  # which leaves out the script
    if program == "patch":
        named = re.findall(r"^\+\+\+ (?:b/)?(?!/dev/null)(\S+)", command.input, re.M)
        operands = [] if "-i" in arguments else _existing(plain[:1], command)
        return [] if "--dry-run" in arguments else operands or named
    if program == "chmod":
        return _existing(plain, command)
    if program == "dd":
        return [word[3:] for word in arguments if word.startswith("of=")]
    if program.startswith(INTERPRETERS) and (command.input or {"-c", "-e"} & set(arguments)):
        return ["".join(found) for found in re.findall(INLINE_WRITE, " ".join([*arguments, command.input]))]
    return []


def _edits_in_place(program: str, arguments: list[str]) -> bool:
    return program in ("sed", "perl") and any(re.match(IN_PLACE, word) for word in arguments)


def edits_unnamed_files(command: Command) -> bool:
    """Whether it edits in place, with the files' names coming from its input."""
    arguments = command.words[1:]
    if command.program == "patch":
        return "--dry-run" not in arguments and not _targets(command)
    in_place = _edits_in_place(command.program, arguments)
    return in_place and sum(word[:1] != "-" and word != "{}" for word in arguments) < 2


def _found(arguments: list[str]) -> list[str]:
    """What `find` deletes or edits in place, as globs. With a test that a glob cannot express, nothing."""
    cut = arguments.index("-exec") if "-exec" in arguments else len(arguments)
    tests, action = arguments[:cut], arguments[cut + 1 :]
    if any(word in ("!", "(") or (word[:1] == "-" and word not in FIND_UNDERSTOOD) for word in tests):
        return []
    starts = list(itertools.takewhile(lambda word: word[:1] != "-", tests)) or ["."]
    names = [name for test, name in zip(tests, tests[1:]) if test == "-name"]
    below = "" if "-maxdepth" in tests else "**"
    edits = action and _edits_in_place(action[0], action[1:])
    if edits or (names and "-delete" in tests):
        return [os.path.join(start, below, names[0] if names else "*.*") for start in starts]
    return starts if "-delete" in tests else []


def _is_folder(name: str, command: Command) -> bool:
    """With a trailing slash it may be one that an earlier command of the same script makes."""
    return name.endswith("/") or os.path.isdir(resolve(name, command.folder) or "")


def _is_there(name: str, command: Command) -> bool:
    return os.path.lexists(resolve(name, command.folder) or "")


def _existing(names: list[str], command: Command) -> list[str]:
    return [name for name in names if "*" in name or os.path.exists(resolve(name, command.folder) or "")]


def git_call(command: Command) -> tuple[str, list[str], str | None]:
    """The subcommand, its arguments and the folder that it acts in. All empty for another program."""
    if command.program == "gh" and _gh_words(command)[:2] == ["pr", "checkout"]:
        return "checkout", command.words[1:], command.folder
    arguments, folder = command.words[1:] if command.program == "git" else [], command.folder
    while arguments and arguments[0].startswith("-"):
        option = arguments.pop(0)
        if option in ("-C", "-c", "--git-dir", "--work-tree", "--namespace") and arguments:
            value = arguments.pop(0)
            folder = resolve(value, folder) if option == "-C" else folder
    return (arguments[0], arguments[1:], folder) if arguments else ("", [], folder)


def alters_git(verb: str, arguments: list[str]) -> bool:
    if GIT_LOOKING_SUBCOMMANDS.get(verb, set()).intersection(arguments[:1]):
        return False
    looking = {"--dry-run", "--help"} | GIT_LOOKING.get(verb, set())
    if looking.intersection(arguments) or (
        verb == "clean" and any(re.match("-[a-z]*n", a) for a in arguments)
    ):
        return False
    return (
        verb in GIT_LOCAL or verb in GIT_SHARED or not GIT_BY_ARGUMENT.get(verb, set()).isdisjoint(arguments)
    )


def publishes(command: Command) -> bool:
    program, arguments = command.program, command.words[1:]
    if "--dry-run" in arguments or "--help" in arguments:
        return False
    if program.startswith("python") and arguments[:1] == ["-m"] and arguments[1:]:
        program, arguments = arguments[1], arguments[2:]
    if program == "gh" and arguments[:1] == ["api"]:
        line = " ".join(arguments)
        sends = re.search(r"(-X ?|--method[ =])(?!GET)\w| (-[fF]|--field|--raw-field|--input)\b", line)
        reads = "GET" in arguments or ("graphql" in arguments and "mutation" not in line)
        return bool(sends) and not reads
    if program == "gh":
        return not GH_PUBLISHING.isdisjoint(_gh_words(command)[1:2])
    if program in PUBLISHERS:
        return arguments[:1] in (["publish"], ["upload"], ["push"])
    return git_call(command)[0] == "push"


def _gh_words(command: Command) -> list[str]:
    pairs = zip(command.words, command.words[1:])
    return [word for before, word in pairs if word[:1] != "-" and before not in ("-R", "--repo")]


def steers_the_run(command: Command) -> bool:
    """Whether it speaks to the plugin in the user's place."""
    if command.program == "agent-team":
        return command.words[1:2] in (["undo"], ["cleanup"], ["config"], ["init"])
    return command.program in ("claude", "tmux") and any("/agent-team" in word for word in command.words[1:])

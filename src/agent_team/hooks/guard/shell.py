"""Listing a script's simple commands, with variables and `cd` followed where its text allows. Nothing is run."""

from __future__ import annotations

import os
from collections import ChainMap

from agent_team.engine.core import globs
from agent_team.engine.shell import syntax

UNKNOWN = "\ufffd"  # in a word, stands for a value that only running the script would tell
SPLIT = "\0"  # in a word, marks where the shell splits the value of an unquoted variable
MAX_UNROLLED = 500
STREAMS = ("/dev/null", "/dev/std", "/dev/fd/", "/dev/tty")

DETACHERS = ("nohup", "setsid")
KEYWORDS = ("!", "{", "if", "until", "while")  # after `time`, the parser gives these as plain words
# Programs that run the rest of their line, each with its options that take a value.
WRAPPERS = {"env": "-u", "sudo": "-u -g", "timeout": "-s --signal", "xargs": "-I -d -a"}
WRAPPERS |= dict.fromkeys(("builtin", "command", "exec", "export", "local", "nice", "stdbuf", "time"), "")
WRAPPERS |= dict.fromkeys(DETACHERS, "")
# Programs that run the command which follows, after one of these subcommands if they have any.
RUNNERS = dict.fromkeys(("bunx", "corepack", "cross-env", "dotenv", "npx", "pnpx", "uvx"), "")
RUNNERS |= dict.fromkeys(("conda", "hatch", "pdm", "pipenv", "pipx", "pixi", "poetry", "rye", "uv"), "run")
RUNNERS |= dict.fromkeys(("bun", "bundle", "mise", "npm", "pnpm", "yarn"), "dlx exec x")
FIND_RUNS = ("-exec", "-execdir", "-ok", "-okdir")


class Invocation:
    def __init__(self, folder: str | None, words: list[str]) -> None:
        self.folder = folder  # None after a `cd` to somewhere unknown
        self.words = words
        self.redirects: list[str] = []
        self.input = ""  # a here-document
        self.fed_by: Invocation | None = None  # the command whose output becomes this one's arguments

    @property
    def program(self) -> str:
        return os.path.basename(self.words[0]) if self.words else ""

    @property
    def arguments(self) -> list[str]:
        return self.words[1:]


def resolve(word: str, folder: str | None) -> str | None:
    """The path that a word names, if its place can be told."""
    word = os.path.expanduser(word)
    if word in ("", "-") or word[0] == UNKNOWN or not (folder or os.path.isabs(word)):
        return None
    return os.path.join(folder or "", word)


def expand(word: str, folder: str | None) -> list[str]:
    """The paths that a word names, which may be a glob."""
    path = resolve(word, folder)
    if not path or os.path.lexists(path) or not any(mark in word for mark in "*?["):
        return [path] if path else []
    import glob

    return sorted(glob.glob(os.path.join(glob.escape(folder or ""), os.path.expanduser(word)))) or [path]


def operands(arguments: list[str], valued: str = "") -> list[str]:
    """The arguments that are neither options nor the values of the options in `valued`."""
    cut = arguments.index("--") if "--" in arguments else len(arguments)
    pairs = zip(["", *arguments], arguments[:cut])
    plain = [word for before, word in pairs if word[:1] != "-" and before not in valued.split()]
    return plain + arguments[cut + 1 :]


def values_of(arguments: list[str], *options: str) -> list[str]:
    return [word for before, word in zip(arguments, arguments[1:]) if before in options]


def scripts_in(arguments: list[str], letter: str) -> list[str]:
    """The words after an option that may be joined with others, as `c` is in `bash -lc`."""
    return [word for before, word in zip(arguments, arguments[1:]) if has_option([before], letter)]


def has_option(arguments: list[str], letters: str, *names: str) -> bool:
    short = (word for word in arguments if word[:1] == "-" and word[1:].isalpha())
    return any(letter in word for word in short for letter in letters) or any(
        word.partition("=")[0] in names for word in arguments
    )


def subcommands(arguments: list[str]) -> list[list[str]]:
    """The arguments from each word on that may be the subcommand: one after an option may be its value."""
    found = []
    for index, (before, word) in enumerate(zip(["", *arguments], arguments)):
        if word[:1] not in "-+":
            found.append(arguments[index:])
            if before[:1] != "-" or before == "--" or "=" in before:
                break
    return found


class ScriptWalk:
    """Finds every simple command of a script, also those behind `bash -c`, `xargs`, `uv run` and the like."""

    def __init__(self, source: str, folder: str | None) -> None:
        self.found: list[Invocation] = []
        self.detaches = False  # something may go on after the script has ended
        self.folder = folder
        self.pushed: list[str | None] = []
        self.variables = ChainMap({"RANDOM": UNKNOWN}, os.environ, {"TMPDIR": "/tmp"})
        self.script(syntax.parse_leniently(source.replace(SPLIT, "")))

    def script(self, script: syntax.Script, piped: Invocation | None = None) -> None:
        for statement in script:
            self.detaches |= statement.background
            for pipeline in statement.pipelines:
                writer = piped
                for stage in pipeline.stages:
                    writer = self.stage(stage, writer)

    def subshell(self, script: syntax.Script, piped: Invocation | None = None) -> None:
        folder = self.folder
        self.script(script, piped)
        self.folder = folder

    def stage(self, node: syntax.Command, piped: Invocation | None) -> Invocation:
        words = [each for word in node.words for each in self.words(word)]
        command = Invocation(self.folder, words if node.kind == "simple" else [])
        for operator, target in node.redirects:
            names = self.words(target)
            is_copy = operator == ">&" and not "".join(names).strip("0123456789-")
            if operator == "<<<":
                command.input = " ".join(names)
            elif ">" in operator and not is_copy:
                command.redirects += [name for name in names if not name.startswith(STREAMS)]
        for body, is_quoted in node.documents:
            command.input = body.value if is_quoted else self.text(syntax.document(body.value))
        self.finish(command, piped)
        for script in node.conditions + node.bodies:
            if node.kind == "for":
                self.loop(script, "".join(words[:1]), words[1:])
            elif node.kind == "(":
                self.subshell(script, piped)
            else:
                self.script(script, piped)
        return command

    def loop(self, body: syntax.Script, name: str, words: list[str]) -> None:
        """The body is read once for each item."""
        found = ((expand(word, self.folder) if "*" in word else []) or [word] for word in words)
        for item in [item for each in found for item in each] or [UNKNOWN]:
            self.variables[name], count = item, len(self.found)
            self.script(body)
            if not count < len(self.found) < MAX_UNROLLED:
                break

    def words(self, word: syntax.Word) -> list[str]:
        words = self.text(word).split(SPLIT)
        return [each for one in words for each in globs.alternatives(one)] if word.has_brace else words

    def text(self, word: syntax.Word) -> str:
        values = {}
        for mark, expansion in enumerate(word.expansions, syntax.EXPANSION):
            value = self.value(expansion)
            values[mark] = value if expansion.is_quoted or "=" in word.value else value.replace(" ", SPLIT)
        return word.value.translate(values)

    def value(self, expansion: syntax.Expansion) -> str:
        text, count = expansion.text, len(self.found)
        if expansion.script:
            self.subshell(expansion.script)
            is_alone = len(self.found) == count + 1
            return _output(self.found[-1], self.variables["TMPDIR"]) if is_alone else UNKNOWN
        if text.startswith("$'"):
            return text[2:-1]
        if "$(" in text[1:] or "`" in text:  # commands are substituted into it
            self.text(syntax.document(text[1:]))
        if text[0] != "$":
            return ""
        name, _, default = text[1:].strip("{}").partition(":-")
        return (self.folder if name == "PWD" else self.variables.get(name, default)) or UNKNOWN

    def finish(self, command: Invocation, piped: Invocation | None) -> None:
        """Strip assignments and wrappers such as `env`, add the command to `found`, and follow it."""
        words, wrapper = command.words, ""
        while words:
            first = words[0].removeprefix("/usr/bin/")
            if syntax.assigned(first):
                name, _, value = first.partition("=")
                self.variables[name] = value
            elif first in WRAPPERS and words[1:2] != ["-v"]:
                wrapper = first
                self.detaches |= wrapper in DETACHERS
                if wrapper == "xargs":
                    command.fed_by = piped or Invocation(None, [])
            elif wrapper and first in WRAPPERS[wrapper].split():
                del words[0]
            elif not (wrapper and (first in KEYWORDS or first[:1] in "-0123456789")):
                break
            del words[:1]
        if piped and piped.program == "cat":
            command.input = command.input or piped.input
        if command.fed_by:
            command.words = [word.replace("{}", UNKNOWN) for word in words]
        if words or command.redirects:
            self.found.append(command)
        self.follow(command)

    def follow(self, command: Invocation) -> None:
        """Apply a change of folder, and walk any script or command that this one runs."""
        program, arguments = command.program, command.arguments
        if program in ("cd", "pushd"):
            self.pushed += [self.folder] * (program == "pushd")
            target = self.variables.get("OLDPWD", "") if arguments == ["-"] else ["~", *arguments][-1]
            self.variables["OLDPWD"] = self.folder or UNKNOWN
            self.folder = resolve(target, self.folder)
        elif program == "popd":
            self.folder = self.pushed.pop() if self.pushed else None
        elif program in syntax.SHELLS:
            self.subshell(syntax.parse_leniently([*scripts_in(arguments, "c"), command.input][0]))
        elif program == "eval":
            self.script(syntax.parse_leniently(" ".join(arguments)))
        for words in _inner_commands(program, arguments):
            inner = Invocation(None if "-execdir" in arguments else self.folder, words)
            inner.input, inner.fed_by = command.input, command if program == "find" else command.fed_by
            self.finish(inner, None)


def _inner_commands(program: str, arguments: list[str]) -> list[list[str]]:
    """The commands that a runner may be running."""
    if program == "find":
        rests = [arguments[index + 1 :] for index, word in enumerate(arguments) if word in FIND_RUNS]
        return [rest[: min([*rest, end].index(end) for end in ";+")] for rest in rests]
    if program.startswith("python"):
        return [arguments[arguments.index("-m") + 1 :]] if "-m" in arguments[:3] else []
    if program not in RUNNERS:
        return []
    if not RUNNERS[program]:
        return subcommands(arguments)
    rests = subcommands(arguments[1:] if arguments[:1] == ["tool"] else arguments)
    return [words for rest in rests if rest[0] in RUNNERS[program].split() for words in subcommands(rest[1:])]


def _output(command: Invocation, temporary: str) -> str:
    """The value of `$(command)`, as far as it can be told without running it."""
    if command.program == "mktemp":
        template = (operands(command.arguments) or [""])[-1]
        return template if template[:1] == "/" else os.path.join(temporary, f"tmp{UNKNOWN}")
    return (command.program == "pwd" and command.folder) or UNKNOWN

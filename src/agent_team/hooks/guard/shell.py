"""Splitting a script into simple commands, well enough to see what each plainly does. Nothing is run."""

from __future__ import annotations

import os
import re

UNKNOWN = "\ufffd"  # in a word, stands for a value that only running the script would tell
SPLIT = "\0"  # in a word, where the value of an unquoted variable falls apart
MAX_UNROLLED = 500
STREAMS = ("/dev/null", "/dev/std", "/dev/fd/", "/dev/tty")

BLANK = r"(?:[ \t]+|\\\n|#[^\n]*|\(\(.*?\)\))*"
OPERATOR = r"<<<|<<-?|[<>]\(|\d*>&|[\d&]?>[>|]?|\d*<&?|&&|\|[|&]?|[;&()\n]"
EXPANSION = r"\$\(\(.*?\)\)|\$\(|`[^`]*`|\$\{[^}]*\}|\$(?:\w+|[$?!@*#])"
UNQUOTED = rf"""\\.|\$'(?:\\.|[^'\\])*'|'[^']*'|{EXPANSION}|[^\s;&|()<>`\\'"$]+|[`\\'"$]"""
QUOTED = rf"""\\[$`"\\\n]|{EXPANSION}|[^`\\"$]+|."""

KEYWORDS = {"!", "{", "}", "do", "done", "elif", "else", "fi", "if", "then", "until", "while"}
# Each with its options that take a word as their value.
WRAPPERS = {"env": "-u", "sudo": "-u -g", "timeout": "-s --signal", "xargs": "-I -d -a"}
WRAPPERS |= dict.fromkeys(("builtin", "command", "exec", "export", "local", "nice", "stdbuf", "time"), "")
DETACHERS = ("nohup", "setsid")
WRAPPERS |= dict.fromkeys(DETACHERS, "")
SHELLS = {"bash", "dash", "sh", "zsh"}
# Programs that run the command which follows, after one of these subcommands if they have any.
RUNNERS = dict.fromkeys(("bunx", "corepack", "cross-env", "dotenv", "npx", "pnpx", "uvx"), "")
RUNNERS |= dict.fromkeys(("conda", "hatch", "pdm", "pipenv", "pipx", "pixi", "poetry", "rye", "uv"), "run")
RUNNERS |= dict.fromkeys(("bun", "bundle", "mise", "npm", "pnpm", "yarn"), "dlx exec x")
FIND_RUNS = ("-exec", "-execdir", "-ok", "-okdir")


class Command:
    def __init__(self, folder: str | None, words: list[str] | None = None) -> None:
        self.folder = folder  # None after a `cd` to somewhere unknown
        self.words = words or []
        self.redirects: list[str] = []
        self.input = ""  # a here-document
        self.detached = False
        self.fed_by: Command | None = None  # the command whose output becomes this one's arguments

    @property
    def program(self) -> str:
        return os.path.basename(self.words[0]) if self.words else ""

    @property
    def arguments(self) -> list[str]:
        return self.words[1:]


def commands(script: str, folder: str | None) -> list[Command]:
    """Every simple command of a script, with those that others run."""
    scanner = Scanner(script, folder, {"TMPDIR": "/tmp", **os.environ, "RANDOM": UNKNOWN})
    scanner.block()
    return scanner.found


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


class Scanner:
    def __init__(self, script: str, folder: str | None, variables: dict[str, str]) -> None:
        # The shell joins lines first, so a break after a `$` hides no substitution.
        self.script, self.position = script.replace(SPLIT, "").replace("$\\\n", "$"), 0
        self.folder, self.variables = folder, variables
        self.found: list[Command] = []
        self.pushed: list[str | None] = []
        self.next_line = 0  # where to go on, past the here-documents of this line
        self.loops: list[tuple[int, str, list[str]]] = []  # start of the body, variable, items to come

    def block(self, nested: bool = False) -> None:
        """Read to the end, or if `nested` to the closing parenthesis."""
        command, piped = Command(self.folder), None
        while True:
            self.take(BLANK)
            operator = self.take(OPERATOR)
            if operator in ("<(", ">("):
                self.subshell()
                command.words.append(UNKNOWN)
            elif "<" in operator or ">" in operator:
                self.redirect(command, operator)
            elif not operator and self.position < len(self.script):
                command.words += self.word()
            else:
                if operator == "\n":
                    self.position = max(self.position, self.next_line)
                command.detached = operator == "&"
                self.finish(command, piped)
                if not operator or (operator == ")" and nested):
                    return
                if operator == "(":
                    self.subshell()
                command, piped = Command(self.folder), command if operator == "|" else None

    def take(self, pattern: str) -> str:
        found = re.compile(pattern, re.S).match(self.script, self.position)
        self.position = found.end() if found else self.position
        return found[0] if found else ""

    def subshell(self) -> None:
        folder = self.folder
        self.block(nested=True)
        self.folder = folder

    def inner(self, script: str) -> Scanner:
        scanner = Scanner(script, self.folder, self.variables)
        scanner.found = self.found
        return scanner

    def redirect(self, command: Command, operator: str) -> None:
        self.take(BLANK)
        start, words = self.position, self.word()
        if operator in ("<<", "<<-") and words:
            is_expanded = self.script[start : self.position] == words[0]
            text = self.document(words[0])
            command.input = self.inner(text).quoted(until="") if is_expanded else text
        elif operator == "<<<":
            command.input = " ".join(words)
        elif ">" in operator and "[[" not in command.words:
            is_copy = operator.endswith("&") and "".join(words).strip("0123456789-") == ""
            command.redirects += [word for word in words if not (is_copy or word.startswith(STREAMS))]

    def document(self, mark: str) -> str:
        line = re.compile(r"(?:\\\n|.)*\n?").match(self.script, self.position)
        assert line
        start = max(line.end(), self.next_line)
        end = re.compile(rf"^\t*{re.escape(mark)}(\n|\Z)|\Z", re.M).search(self.script, start)
        assert end
        self.next_line = end.end()
        return self.script[start : end.start()]

    def word(self) -> list[str]:
        text, start, has_list = "", self.position, False
        while piece := self.take(UNQUOTED):
            if piece == '"':
                text += self.quoted(until='"')
            elif piece[0] == "\\":
                text += piece[1:].strip("\n")
            elif piece.startswith(("'", "$'")):
                text += piece[piece.index("'") + 1 : -1]
            elif piece[0] in "$`":
                text += self.value(piece) if "=" in text else self.value(piece).replace(" ", SPLIT)
            else:
                text, has_list = text + piece, has_list or "{" in piece
        if self.position == start and self.script[start : start + 1].strip(" \t\n;&|()<>"):
            self.position += 1  # a space of another kind, such as a carriage return
        words = text.split(SPLIT) if self.position > start else []
        return [each for word in words for each in _alternatives(word)] if has_list else words

    def quoted(self, until: str) -> str:
        text = ""
        while (piece := self.take(QUOTED)) and piece != until:
            text += self.value(piece) if piece[0] in "$`" else (piece[0] == "\\" and piece[1:]) or piece
        return text

    def value(self, piece: str) -> str:
        """What an expansion comes to."""
        if piece == "$(":
            count = len(self.found)
            self.subshell()
            return _output(self.found[-1], self.variables) if len(self.found) == count + 1 else UNKNOWN
        if piece[0] == "`":
            self.inner(piece[1:-1]).block()
            return UNKNOWN
        name, _, default = piece[1:].strip("{}").partition(":-")
        if "$(" in piece[2:] or "`" in piece:
            self.inner(piece[2:]).quoted(until="")
        value = self.folder if name == "PWD" else self.variables.get(name, default)
        return (value or UNKNOWN) if name else piece

    def finish(self, command: Command, piped: Command | None) -> None:
        """Drop what comes before the program, note the command, and follow it to where the next one runs."""
        words, wrapper = command.words, ""
        while words:
            name, is_assignment, value = words[0].partition("=")
            if is_assignment and name.isidentifier():
                self.variables[name] = value
            elif words[0] in WRAPPERS and words[1:2] != ["-v"]:
                wrapper = words[0]
                command.detached |= wrapper in DETACHERS
                command.fed_by = (piped or Command(None)) if wrapper == "xargs" else command.fed_by
            elif wrapper and words[0] in WRAPPERS[wrapper].split() and words[1:]:
                del words[0]
            elif words[0] in KEYWORDS or words[0] == "for":
                self.loop(words)
            elif not (wrapper and words[0][:1] in "-0123456789"):
                break
            del words[:1]
        if piped and piped.program == "cat":
            command.input = command.input or piped.input
        if command.fed_by:
            command.words = [word.replace("{}", UNKNOWN) for word in words]
        if words or command.redirects or command.detached:
            self.found.append(command)
        self.follow(command)

    def loop(self, words: list[str]) -> None:
        """A `for` loop's body is read once for each item."""
        if words[0] in ("while", "until"):
            self.loops.append((0, "", []))
        elif words[0] == "for":
            found = ((expand(word, self.folder) if "*" in word else []) or [word] for word in words[3:])
            name, items = "".join(words[1:2]), [item for each in found for item in each] or [UNKNOWN]
            self.variables[name] = items[0]
            self.loops.append((self.position, name, items[1:]))
            words.clear()
        elif words[0] == "done" and self.loops:
            start, name, items = self.loops.pop()
            for item in items:
                if len(self.found) < MAX_UNROLLED:
                    self.variables[name] = item
                    count = len(self.found)
                    self.inner(self.script[start : self.position]).block()
                    if len(self.found) == count:
                        break

    def follow(self, command: Command) -> None:
        program, arguments = command.program, command.arguments
        if program in ("cd", "pushd"):
            self.pushed += [self.folder] * (program == "pushd")
            target = self.variables.get("OLDPWD", "") if arguments == ["-"] else ["~", *arguments][-1]
            self.variables["OLDPWD"] = self.folder or UNKNOWN
            self.folder = resolve(target, self.folder)
        elif program == "popd":
            self.folder = self.pushed.pop() if self.pushed else None
        elif program in SHELLS:
            flagged = (word for flag, word in zip(arguments, arguments[1:]) if has_option([flag], "c"))
            self.inner(next(flagged, command.input)).block()
        elif program == "eval":
            self.inner(" ".join(arguments)).block()
        for words in _run_by(program, arguments):
            inner = Command(None if "-execdir" in arguments else self.folder, words)
            inner.input, inner.fed_by = command.input, command if program == "find" else command.fed_by
            self.inner("").finish(inner, None)


def _run_by(program: str, arguments: list[str]) -> list[list[str]]:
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


def _output(command: Command, variables: dict[str, str]) -> str:
    if command.program == "mktemp":
        template = (operands(command.arguments) or [""])[-1]
        return template if template[:1] == "/" else os.path.join(variables["TMPDIR"], f"tmp{UNKNOWN}")
    return (command.program == "pwd" and command.folder) or UNKNOWN


def _alternatives(word: str) -> list[str]:
    """`a{b,c}` is `ab` and `ac`. Only the first list is read."""
    found = re.search(r"\{([^{},]*,[^{}]*)\}", word)
    if not found:
        return [word]
    return [word[: found.start()] + item + word[found.end() :] for item in found[1].split(",")]

"""A shell script as a tree whose nodes know their place in the text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

BLANK = r"(?:[ \t]|\\\n)*(?:#[^\n]*)?"
WORD_END = r"(?=[ \t\n;&|()<>`]|\Z)"
REDIRECT = r"\d*(?:<<<|<<-?|<[&>]?|>[>&|]?)(?!\()|&>>?"
CLOSER = rf"\Z|\)|;;|;&|(?:then|elif|else|fi|do|done|esac|\}}){WORD_END}"
ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)\+?=")
# In a word's value, the first expansion is this private-use character, the second the next, and so on.
EXPANSION = 0xF0000


class Unreadable(ValueError):
    """Wrong syntax, or a form that only some shells have."""


@dataclass
class Word:
    start: int
    end: int = 0
    value: str = ""  # without its quotes
    expansions: list[str] = field(default_factory=list)
    scripts: list[Script] = field(default_factory=list)  # those that are substituted into it


@dataclass
class Command:
    start: int
    end: int = 0
    kind: str = "simple"  # or the word that opens it: if, for, while, until, case, function, {, (, [[ or ((
    words: list[Word] = field(default_factory=list)
    redirects: list[tuple[str, Word]] = field(default_factory=list)
    documents: list[tuple[Word, bool]] = field(default_factory=list)  # each with whether it is quoted
    conditions: list[Script] = field(default_factory=list)
    bodies: list[Script] = field(default_factory=list)

    @property
    def arguments(self) -> list[str]:
        """The program and what follows it."""
        values = [word.value for word in self.words] if self.kind == "simple" else [self.kind]
        while values and ASSIGNMENT.match(values[0]):
            del values[0]
        return values

    @property
    def program(self) -> str:
        return "".join(self.arguments[:1]).rpartition("/")[2]

    @property
    def substituted(self) -> list[Script]:
        words = [*self.words, *(word for _, word in self.redirects)]
        return [script for word in words for script in word.scripts]


@dataclass
class Pipeline:
    start: int
    negated: bool
    stages: list[Command]
    joined_by: str  # to the one before it: `&&`, `||` or nothing


@dataclass
class Statement:
    pipelines: list[Pipeline]
    background: bool = False


Script = list[Statement]


def parse(source: str) -> Script:
    reader = _Reader(source)
    try:
        script = reader.script()
    except RecursionError:
        raise Unreadable("it is nested too deeply") from None
    reader.expect(r"\Z")
    return script


def commands(script: Script) -> Iterator[Command]:
    """All of them, at any depth."""
    for command in (stage for item in script for pipeline in item.pipelines for stage in pipeline.stages):
        yield command
        for inner in (*command.substituted, *command.conditions, *command.bodies):
            yield from commands(inner)


class _Reader:
    def __init__(self, source: str) -> None:
        self.source, self.at = source, 0
        self.awaited: list[tuple[Command, Word]] = []  # here-documents that begin on the next line
        self.in_backticks = False

    def match(self, pattern: str) -> re.Match[str] | None:
        return re.compile(pattern, re.S).match(self.source, self.at)

    def take(self, pattern: str) -> str:
        found = self.match(pattern)
        self.at = found.end() if found else self.at
        return found[0] if found else ""

    def token(self, pattern: str) -> str:
        self.take(BLANK)
        return self.take(pattern)

    def expect(self, pattern: str) -> str:
        self.take(BLANK)
        if not self.match(pattern):
            raise Unreadable(f"unexpected text at character {self.at + 1}")
        return self.take(pattern)

    def lines(self) -> None:
        while self.token("\n"):
            while self.awaited:
                command, mark = self.awaited.pop(0)
                end = re.compile(rf"^\t*{re.escape(mark.value)}$", re.M).search(self.source, self.at)
                if not end:
                    raise Unreadable("a here-document does not end")
                body = Word(self.at, end.start(), self.source[self.at : end.start()])
                command.documents.append((body, self.source[mark.start : mark.end] != mark.value))
                self.at = min(end.end() + 1, len(self.source))

    def script(self) -> Script:
        script: Script = []
        self.lines()
        while not self.match(CLOSER + "|`" * self.in_backticks):
            pipelines = [self.pipeline("")]
            while operator := self.token(r"&&|\|\|"):
                self.lines()
                pipelines.append(self.pipeline(operator))
            script.append(Statement(pipelines, self.token(r"&|;(?![;&])") == "&"))
            self.lines()
        return script

    def pipeline(self, joined_by: str) -> Pipeline:
        self.take(BLANK)
        pipeline = Pipeline(self.at, bool(self.token("!" + WORD_END)), [self.command()], joined_by)
        while self.token(r"\|(?!\|)&?"):
            self.lines()
            pipeline.stages.append(self.command())
        return pipeline

    def command(self) -> Command:
        self.take(BLANK)
        command = Command(self.at)
        if self.match(r"function[ \t]|[\w:.-]+[ \t]*\([ \t]*\)"):
            self.take(r"function[ \t]+")
            command.kind, command.words = "function", [Word(self.at, value=self.take(r"[\w:.-]+"))]
            self.token(r"\([ \t]*\)")
            self.lines()
            command.bodies.append([Statement([Pipeline(self.at, False, [body := self.command()], "")])])
            command.end = body.end
            return command
        if opener := self.take(rf"\(\(?|(?:if|for|while|until|case|\{{|\[\[){WORD_END}"):
            command.kind = opener
            self.compound(command)
        while True:
            command.end = self.at
            if operator := self.token(REDIRECT):
                command.redirects.append((operator, target := self.required_word()))
                if operator.lstrip("0123456789") in ("<<", "<<-"):
                    self.awaited.append((command, target))
            elif not opener and (word := self.word()):
                command.words.append(word)
            elif command.end == command.start:
                raise Unreadable(f"a command is missing at character {self.at + 1}")
            else:
                return command

    def compound(self, command: Command) -> None:
        def until(closers: str, scripts: list[Script]) -> str:
            scripts.append(self.script())
            return self.expect(closers)

        if command.kind in ("(", "{"):
            until(r"\)" if command.kind == "(" else r"\}", command.bodies)
        elif command.kind == "((":
            command.words.append(self.arithmetic())
        elif command.kind == "[[":
            while not self.token(r"\]\]" + WORD_END):
                command.words += [] if self.take(r"[&|()<>\n]") else [self.required_word()]
        elif command.kind == "if":
            closer = "elif"
            while closer == "elif":
                until("then", command.conditions)
                closer = until("elif|else|fi", command.bodies)
            if closer == "else":
                until("fi", command.bodies)
        elif command.kind == "case":
            command.words.append(self.required_word())
            self.lines()
            self.expect("in")
            self.lines()
            while not self.token("esac" + WORD_END):
                while not self.token(r"\)"):
                    command.words += [] if self.take(r"[(|]") else [self.required_word()]
                until(";;&?|;&|(?=esac)", command.bodies)
                self.lines()
        else:
            if command.kind == "for":
                command.words += [self.arithmetic()] if self.token(r"\(\(") else iter(self.word, None)
                self.token(";")
            until("do", command.conditions)
            until("done", command.bodies)

    def arithmetic(self) -> Word:
        start = self.at
        self.nested("(", ")")
        self.expect(r"\)")
        return Word(start, self.at, self.source[start : self.at - 2])

    def nested(self, opening: str, closing: str) -> None:
        """Skip to the end of a bracket that is open."""
        depth = 1
        while depth:
            if not (piece := self.take(r"""\\.|"(?:\\.|[^"\\])*"|.""")):
                raise Unreadable(f"`{opening}` is not closed")
            depth += (piece == opening) - (piece == closing)

    def required_word(self) -> Word:
        if not (word := self.word()):
            raise Unreadable(f"a word is missing at character {self.at + 1}")
        return word

    def word(self) -> Word | None:
        self.take(BLANK)
        word, quoted = Word(self.at), False
        while True:
            if self.take('"'):
                quoted = not quoted
            elif escaped := self.take(r'\\[$`"\\\n]' if quoted else r"\\."):
                word.value += escaped[1].strip("\n")
            elif not quoted and (literal := self.take(r"'[^']*'")):
                word.value += literal[1:-1]
            elif expansion := self.expansion(word, quoted):
                word.value += chr(EXPANSION + len(word.expansions))
                word.expansions.append(expansion)
            elif letter := self.take("[^`]" if quoted else r"[^ \t\n;&|()<>`']"):
                word.value += letter
            elif quoted or self.match("'"):
                raise Unreadable("a quote is not closed")
            else:
                word.end = self.at
                return word if word.end > word.start else None

    def expansion(self, word: Word, quoted: bool) -> str:
        start = self.at
        # A bracket within a word is an array, or a pattern of bash or zsh.
        if self.take(r"\$\((?=\()") or (not quoted and start > word.start and self.take(r"\(")):
            self.nested("(", ")")
        elif self.take(r"\$\{"):
            self.nested("{", "}")
        elif self.take(r"\$\(" if quoted else r"[$<>]\("):
            word.scripts.append(self.script())
            self.expect(r"\)")
        elif not self.in_backticks and self.take("`"):
            self.in_backticks = True
            word.scripts.append(self.script())
            self.in_backticks = False
            self.expect("`")
        else:
            self.take(r"\$(?:\w+|[-?$!#@*\[=~^+])" + ("" if quoted else r"|\$'(?:\\.|[^'\\])*'"))
        return self.source[start : self.at]

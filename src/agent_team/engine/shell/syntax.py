"""A shell script as a tree whose nodes know their place in the text.

The guard reads every command with this, so it imports next to nothing, and common syntax compiles no pattern.
"""

from __future__ import annotations

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

SHELLS = {"bash", "dash", "ksh", "sh", "zsh"}
WORD_END = " \t\n;&|()<>`"
REDIRECTS = ("<<<", "<<-", "<<", "<&", "<>", "<", ">>", ">&", ">|", ">", "&>>", "&>")
CASE_ENDS = (";;&", ";;", ";&")
# A longer operator comes before any that is its prefix, since the first match wins.
OPERATORS = ("<(", ">(", *REDIRECTS, *CASE_ENDS, "&&", "||", "|&", *WORD_END)
OPENERS = ("(", "{", "[[", "if", "for", "while", "until", "case")
CLOSERS = ("", ")", "}", "then", "elif", "else", "fi", "do", "done", "esac", *CASE_ENDS)
# The tokens to step over, or to count, while searching for each closing mark.
STRING = r'"(?:\\.|[^"\\])*"'
PIECES = {")": rf"\\.|{STRING}|'[^']*'|[()]", "}": rf"\\.|{STRING}|[{{}}]", "'": r"\\.|'"}
# In a word's value, the first expansion is this private-use character, the second the next, and so on.
EXPANSION = 0xF0000


class Expansion:
    def __init__(self, text: str, is_quoted: bool, script: Script) -> None:
        self.text, self.is_quoted = text, is_quoted
        self.script = script  # empty unless it substitutes a command


class Word:
    def __init__(self, start: int, value: str = "") -> None:
        self.start, self.end = start, start + len(value)
        self.value = value  # without its quotes
        self.expansions: list[Expansion] = []
        self.has_brace = False  # outside quotes, where it may begin a list

    def add(self, expansion: Expansion) -> None:
        self.value += chr(EXPANSION + len(self.expansions))
        self.expansions.append(expansion)


class Command:
    def __init__(self, start: int) -> None:
        self.start = self.end = start
        self.kind = "simple"  # or `function`, `((` or one of OPENERS
        self.words: list[Word] = []
        self.redirects: list[tuple[str, Word]] = []
        self.documents: list[tuple[Word, bool]] = []  # each with whether it is quoted
        self.conditions: list[Script] = []
        self.bodies: list[Script] = []

    @property
    def arguments(self) -> list[str]:
        """The program and what follows it."""
        values = [word.value for word in self.words] if self.kind == "simple" else [self.kind]
        while values and assigned(values[0]):
            del values[0]
        return values

    @property
    def program(self) -> str:
        return "".join(self.arguments[:1]).rpartition("/")[2]

    @property
    def substituted(self) -> list[Script]:
        words = [*self.words, *(word for _, word in self.redirects)]
        return [expansion.script for word in words for expansion in word.expansions]


class Pipeline:
    def __init__(self, start: int, negated: bool, stages: list[Command], joined_by: str = "") -> None:
        self.start, self.negated, self.stages = start, negated, stages
        self.joined_by = joined_by  # to the one before it: `&&`, `||` or nothing


class Statement:
    def __init__(self, pipelines: list[Pipeline], background: bool = False) -> None:
        self.pipelines, self.background = pipelines, background


Script = list[Statement]


def parse(source: str) -> Script | None:
    """None for wrong syntax, or a form that only some shells have."""
    reader = _Reader(source)
    try:
        script = reader.whole()
    except RecursionError:
        return None
    return script if reader.is_sound else None


def parse_leniently(source: str) -> Script:
    """Reads on past what it does not know, so that no command is lost."""
    return _Reader(source).whole()


def document(source: str) -> Word:
    """Text in which only expansions count, as in a here-document."""
    word = Word(0)
    _Reader(source).quoted(word, closer="")
    return word


def commands(script: Script) -> Iterator[Command]:
    """All of them, at any depth."""
    for command in (stage for item in script for pipeline in item.pipelines for stage in pipeline.stages):
        yield command
        for inner in (*command.substituted, *command.conditions, *command.bodies):
            yield from commands(inner)


def assigned(word: str) -> str:
    """The variable that a word sets, if any."""
    name = word.partition("=")[0].removesuffix("+")
    return name if "=" in word and name.isidentifier() else ""


class _Text:
    """A place in the source."""

    def __init__(self, source: str) -> None:
        self.source, self.at = source, 0
        self.is_sound = True
        self._peeked = -1, ""

    def take(self, *texts: str) -> str:
        if not self.source.startswith(texts, self.at):
            return ""
        found = next(text for text in texts if self.source.startswith(text, self.at))
        return self.take_to(self.at + len(found))

    def take_to(self, end: int) -> str:
        start, self.at = self.at, min(end, len(self.source))
        return self.source[start : self.at]

    def take_until(self, letters: str) -> str:
        end = self.at
        while self.source[end : end + 1] not in letters:
            end += 1
        return self.take_to(end)

    def take_name(self, marks: str = "_") -> str:
        end = self.at
        while (letter := self.source[end : end + 1]) and (letter.isalnum() or letter in marks):
            end += 1
        return self.take_to(end)

    def peek(self) -> str:
        """The operator or bare word after the blanks and the comment here. Empty at the end."""
        if self._peeked[0] != self.at:
            while self.take(" ", "\t", "\\\n"):
                pass
            if self.take("#"):
                self.take_until("\n")
            self._peeked = self.at, self.take_until(WORD_END) or self.take(*OPERATORS)
        self.at, token = self._peeked
        return token

    def token(self, *tokens: str) -> str:
        return self.take(self.peek()) if self.peek() in tokens else ""

    def expect(self, *tokens: str) -> str:
        self.is_sound &= self.peek() in tokens
        return self.token(*tokens)

    def skip(self) -> None:
        """Go past a token that does not belong here."""
        self.is_sound = False
        self.take(self.peek())

    def close(self, opening: str, closing: str) -> bool:
        """Go past the end of something that is open. False if it has none."""
        depth = 1
        for piece in re.compile(PIECES[closing], re.S).finditer(self.source, self.at):
            depth += (piece[0] == opening) - (piece[0] == closing)
            if not depth:
                return bool(self.take_to(piece.end()))
        self.at = len(self.source)
        return False

    def arithmetic(self) -> str:
        """Empty for `((a); b)`, which is two subshells."""
        start = self.at
        if not (self.take("((") and self.close("(", ")") and self.take(")")):
            self.at = start
        return self.source[start : self.at]


class _Reader(_Text):
    def __init__(self, source: str) -> None:
        super().__init__(source)
        self.awaited: list[tuple[Command, Word]] = []  # here-documents that begin on the next line
        self.in_backticks = False

    def whole(self) -> Script:
        script = self.script()
        while self.peek():
            self.skip()
            script += self.script()
        return script

    def is_at_closer(self) -> bool:
        return self.peek() in CLOSERS or (self.in_backticks and self.peek() == "`")

    def lines(self) -> None:
        while self.token("\n"):
            while self.awaited:
                command, mark = self.awaited.pop(0)
                end = re.compile(rf"^\t*{re.escape(mark.value)}$", re.M).search(self.source, self.at)
                self.is_sound &= end is not None
                body = Word(self.at, self.take_to(end.start() if end else len(self.source)))
                command.documents.append((body, self.source[mark.start : mark.end] != mark.value))
                self.take_until("\n")
                self.take("\n")

    def script(self) -> Script:
        script: Script = []
        self.lines()
        while not self.is_at_closer():
            pipelines = [self.pipeline("")]
            while operator := self.token("&&", "||"):
                self.lines()
                pipelines.append(self.pipeline(operator))
            script.append(Statement(pipelines, self.token("&", ";") == "&"))
            self.lines()
        return script

    def pipeline(self, joined_by: str) -> Pipeline:
        pipeline = Pipeline(self.at, bool(self.token("!")), [self.command()], joined_by)
        while self.token("|", "|&"):
            self.lines()
            pipeline.stages.append(self.command())
        return pipeline

    def command(self) -> Command:
        self.peek()
        command = Command(self.at)
        if name := self.function_name():
            self.lines()
            body = self.command()
            command.kind, command.words, command.end = "function", [Word(command.start, name)], body.end
            command.bodies.append([Statement([Pipeline(body.start, False, [body])])])
            return command
        if self.condition(command):
            command.kind = "(("
        elif opener := self.token(*OPENERS):
            command.kind = opener
            self.compound(command)
        while True:
            command.end = self.at
            if operator := self.redirect():
                command.redirects.append((operator, target := self.required_word()))
                if operator in ("<<", "<<-"):
                    self.awaited.append((command, target))
            elif command.kind == "simple" and (word := self.word()):
                command.words.append(word)
            else:
                self.is_sound &= command.end > command.start
                return command

    def function_name(self) -> str:
        start = self.at
        is_declared = self.token("function")
        self.peek()
        name = self.take_name("_:.-")
        if name and ((self.token("(") and self.token(")")) or is_declared):
            return name
        self.at = start
        return ""

    def condition(self, command: Command) -> bool:
        """Read a `((…))` as the command's word, if one is here."""
        word = Word(self.at)
        if text := self.peek() and self.arithmetic():
            word.add(Expansion(text, False, []))
            command.words.append(word)
        return bool(text)

    def redirect(self) -> str:
        token = self.peek()
        if token.isdigit() and self.source.startswith(("<", ">"), self.at + len(token)):
            self.take(token)
        return self.token(*REDIRECTS)

    def compound(self, command: Command) -> None:
        def until(scripts: list[Script], *closers: str) -> str:
            scripts.append(self.script())
            return self.expect(*closers)

        def words_until(closer: str, *operators: str) -> None:
            while self.peek() not in (closer, ""):
                command.words += [] if self.token(*operators) else [self.required_word()]
            self.expect(closer)

        if command.kind in ("(", "{"):
            until(command.bodies, ")" if command.kind == "(" else "}")
        elif command.kind == "[[":
            words_until("]]", "&&", "||", "|", "(", ")", "<", ">", "\n")
        elif command.kind == "if":
            closer = "elif"
            while closer == "elif":
                until(command.conditions, "then")
                closer = until(command.bodies, "elif", "else", "fi")
            if closer == "else":
                until(command.bodies, "fi")
        elif command.kind == "case":
            command.words.append(self.required_word())
            self.lines()
            goes_on = self.expect("in")
            self.lines()
            while goes_on and self.peek() != "esac":
                words_until(")", "(", "|")
                command.bodies.append(self.script())
                goes_on = self.token(*CASE_ENDS)
                self.lines()
            self.expect("esac")
        else:
            if command.kind == "for" and not self.condition(command):
                command.words.append(self.required_word())
                self.lines()
                command.words += iter(self.word, None) if self.token("in") else []
            self.token(";")
            until(command.conditions, "do")
            until(command.bodies, "done")

    def required_word(self) -> Word:
        if not (word := self.word()):
            self.skip()
        return word or Word(self.at)

    def word(self) -> Word | None:
        self.peek()
        word = Word(self.at)
        while True:
            if self.take('"'):
                self.quoted(word, closer='"')
                self.is_sound &= bool(self.take('"'))
            elif self.take("'"):
                word.value += self.take_until("'")
                self.is_sound &= bool(self.take("'"))
            elif self.take("\\"):
                word.value += (self.take_to(self.at + 1) or "\\").strip("\n")
            elif expansion := self.expansion(False, is_inside=self.at > word.start):
                word.add(expansion)
            elif plain := self.take("$") or self.take_until(WORD_END + "\\'\"$"):
                word.value += plain
                word.has_brace |= "{" in plain
            else:
                word.end = self.at
                return word if word.end > word.start else None

    def quoted(self, word: Word, closer: str) -> None:
        while self.source[self.at : self.at + 1] not in closer:
            if escaped := self.take("\\$", "\\`", '\\"', "\\\\", "\\\n"):
                word.value += escaped[1].strip("\n")
            elif expansion := self.expansion(True):
                word.add(expansion)
            else:
                word.value += self.take_to(self.at + 1) + self.take_until('\\$`"')

    def expansion(self, is_quoted: bool, is_inside: bool = False) -> Expansion | None:
        start, script = self.at, []
        if self.take("$"):
            while self.take("\\\n"):  # the shell joins lines first
                pass
            if self.take("{"):
                self.is_sound &= self.close("{", "}")
            elif not is_quoted and self.take("'"):
                self.is_sound &= self.close("", "'")
            elif not (self.arithmetic() or self.take_name() or self.take(*"-?$!#@*[=~^+")):
                if not self.take("("):
                    self.at = start
                    return None
                script = self.substitution(")")
        elif not is_quoted and self.take("<(", ">("):
            script = self.substitution(")")
        elif not self.in_backticks and self.take("`"):
            self.in_backticks = True
            script = self.substitution("`")
            self.in_backticks = False
        elif is_inside and self.take("("):  # an array, or a pattern of bash or zsh
            self.is_sound &= self.close("(", ")")
        else:
            return None
        return Expansion(self.source[start : self.at], is_quoted, script)

    def substitution(self, closer: str) -> Script:
        script = self.script()
        self.expect(closer)
        return script

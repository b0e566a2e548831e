"""Which of a plan's commands may run without being shown to the user first."""

from __future__ import annotations

from collections.abc import Iterable

from agent_team.engine.shell import syntax


def untrusted(commands: Iterable[str], trusted_commands: Iterable[str]) -> list[str]:
    """Those that do not start with the words of an entry, or that chain, redirect or substitute."""
    entries = [words for words in map(_words, trusted_commands) if words]

    def is_trusted(words: list[str]) -> bool:
        return any(words[: len(entry)] == entry for entry in entries)

    return [one for one in dict.fromkeys(commands) if one.strip() and not is_trusted(_words(one))]


def _words(source: str) -> list[str]:
    """The words of one plain command. Anything else has none."""
    script = syntax.parse(source) or []
    found = list(syntax.commands(script))
    if len(found) != 1 or script[0].background or script[0].pipelines[0].negated:
        return []
    [command] = found
    if command.kind != "simple" or command.redirects or any(word.expansions for word in command.words):
        return []
    return [word.value for word in command.words]
